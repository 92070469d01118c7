#pragma once

#include <deque>
#include <memory>
#include <sluice/statistics.hpp>
#include <unordered_map>
#include <vector>

#include "graph/recording.hpp"
#include "plan/block_pool.hpp"
#include "plan/machine.hpp"
#include "plan/operation.hpp"
#include "support/utility.hpp"

namespace sluice::detail {

/// Turns tasks into operations: it places data, adds the copies that keep it coherent, and orders everything.
/// It runs nothing itself, and takes one caller at a time.
class planner : immovable {
 public:
  planner(const machine& target, plan_sink& sink);

  /// Gives a new datum its slots, and the user's array if `home` has an address.
  void adopt(datum& data, const transfer::endpoint& home, const dimensions& strides);
  /// Gives the task's data room in its memory. Throws out_of_memory, having changed no value.
  void reserve(const task& next) {
    for (const task_access& access : next.accesses) reserve(*access.data, next.memory);
  }
  instance& reserve(datum& data, memory_id memory) {
    instance& copy = data.instances[data.slot_in(memory)];
    if (!copy.storage && !try_reserve(data, memory)) [[unlikely]] {
      fail_to_reserve(data, memory);
    }
    return copy;
  }
  /// Returns false instead of throwing.
  bool try_reserve(datum& data, memory_id memory);
  /// The task must have been reserved.
  void plan(const task& next);
  /// The whole recording as one operation on `gpu`.
  void plan(const recording& whole, device_id gpu);
  /// Lowers it without running it. Gives `known` back if that still has the right addresses.
  std::shared_ptr<replay> prepare(const recording& whole, device_id gpu, std::shared_ptr<replay> known);
  void plan(const recording& whole, const std::shared_ptr<replay>& prepared);
  /// For launches that the planner will not see: waits until the inputs are in place, and takes the outputs as written.
  std::shared_ptr<failure> hand_over(const recording& whole, device_id gpu);
  /// Waits for every host_launch and log.
  void await_host_launches();

  /// Waits until the value is on the host, and copies it to `destination`, packed, unless that is null.
  std::shared_ptr<failure> read(datum& data, void* destination);
  /// Waits until the user's array holds the value and nothing uses it, then forgets the array.
  void detach(datum& data, bool keeps_value);
  /// Makes the datum's value unusable until it is written again.
  void spoil_value(datum& data, const std::shared_ptr<failure>& cause);
  /// Returns the blocks of a detached datum to the pools.
  void recycle(datum& data);
  /// Returns the pools' blocks to the system.
  void release_idle_memory();

  void watch_with(plan_observer* observer) { observer_ = observer; }

  [[nodiscard]] memory_id memory_of(device_id device) const { return machine_.memory_of(device); }
  [[nodiscard]] op_id next_id() const { return next_id_; }
  void add_to(statistics& totals) const;

 private:
  enum class urgency : std::uint8_t { background, awaited, urgent };
  using history_map = std::unordered_map<const block*, access_history>;

  [[noreturn]] void fail_to_reserve(const datum& data, memory_id memory) const;
  void release_idle(block_pool& pool, std::size_t kept);
  void make_valid(datum& data, std::size_t slot, urgency when);
  void copy(datum& data, std::size_t from, std::size_t to, urgency when);
  void add_ordering(const task& next, small_vector<block_use, 6>& uses);
  std::shared_ptr<failure> emit_whole(const recording& whole, memory_id memory, operation& launch, urgency when);
  void lower(const recording& whole, device_id gpu, operation& into);
  void lower_items(const recording& sequence, device_id gpu, operation& into, history_map& histories);
  std::shared_ptr<failure> emit(operation& next, urgency when);

  machine machine_;
  plan_sink* sink_;
  plan_observer* observer_ = nullptr;
  std::deque<block_pool> pools_;
  /// Of dropped data without content; operations above the horizon may still refer to them.
  std::deque<std::unique_ptr<block>> empty_blocks_;
  block host_launch_order_;
  std::deque<block> capture_stream_order_;
  op_id next_id_ = successor(op_id::none);
  statistics copied_;
};

}  // namespace sluice::detail

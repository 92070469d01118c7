#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <vector>

#include "cuda/graph_cache.hpp"
#include "cuda/lanes.hpp"
#include "cuda/stale_watch.hpp"
#include "execute/accelerator.hpp"
#include "plan/graph_plan.hpp"
#include "plan/repetition.hpp"

namespace sluice::detail::cuda {

/// Launches operations on streams, or gathers them into a window that is launched as one graph.
class queue final : public device_queue {
 public:
  queue(std::vector<int> ordinals, device_id default_device, const accelerator_settings& chosen);

  ticket enqueue(operation& next, ticket_span after, bool may_gather) override;
  void download(const transfer& copy, ticket_span after) override;
  void synchronize(ticket_span tickets) override;
  void start(ticket_span tickets) noexcept override;
  void watch(ticket_span tickets) noexcept override;
  void poll() noexcept override;
  [[nodiscard]] bool has_finished(ticket work) const noexcept override;
  cudaStream_t fence() override;
  void finish() override;
  void add_to(statistics& totals) override;

 private:
  bool should_gather(const operation& next, bool may_gather);
  void end_stretch() noexcept;
  ticket gather(operation& next, ticket_span after);
  [[nodiscard]] bool is_in_window(ticket work) const;
  void launch_window() noexcept;
  void launch_window_for(ticket_span tickets) noexcept;

  void launch_directly(operation& next, lane& on);
  void launch_generated(generated_launch& kernel, lane& on, bool follows_generated_kernel);
  void launch_fixed(const fixed_work& work, lane& on);
  void launch_stamp(const fixed_work& stamp, lane& on);
  void launch_replay(replay& kept, lane& on);
  void count_graph(lane& on, bool was_built);
  graph_cache::receipt launch_as_graph(std::span<const operation> operations, lane& on, bool must_be_graph);
  void launch_nodes(lane& on);
  void* scratch_for(lane& on, std::size_t size);

  /// Runs `steps`, whose failure no task can be blamed for. Needs the lock.
  void fatal_on_failure(function_ref<void()> steps) noexcept;
  void throw_if_faulted() const;

  std::mutex mutex_;
  lane_set lanes_;
  device_id default_device_;
  gathering gathers_;
  optimizations enabled_;

  lane* window_lane_ = nullptr;
  std::vector<operation> window_;
  std::vector<ticket> window_follows_;  ///< By lane.
  /// A periodic program sends the same window again, which then needs no lowering.
  std::vector<operation> last_window_;
  const lane* last_lane_ = nullptr;
  graph_cache::receipt last_receipt_ = 0;
  graph_plan plan_;  ///< Kept for its capacity.

  std::exception_ptr fault_;  ///< Set once, before `faulted_`.
  std::atomic<bool> faulted_{false};
  statistics counted_;

  stretch_finder stretches_{immortal<repetition_memory>()};
  std::uint64_t window_number_ = 0;
  stale_watch stale_;  ///< Last, so that its thread ends first.
};

}  // namespace sluice::detail::cuda

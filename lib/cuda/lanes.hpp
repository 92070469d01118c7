// A context's streams, and the events that order them.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "cuda/gpu.hpp"
#include "execute/accelerator.hpp"

namespace sluice::detail::cuda {

/// A stream, and how far its work has got.
struct lane {
  struct mark {
    std::uint64_t sequence;
    owned_event event;
  };

  std::uint32_t index = 0;
  gpu* hardware = nullptr;  ///< Null until it is first used.
  borrowed_stream resources;
  cudaStream_t stream = nullptr;  ///< That of its resources, or the user's.
  std::uint64_t issued = 0;
  std::atomic<std::uint64_t> finished{0};
  std::uint64_t last_used = 0;
  bool ends_with_generated_kernel = false;
  std::deque<mark> marks;               ///< Ascending.
  std::vector<std::uint64_t> followed;  ///< How far it has waited for each other lane.

  [[nodiscard]] cudaStream_t handle() const { return stream; }
  [[nodiscard]] ticket last() const { return {issued, index}; }
};

/// One thread at a time may use it, except for has_finished() and note_finished().
class lane_set : immovable {
 public:
  /// `ordinals` has the GPU of each device. With a stream of the user's there is only one lane, for everything.
  lane_set(std::vector<int> ordinals, std::optional<cudaStream_t> users_stream);
  ~lane_set();

  /// The lane that only gathered graphs use, so that a graph's ticket is known before it is launched.
  lane& for_graphs(device_id device);
  /// Continues a predecessor's lane if one ends with it, and otherwise takes an idle or long unused one.
  lane& choose(device_id device, ticket_span after, bool is_urgent = false);
  lane& latest(device_id otherwise);
  [[nodiscard]] std::optional<cudaStream_t> users_stream() const { return users_stream_; }
  lane& of(ticket work) { return lanes_[work.lane]; }
  [[nodiscard]] device_id device_of(const lane& used) const;
  gpu& hardware_of(device_id device) { return gpu::at(ordinals_[index_of_id(device)]); }

  /// Call before adding work to a lane.
  void prepare(lane& next, ticket_span after);
  /// Call after adding it.
  ticket issue(lane& used);

  /// An event that happens when the work has finished, or soon after. Null if it is known to have finished.
  cudaEvent_t event_after(ticket work);
  [[nodiscard]] bool has_finished(ticket work) const { return lanes_[work.lane].finished >= work.sequence; }
  void note_finished(ticket work);
  /// Asks the GPU which events have happened.
  void poll();

  /// The last ticket of every lane that has one.
  [[nodiscard]] ticket_list ends() const;

 private:
  lane& opened(std::size_t index);
  const lane::mark& mark_at_or_after(lane& marked, std::uint64_t sequence);
  void poll(lane& polled);

  std::vector<int> ordinals_;
  std::optional<cudaStream_t> users_stream_;
  std::vector<lane> lanes_;
  std::uint64_t clock_ = 0;
  std::size_t eager_marks_;
  bool has_urgent_work_ = false;
};

}  // namespace sluice::detail::cuda

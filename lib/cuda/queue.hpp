#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <vector>

#include "cuda/lanes.hpp"
#include "cuda/launcher.hpp"
#include "cuda/stale_watch.hpp"
#include "execute/accelerator.hpp"
#include "plan/repetition.hpp"

namespace sluice::detail::cuda {

/// Chooses a stream for each operation, or gathers it into a window that is launched as one graph.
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
  launcher launcher_;

  std::exception_ptr fault_;  ///< Set once, before `faulted_`.
  std::atomic<bool> faulted_{false};

  stretch_finder stretches_{immortal<repetition_memory>()};
  std::uint64_t window_number_ = 0;
  stale_watch stale_;  ///< Last, so that its thread ends first.
};

}  // namespace sluice::detail::cuda

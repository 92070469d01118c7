#pragma once

#include <exception>
#include <memory>
#include <vector>

#include "graph/builtin_bodies.hpp"
#include "plan/planner.hpp"

namespace sluice::detail {

/// Lets the logs of one graph stay on the device: kernels send the values, and a thread calls the callbacks.
class log_pump {
 public:
  log_pump(const runtime* owner, planner& plans, device_id device, ring_address ring, const generated_kernel& kernel)
      : owner_(owner), planner_(&plans), device_(device), ring_(ring), kernel_(&kernel) {}

  /// A copy with a kernel in the place of each log.
  std::shared_ptr<const recording> on_device(const recording& whole);
  /// `work` must run that copy to its end.
  void deliver_during(function_ref<void()> work);

  /// After a callback has thrown, no more are called, and the ring ends the loops. It cannot be used again.
  [[nodiscard]] const std::exception_ptr& thrown() const { return thrown_; }
  [[nodiscard]] const task_label& thrower() const { return thrower_->label; }

 private:
  bool deliver_one();

  const runtime* owner_;
  planner* planner_;
  device_id device_;
  ring_address ring_;
  const generated_kernel* kernel_;

  std::vector<const task*> logs_;  ///< By tag.
  std::vector<std::byte> message_;
  std::exception_ptr thrown_;
  const task* thrower_ = nullptr;
};

}  // namespace sluice::detail

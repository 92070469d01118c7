#pragma once

#include <vector>

#include "graph/task.hpp"
#include "plan/machine.hpp"

namespace sluice::detail {

/// Places tasks for exec_place::device_auto(). It estimates when each device will be free, from sizes alone, so a
/// program gets the same places on every run.
class device_chooser {
 public:
  explicit device_chooser(const machine& target)
      : machine_(&target), free_at_(static_cast<std::size_t>(target.devices)) {}

  /// The device where the task would end soonest. Only its accesses need be set.
  [[nodiscard]] device_id choose(const task& next) const;
  /// Call with every task, however it was placed.
  void note(const task& placed);

 private:
  [[nodiscard]] double end_of(const task& next, device_id device) const;

  const machine* machine_;
  std::vector<double> free_at_;  ///< In nanoseconds.
};

}  // namespace sluice::detail

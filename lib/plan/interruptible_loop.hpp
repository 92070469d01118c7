// A loop that is on one device, but for branches that need the host. It runs as a graph that ends early when one of
// those is taken. The host then finishes that pass, and launches the graph again.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "graph/builtin_bodies.hpp"
#include "graph/recording.hpp"

namespace sluice::detail {

struct loop_outline {
  std::vector<const recording::item*> steps;  ///< Of one pass. Those that do not fit the device are branches.
  device_id device;
};

/// Nothing unless the loop is of that kind.
std::optional<loop_outline> interruptible_outline(const recording& loop);

class interruptible_loop {
 public:
  /// Three 64-bit scalars.
  struct state {
    std::shared_ptr<datum> stopped_at;  ///< 1 more than the step that needs the host; 0 if the loop has ended.
    std::shared_ptr<datum> passes;      ///< Finished so far.
    std::shared_ptr<datum> goes_on;
  };

  /// `kernel` runs a loop_bookkeeping. Without it, the CPU stands in for the device.
  interruptible_loop(const recording& loop, const loop_outline& outline, state scalars, const generated_kernel* kernel);

  /// Run this, and then on_device(), when another pass is due.
  [[nodiscard]] task start(std::uint64_t passes_done) const;
  [[nodiscard]] const recording& on_device() const { return on_device_; }
  [[nodiscard]] const state& scalars() const { return state_; }

 private:
  [[nodiscard]] task bookkeeping(loop_bookkeeping::action does, std::uint64_t value) const;
  void add_bookkeeping(recording& into, loop_bookkeeping::action does, std::uint64_t value) const;
  void add_steps(recording& into, std::size_t first) const;
  [[nodiscard]] std::shared_ptr<const recording> with_stops(const recording& branch, std::size_t step) const;
  [[nodiscard]] std::shared_ptr<recording> make(control_kind kind) const;

  const recording* loop_;
  const loop_outline* outline_;
  state state_;
  std::array<std::shared_ptr<datum>, 4> operands_;
  const generated_kernel* kernel_;
  recording on_device_;
};

}  // namespace sluice::detail

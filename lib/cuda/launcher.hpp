#pragma once

#include <span>
#include <vector>

#include "cuda/graph_cache.hpp"
#include "cuda/lanes.hpp"
#include "plan/graph_plan.hpp"

namespace sluice::detail::cuda {

/// Puts operations on a lane that is ready for them, and counts what it launches. One thread at a time.
class launcher {
 public:
  explicit launcher(optimizations enabled) : enabled_(enabled) {}

  void launch_one(operation& next, lane& on);
  /// As one graph, or else one by one until a graph has been earned. It may leave anything in `window`.
  void launch_window(std::vector<operation>& window, lane& on, bool must_be_graph);

  /// Lets go of the work that it has kept for comparison.
  void forget() { last_window_.clear(); }
  void add_to(statistics& totals) const;

 private:
  void launch_work(operation& next, lane& on);
  void launch_generated(generated_launch& kernel, lane& on, bool follows_generated_kernel);
  void launch_fixed(const fixed_work& work, lane& on);
  void launch_stamp(const fixed_work& stamp, lane& on);
  void launch_replay(replay& kept, lane& on);
  graph_cache::receipt launch_as_graph(std::span<const operation> operations, lane& on, bool must_be_graph);
  void launch_nodes(lane& on);
  void count_graph(lane& on, bool was_built);
  static void* scratch_for(lane& on, std::size_t size);

  optimizations enabled_;
  graph_plan plan_;  ///< Kept for its capacity.
  statistics counted_;

  /// A periodic program sends the same window again, which then needs no lowering.
  std::vector<operation> last_window_;
  const lane* last_lane_ = nullptr;
  graph_cache::receipt last_receipt_ = 0;
};

}  // namespace sluice::detail::cuda

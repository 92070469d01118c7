#include <oneapi/tbb/flow_graph.h>

#include <algorithm>
#include <deque>

#include "patterns.hpp"

namespace bench::task_bench {
namespace {

// Every task has a cell of its own, which spares it the edges from readers. Unless it is replayed, the graph is
// built within the timing, because the other systems too learn of their tasks there.
void run_with_tbb(benchmark::State& state, const workload& work, bool replays) {
  using tbb::flow::continue_msg;
  std::vector<row> rows(work.step_of(work.reads.size()) + 1, row(work.width));
  tbb::flow::graph graph;
  std::deque<tbb::flow::continue_node<continue_msg>> nodes;
  const auto build = [&] {
    for (std::size_t task = 0; task < work.reads.size(); ++task) {
      const inputs& reads = work.reads[task];
      nodes.emplace_back(graph, [&, task](continue_msg) {
        const row& before = rows[work.step_of(task)];
        rows[work.step_of(task) + 1][work.column_of(task)].value = compute(
            work.rounds, before[reads[0]].value, before[reads[1]].value, before[reads[2]].value + work.column_of(task));
      });
      for (const auto* input = reads.begin(); task >= work.width && input != reads.end(); ++input) {
        if (std::find(reads.begin(), input, *input) == input)
          make_edge(nodes[(work.step_of(task) - 1) * work.width + *input], nodes.back());
      }
    }
  };
  if (replays) build();
  for ([[maybe_unused]] auto iteration : state) {
    if (!replays) build();
    for (std::size_t column = 0; column < work.width; ++column) nodes[column].try_put({});
    graph.wait_for_all();
    rows.front() = rows.back();
    if (!replays) nodes.clear();
  }
  check_row(work, rows.front(), static_cast<std::size_t>(state.iterations()));
}

[[maybe_unused]] const bool has_tbb = [] {
  add_system("tbb_flow_graph", [](benchmark::State& state, const workload& work) { run_with_tbb(state, work, false); });
  add_system("tbb_flow_graph_replay",
             [](benchmark::State& state, const workload& work) { run_with_tbb(state, work, true); });
  return true;
}();

}  // namespace
}  // namespace bench::task_bench

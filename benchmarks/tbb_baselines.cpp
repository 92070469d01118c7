// The workloads of cases.cu, written directly for oneTBB.
#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <numeric>
#include <vector>

#include "harness.hpp"

namespace bench {
namespace {

using benchmark::State;
using range = tbb::blocked_range<std::size_t>;
using tbb::flow::continue_msg;
using node = tbb::flow::continue_node<continue_msg>;

// A deterministic reduction splits all the way down to its grain.
constexpr std::size_t grain = 8192;

// Flow graphs are built within the timing, because Sluice too learns of its tasks there.
void chain(State& state) {
  double x = 0;
  tbb::flow::graph graph;
  for ([[maybe_unused]] auto iteration : state) {
    std::deque<node> nodes;
    for (std::size_t task = 0; task < batch; ++task) {
      nodes.emplace_back(graph, [&x](continue_msg) { x += 1; });
      if (task > 0) make_edge(nodes[task - 1], nodes[task]);
    }
    nodes.front().try_put({});
    graph.wait_for_all();
  }
  check(x, total(state, batch));
  report_each(state, batch);
}

void stencil(State& state) {
  constexpr std::size_t width = stencil_width;
  static_assert(stencil_steps % 2 == 0, "each iteration must end in the buffer where it began");
  std::array<std::array<double, width>, 2> cells{};
  tbb::flow::graph graph;
  for ([[maybe_unused]] auto iteration : state) {
    std::deque<node> nodes;
    for (std::size_t step = 0; step < stencil_steps; ++step) {
      for (std::size_t i = 0; i < width; ++i) {
        const std::size_t left = (i + width - 1) % width;
        const std::size_t right = (i + 1) % width;
        nodes.emplace_back(graph, [=, &now = cells[step % 2], &next = cells[1 - step % 2]](continue_msg) {
          next[i] = std::min({now[left], now[i], now[right]}) + 1;
        });
        if (step == 0) continue;
        for (const std::size_t input : {left, i, right}) make_edge(nodes[(step - 1) * width + input], nodes.back());
      }
    }
    for (std::size_t i = 0; i < width; ++i) nodes[i].try_put({});
    graph.wait_for_all();
  }
  check(cells[0], total(state, stencil_steps));
  report_each(state, batch);
}

void increment_all(std::vector<double>& x) {
  tbb::parallel_for(range(0, x.size(), grain), [&x](const range& part) {
    for (std::size_t i = part.begin(); i < part.end(); ++i) x[i] += 1;
  });
}

void increment_repeatedly(State& state, std::size_t n, std::size_t passes) {
  std::vector<double> x(n);
  for ([[maybe_unused]] auto iteration : state) {
    for (std::size_t pass = 0; pass < passes; ++pass) increment_all(x);
  }
  check(x, total(state, passes));
  report_each(state, passes);
}

void wait_round_trip(State& state) {
  double x = 0;
  tbb::task_group group;
  for ([[maybe_unused]] auto iteration : state) {
    group.run([&x] { x += 1; });
    group.wait();
  }
  check(x, total(state, 1));
  report_each(state, 1);
}

void axpy(State& state, std::size_t n) {
  const std::vector<double> x(n, 0.5);
  std::vector<double> y(n);
  for ([[maybe_unused]] auto iteration : state) {
    for (std::size_t pass = 0; pass < array_batch; ++pass) {
      tbb::parallel_for(range(0, n, grain), [&](const range& part) {
        for (std::size_t i = part.begin(); i < part.end(); ++i) y[i] += 2 * x[i];
      });
    }
  }
  check(y, total(state, array_batch));
  report_each(state, array_batch);
}

void sum(State& state, std::size_t n) {
  const std::vector<double> x(n, 1.0);
  const auto add_part = [&x](const range& part, double so_far) {
    return std::accumulate(x.data() + part.begin(), x.data() + part.end(), so_far);
  };
  double result = 0;
  for ([[maybe_unused]] auto iteration : state) {
    for (std::size_t pass = 0; pass < array_batch; ++pass) {
      result += tbb::parallel_deterministic_reduce(range(0, n, grain), 0.0, add_part, std::plus{});
    }
  }
  check(result, total(state, array_batch * n));
  report_each(state, array_batch);
}

[[maybe_unused]] const bool listed = [] {
  add("chain/tbb_flow_graph", needs::cpu, chain);
  add("stencil/tbb_flow_graph", needs::cpu, stencil);
  add("loop/tbb_parallel_for", needs::cpu, [](State& state) { increment_repeatedly(state, 1, batch); });
  add("wait_round_trip/tbb_task_group", needs::cpu, wait_round_trip);
  for (const std::size_t n : array_sizes) {
    const std::string size = std::to_string(n);
    add("axpy/" + size + "/tbb_parallel_for", needs::cpu, [n](State& state) { axpy(state, n); });
    add("sum/" + size + "/tbb_deterministic_reduce", needs::cpu, [n](State& state) { sum(state, n); });
    add("array_round_trip/" + size + "/tbb_parallel_for", needs::cpu,
        [n](State& state) { increment_repeatedly(state, n, 1); });
  }
  return true;
}();

}  // namespace
}  // namespace bench

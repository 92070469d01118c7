#include <sluice/sluice.hpp>

#include "patterns.hpp"

namespace bench::task_bench {
namespace {

void run_with_sluice(benchmark::State& state, const workload& work, bool replays) {
  std::array<row, 2> rows = work.rows_of_zeros();
  const sluice::context ctx{sluice::options{.backend = sluice::backend::cpu}};
  std::array<std::vector<sluice::logical_data<sluice::scalar_view<std::uint64_t>>>, 2> cells;
  for (std::size_t i = 0; i < 2 * work.width; ++i)
    cells[i / work.width].push_back(ctx.logical_data(rows[i / work.width][i % work.width].value));

  const auto submit = [&] {
    for (std::size_t task = 0; task < work.reads.size(); ++task) {
      const auto& before = cells[work.step_of(task) % 2];
      const auto [a, b, c] = work.reads[task];
      ctx.task(cells[work.row_written_by(task)][work.column_of(task)].write(), before[a].read(), before[b].read(),
               before[c].read())
              ->*[rounds = work.rounds, column = work.column_of(task)](auto out, auto x, auto y, auto z) {
                    *out = compute(rounds, *x, *y, *z + column);
                  };
    }
  };
  const sluice::graph recorded = replays ? ctx.record(submit) : sluice::graph();
  for ([[maybe_unused]] auto iteration : state) {
    replays ? recorded.launch() : submit();
    ctx.fence();
  }
  ctx.finalize();
  check_row(work, rows[0], static_cast<std::size_t>(state.iterations()));
}

[[maybe_unused]] const bool has_sluice = [] {
  add_system("sluice", [](benchmark::State& state, const workload& work) { run_with_sluice(state, work, false); });
  add_system("sluice_replay",
             [](benchmark::State& state, const workload& work) { run_with_sluice(state, work, true); });
  return true;
}();

}  // namespace
}  // namespace bench::task_bench

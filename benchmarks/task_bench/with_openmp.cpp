#include "patterns.hpp"

namespace bench::task_bench {
namespace {

void run_with_openmp(benchmark::State& state, const workload& work) {
  std::array<row, 2> rows = work.rows_of_zeros();
  const unsigned rounds = work.rounds;
  for ([[maybe_unused]] auto iteration : state) {
#pragma omp parallel
#pragma omp single
    for (std::size_t task = 0; task < work.reads.size(); ++task) {
      const row& before = rows[work.step_of(task) % 2];
      const std::uint64_t* const a = &before[work.reads[task][0]].value;
      const std::uint64_t* const b = &before[work.reads[task][1]].value;
      const std::uint64_t* const c = &before[work.reads[task][2]].value;
      std::uint64_t* const out = &rows[work.row_written_by(task)][work.column_of(task)].value;
#pragma omp task depend(in : a[0], b[0], c[0]) depend(out : out[0]) firstprivate(a, b, c, out, task)
      *out = compute(rounds, *a, *b, *c + work.column_of(task));
    }
  }
  check_row(work, rows[0], static_cast<std::size_t>(state.iterations()));
}

[[maybe_unused]] const bool has_openmp = (add_system("openmp_depend", run_with_openmp), true);

}  // namespace
}  // namespace bench::task_bench

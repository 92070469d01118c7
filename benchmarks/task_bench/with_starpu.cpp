#if __has_include(<starpu.h>)  // The linter may lack it.
#include <starpu.h>

#include <stdexcept>

#include "patterns.hpp"

namespace bench::task_bench {
namespace {

struct starpu_arguments {
  unsigned rounds;
  std::size_t column;
};

void starpu_body(void** buffers, void* arguments) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): StarPU's interface
  const auto value = [buffers](int i) -> std::uint64_t& {
    return *reinterpret_cast<std::uint64_t*>(STARPU_VARIABLE_GET_PTR(buffers[i]));
  };
  const auto [rounds, column] = *static_cast<const starpu_arguments*>(arguments);
  value(0) = compute(rounds, value(1), value(2), value(3) + column);
}

// Its workers spin, so they live only as long as one case.
void run_with_starpu(benchmark::State& state, const workload& work) {
  if (starpu_init(nullptr) != 0) throw std::runtime_error("StarPU does not start");
  std::array<row, 2> rows = work.rows_of_zeros();
  std::vector cells(2, std::vector<starpu_data_handle_t>(work.width));
  std::vector<starpu_arguments> arguments(work.width);
  for (std::size_t i = 0; i < 2 * work.width; ++i) {
    const auto address = reinterpret_cast<std::uintptr_t>(&rows[i / work.width][i % work.width].value);
    starpu_variable_data_register(&cells[i / work.width][i % work.width], STARPU_MAIN_RAM, address,
                                  sizeof(std::uint64_t));
    arguments[i % work.width] = {work.rounds, i % work.width};
  }
  starpu_codelet codelet{};
  codelet.cpu_funcs[0] = starpu_body;
  codelet.nbuffers = 4;
  codelet.modes[0] = STARPU_W;
  codelet.modes[1] = codelet.modes[2] = codelet.modes[3] = STARPU_R;

  for ([[maybe_unused]] auto iteration : state) {
    for (std::size_t task = 0; task < work.reads.size(); ++task) {
      starpu_task* const next = starpu_task_create();
      next->cl = &codelet;
      next->cl_arg = &arguments[work.column_of(task)];
      next->handles[0] = cells[work.row_written_by(task)][work.column_of(task)];
      for (std::size_t i = 0; i < 3; ++i) next->handles[i + 1] = cells[work.step_of(task) % 2][work.reads[task][i]];
      if (starpu_task_submit(next) != 0) throw std::runtime_error("StarPU refuses a task");
    }
    starpu_task_wait_for_all();
  }
  for (std::size_t i = 0; i < 2 * work.width; ++i) starpu_data_unregister(cells[i / work.width][i % work.width]);
  starpu_shutdown();
  check_row(work, rows[0], static_cast<std::size_t>(state.iterations()));
}

[[maybe_unused]] const bool has_starpu = (add_system("starpu", run_with_starpu), true);

}  // namespace
}  // namespace bench::task_bench
#endif

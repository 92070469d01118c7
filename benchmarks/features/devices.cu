// Work shared between virtual devices. They divide one processor, so these rows show overhead and not speed-up.
#include <vector>

#include "steps.hpp"

namespace bench {
inline namespace SLUICE_COMPILER {
namespace features::devices {

using submission = void (*)(const context&, const matrix&);

void on_one_device(const context& ctx, const matrix& x) { add_one(ctx, x, exec_place::device(0)); }

void in_blocks(const context& ctx, const matrix& x) { add_one(ctx, x, exec_place::all_devices()); }

void in_tiles(const context& ctx, const matrix& x) {
  ctx.parallel_for(tiled_partition<8>{}, exec_place::all_devices(), x.shape(), x.rw())
          ->*[] __device__(size_t i, size_t j, auto x) { x(i, j) += 1; };
}

context with_several_devices() {
  return context{options{.backend = chosen_backend, .virtual_devices = several_devices}};
}

void share_loop(State& state, std::size_t edge, submission submit) {
  const context ctx = with_several_devices();
  const matrix x = square(ctx, edge);
  time_after_warming(state, array_batch, [&] {
    for (std::size_t pass = 0; pass < array_batch; ++pass) submit(ctx, x);
    finish(ctx);
  });
  check(ctx.wait(x), total_with_warming(state, array_batch));
}

void share_reduction(State& state, std::size_t edge, bool is_shared) {
  const context ctx = with_several_devices();
  const matrix x = square(ctx, edge, 1);
  const scalar sum = zero(ctx);
  time_after_warming(state, array_batch, [&] {
    for (std::size_t pass = 0; pass < array_batch; ++pass)
      add_up(ctx, x, sum, is_shared ? exec_place::all_devices() : exec_place::device(0));
    finish(ctx);
  });
  check(ctx.wait(sum), total_with_warming(state, array_batch * edge * edge));
}

/// Round robin is the best placement here: it is even, and no datum moves twice.
void place_tasks(State& state, std::size_t edge, bool is_automatic) {
  constexpr int count = 4 * several_devices;
  const context ctx = with_several_devices();
  const std::vector<matrix> all = squares(ctx, count, edge);
  time_after_warming(state, array_batch * count, [&] {
    for (std::size_t pass = 0; pass < array_batch; ++pass) {
      for (int turn = 0; const matrix& each : all)
        add_one(ctx, each, is_automatic ? exec_place::device_auto() : exec_place::device(turn++ % several_devices));
    }
    finish(ctx);
  });
  state.counters["copies"] = static_cast<double>(ctx.statistics().copies);
  for (const matrix& each : all) check(ctx.wait(each), total_with_warming(state, array_batch));
}

[[maybe_unused]] const bool listed = [] {
  constexpr sizes edges{32, 4096};
  add_feature("all_devices", "blocked", edges, share_loop, in_blocks);
  add_feature("all_devices", "tiled", edges, share_loop, in_tiles);
  add_baseline("all_devices", "one_device", edges, share_loop, on_one_device);
  add_with_and_without("all_devices_sum", "one_device", edges, share_reduction);
  add_with_and_without("device_auto", "round_robin", {32, 1024}, place_tasks);
  return true;
}();

}  // namespace features::devices
}  // namespace SLUICE_COMPILER
}  // namespace bench

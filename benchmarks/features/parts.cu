// Tasks on the parts of one datum, beside the same tasks on separate data or on one device.
#include <utility>
#include <vector>

#include "steps.hpp"

namespace bench {
inline namespace SLUICE_COMPILER {
namespace features::parts {

constexpr std::size_t tiles_across = 8;
constexpr std::size_t tile_count = tiles_across * tiles_across;

void sweep_tiles(State& state, std::size_t edge, bool is_partitioned) {
  const context ctx{options{.backend = chosen_backend}};
  const std::vector<matrix> all =
      is_partitioned ? parts_of({square(ctx, tiles_across * edge), tiles(edge)}) : squares(ctx, tile_count, edge);
  time_after_warming(state, array_batch * tile_count, [&] {
    for (std::size_t pass = 0; pass < array_batch; ++pass) {
      for (const matrix& each : all) add_one(ctx, each);
    }
    finish(ctx);
  });
  for (const matrix& each : all) check(ctx.wait(each), total_with_warming(state, array_batch));
}

/// A pass is a task on the whole, and then one on each tile.
void switch_views(State& state, std::size_t edge, bool is_partitioned) {
  const context ctx{options{.backend = chosen_backend}};
  const matrix whole = square(ctx, tiles_across * edge);
  const std::vector<matrix> all = is_partitioned ? parts_of({whole, tiles(edge)}) : squares(ctx, tile_count, edge);
  time_after_warming(state, array_batch, [&] {
    for (std::size_t pass = 0; pass < array_batch; ++pass) {
      add_one(ctx, whole);
      for (const matrix& each : all) add_one(ctx, each);
    }
    finish(ctx);
  });
  const double expected = total_with_warming(state, array_batch) * (is_partitioned ? 2 : 1);
  check(ctx.wait(whole), expected);
  for (const matrix& each : all) check(ctx.wait(each), expected);
}

using strips = partition<slice<double, 2>>;

// It takes the lesser neighbour, so that a stale halo shows in the result.
void step(const context& ctx, const strips& now, const strips& next) {
  for (int strip = 0; strip < several_devices; ++strip) {
    const auto first = static_cast<size_t>(now.interior(strip).get_begin(1));
    ctx.parallel_for(exec_place::device(strip % ctx.device_count()), next(strip).shape(), now.with_halo(strip).read(),
                     next(strip).write())
            ->*[first] __device__(size_t i, size_t column, auto now, auto next) {
                  const size_t j = first + column;
                  const double left = now(i, j > 0 ? j - 1 : j);
                  const double right = now(i, j + 1 < now.extent(1) ? j + 1 : j);
                  next(i, column) = (left < right ? left : right) + 1;
                };
  }
}

void exchange_halos(State& state, std::size_t edge, bool is_spread) {
  const context ctx{options{.backend = chosen_backend, .virtual_devices = is_spread ? several_devices : 1}};
  const matrix plate = square(ctx, edge);
  const strips even(plate, blocks(several_devices), halo(1));
  const strips odd(ctx.logical_data(plate.shape()), blocks(several_devices), halo(1));
  time_after_warming(state, array_batch, [&] {
    for (std::size_t pass = 0; pass < array_batch; pass += 2) {
      step(ctx, even, odd);
      step(ctx, odd, even);
    }
    finish(ctx);
  });
  check(ctx.wait(plate), total_with_warming(state, array_batch));
}

[[maybe_unused]] const bool listed = [] {
  add_with_and_without("tiles", "separate_data", {16, 512}, sweep_tiles);
  add_with_and_without("whole_and_parts", "separate_data", {16, 512}, switch_views);
  add_with_and_without("halos", "one_device", {64, 4096}, exchange_halos);
  return true;
}();

}  // namespace features::parts
}  // namespace SLUICE_COMPILER
}  // namespace bench

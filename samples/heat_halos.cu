// Heat spreading over a plate that is cut into one strip for each device.
//
// Each task reads its strip with a halo of one column, and nothing says how that gets there. The statistics show that
// only the halos move. There are four virtual devices, unless SLUICE_VIRTUAL_DEVICES says otherwise; 0 is the real
// ones.
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <sluice/sluice.hpp>
#include <utility>
#include <vector>

using namespace sluice;

namespace {

using strips = partition<slice<double, 2>>;

constexpr size_t side = 256;
constexpr size_t steps = 100;

void step(const context& ctx, const strips& u, const strips& next) {
  for (int device = 0; device < ctx.device_count(); ++device) {
    const auto first = static_cast<size_t>(u.interior(device).get_begin(1));  // 1 if a halo comes before the strip.
    ctx.parallel_for(exec_place::device(device), next(device).shape(), u.with_halo(device).read(), next(device).write())
            .set_symbol("step")
            ->*[first] __device__(size_t i, size_t column, auto u, auto next) {
                  // The edges are insulated: a point beyond one counts as its neighbour inside.
                  const size_t j = first + column;
                  const double around = u(i > 0 ? i - 1 : i, j) + u(i + 1 < side ? i + 1 : i, j) +
                                        u(i, j > 0 ? j - 1 : j) + u(i, j + 1 < u.extent(1) ? j + 1 : j);
                  next(i, column) = (u(i, j) + around) / 5;
                };
  }
}

struct outcome {
  std::vector<double> plate;
  std::uint64_t bytes_per_step;
};

outcome simulate(const context& ctx, std::vector<double> start) {
  auto u = ctx.logical_data(make_slice(start.data(), side, side)).set_symbol("u");
  auto next = ctx.logical_data(u.shape()).set_symbol("next");
  strips u_strips(u, blocks(ctx.device_count()), halo(1));
  strips next_strips(next, blocks(ctx.device_count()), halo(1));

  std::uint64_t bytes_of_first_step = 0;  // It brings the strips from the host.
  for (size_t done = 0; done < steps; ++done) {
    step(ctx, u_strips, next_strips);
    std::swap(u, next);
    std::swap(u_strips, next_strips);
    if (done == 0) bytes_of_first_step = ctx.statistics().bytes_copied;
  }
  const std::uint64_t bytes_per_step = (ctx.statistics().bytes_copied - bytes_of_first_step) / (steps - 1);
  return {ctx.wait(u), bytes_per_step};
}

}  // namespace

int main() try {
  std::vector<double> start(side * side, 0.0);
  for (size_t i = 0; i < side; ++i) start[i + side * i] = 1;  // A hot diagonal crosses every strip.

  const context ctx{std::getenv("SLUICE_VIRTUAL_DEVICES") != nullptr ? options{} : options{.virtual_devices = 4}};
  const outcome shared = simulate(ctx, start);
  const bool is_same = shared.plate == simulate(context{options{.virtual_devices = 1}}, start).plate;

  const size_t halo_columns = 2 * static_cast<size_t>(ctx.device_count() - 1);
  std::printf("devices: %d\nbytes in the plate: %zu\nbytes in the halos: %zu\nbytes moved per step: %" PRIu64 "\n",
              ctx.device_count(), side * side * sizeof(double), halo_columns * side * sizeof(double),
              shared.bytes_per_step);
  std::printf("the result %s that of one device\n", is_same ? "equals" : "differs from");
  return is_same ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}

// Records one step of many pendulums, and replays it with a step length that changes, with no rebuild.
#include <cmath>
#include <cstdio>
#include <numbers>
#include <sluice/sluice.hpp>
#include <vector>

using namespace sluice;

namespace {

constexpr size_t pendulums = 4096;
constexpr int steps = 1000;

/// For small angles each swings as the cosine of the time, so after half a period it is at the opposite side.
statistics swing_half_a_period(std::vector<double>& angles) {
  const context ctx;
  const auto angle = ctx.logical_data(angles).set_symbol("angle");
  const auto speed = ctx.logical_data(angle.shape(), 0.0).set_symbol("speed");
  const auto dt = ctx.logical_data(shape_of<scalar_view<double>>()).set_symbol("dt");

  const auto drift = [&] {
    ctx.parallel_for(angle.shape(), speed.read(), dt.read(), angle.rw()).set_symbol("drift")->*[]
        __device__(size_t i, auto speed, auto dt, auto angle) { angle(i) += *dt / 2 * speed(i); };
  };
  const graph leapfrog = ctx.record([&] {
    drift();
    ctx.parallel_for(angle.shape(), angle.read(), dt.read(), speed.rw()).set_symbol("kick")->*[]
        __device__(size_t i, auto angle, auto dt, auto speed) { speed(i) -= *dt * angle(i); };
    drift();
  });

  for (const double share : {0.25, 0.75}) {
    ctx.set(dt, share * std::numbers::pi / steps);
    for (int step = 0; step < steps; ++step) leapfrog.launch();
  }
  ctx.finalize();
  return ctx.statistics();
}

}  // namespace

int main() try {
  std::vector<double> start(pendulums);
  for (size_t i = 0; i < pendulums; ++i) start[i] = 0.1 * static_cast<double>(i) / pendulums;
  std::vector<double> angles = start;
  const statistics counted = swing_half_a_period(angles);

  double error = 0;
  for (size_t i = 0; i < pendulums; ++i) error += std::abs(angles[i] + start[i]) / pendulums;
  std::printf("%d steps from %lu tasks; %lu CUDA graphs built\nmean error: %.1e\n", 2 * steps, counted.tasks,
              counted.graph_builds, error);
  return error < 1e-7 ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}

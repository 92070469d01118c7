// Heat spreading over a plate, with a bug to find. Usage: planted_bug [--bug]
//
// With --bug, one task goes slightly wrong in iteration 37 of 100. docs/finding-a-divergence.md tracks it down.
#include <cstdio>
#include <sluice/sluice.hpp>
#include <string_view>
#include <vector>

using namespace sluice;

namespace {

constexpr size_t side = 64;
constexpr int iterations = 100;

double total_heat(bool has_bug) {
  std::vector<float> plate(side * side, 0.0F);
  for (size_t j = 24; j < 40; ++j) {
    for (size_t i = 16; i < 48; ++i) plate[i + side * j] = 100;
  }

  const context ctx;
  auto u = ctx.logical_data(make_slice(plate.data(), side, side)).set_symbol("u");
  auto change = ctx.logical_data(u.shape()).set_symbol("change");
  auto step = ctx.logical_data(shape_of<scalar_view<int>>(), 0).set_symbol("step");
  auto total = ctx.logical_data(shape_of<scalar_view<double>>()).set_symbol("total");

  ctx.repeat_n(iterations, [&] {
    ctx.parallel_for(u.shape(), u.read(), step.read(), change.write()).set_symbol("diffuse")->*[=]
        __device__(size_t i, size_t j, auto u, auto step, auto change) {
          const size_t left = (i + side - 1) % side;
          const size_t right = has_bug && *step == 37 && i == 20 ? i : (i + 1) % side;
          const float around = u(left, j) + u(right, j) + u(i, (j + side - 1) % side) + u(i, (j + 1) % side);
          change(i, j) = around - 4 * u(i, j);
        };
    ctx.parallel_for(u.shape(), change.read(), u.rw()).set_symbol("update")->*[]
        __device__(size_t i, size_t j, auto change, auto u) { u(i, j) += 0.2F * change(i, j); };
    ctx.parallel_for(box(1), step.rw()).set_symbol("count")->*[] __device__(size_t, auto step) { *step += 1; };
  });

  ctx.parallel_for(u.shape(), u.read(), total.reduce(reducer::sum<double>{})).set_symbol("sum")->*[]
      __device__(size_t i, size_t j, auto u, double& total) { total += u(i, j); };
  return ctx.wait(total);
}

}  // namespace

int main(int argc, char** argv) try {
  const bool has_bug = argc == 2 && std::string_view(argv[1]) == "--bug";
  if (argc > 1 && !has_bug) {
    std::fputs("Usage: planted_bug [--bug]\n", stderr);
    return 2;
  }
  std::printf("total heat: %.1f\n", total_heat(has_bug));
  return 0;
} catch (const error& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}

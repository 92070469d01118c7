// Finds the steady temperature of a rod whose ends are held at 0 and 100 degrees. docs/tutorial.md explains it.
#include <cmath>
#include <cstdio>
#include <sluice/sluice.hpp>
#include <vector>

using namespace sluice;

int main() try {
  std::vector<double> rod(33, 0.0);
  rod.back() = 100;

  context ctx;
  auto u = ctx.logical_data(rod).set_symbol("u");
  auto step = ctx.logical_data(u.shape(), 0.0).set_symbol("step");
  auto largest = ctx.logical_data(shape_of<scalar_view<double>>(), 1.0).set_symbol("largest");

  auto relax = [&] {
    const auto inside = inner<1>(u.shape());
    ctx.parallel_for(inside, u.read(), step.rw())->*[] __device__(size_t i, auto u, auto step) {
      step(i) = (u(i - 1) + u(i + 1)) / 2 - u(i);
    };
    ctx.parallel_for(inside, step.read(), u.rw(), largest.reduce(reducer::maxval<double>{}))
            ->*[] __device__(size_t i, auto step, auto u, double& largest) {
                  u(i) += step(i);
                  largest = fmax(largest, fabs(step(i)));
                };
  };

  auto unsettled = ctx.condition(largest.read())->*[] __device__(auto largest) { return *largest > 1e-6; };
  ctx.while_loop(unsettled, [&](const pass_number& pass) {
    relax();
    ctx.log(pass, largest)->*[](size_t pass, double largest) {
      if (pass % 1000 == 0) std::printf("pass %zu: largest step %.1e\n", pass, largest);
    };
  });

  ctx.finalize();
  std::printf("the middle is at %.2f degrees\n", rod[16]);
} catch (const error& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}

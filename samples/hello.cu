// Doubles an array until it passes 1000, then sums it: on the GPU if there is one, and otherwise on the CPU's cores.
#include <cstdio>
#include <sluice/sluice.hpp>
#include <vector>

using namespace sluice;

int main() try {
  std::vector<double> host(1000, 1.0);

  context ctx;
  auto x = ctx.logical_data(host);
  auto sum = ctx.logical_data(shape_of<scalar_view<double>>());

  // On a GPU this loop, test included, is one CUDA graph.
  auto is_small = ctx.condition(x.read())->*[] __device__(auto x) { return x(0) < 1000; };
  ctx.while_loop(is_small, [&] {
    ctx.parallel_for(x.shape(), x.rw())->*[] __device__(size_t i, auto x) { x(i) *= 2; };  // Recorded once.
  });

  // This reads what the loop writes, so it runs after the loop.
  ctx.parallel_for(x.shape(), x.read(), sum.reduce(reducer::sum<double>{}))
          ->*[] __device__(size_t i, auto x, double& sum) { sum += x(i); };

  const double total = ctx.wait(sum);
  ctx.finalize();  // Writes x back to the vector.

  std::printf("host[0] = %.0f, sum = %.0f\n", host[0], total);
  return host[0] == 1024 && total == 1024000 ? 0 : 1;
} catch (const error& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}

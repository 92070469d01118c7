#include <cstdio>
#include <sluice/sluice.hpp>
#include <vector>

int main() {
  std::vector<double> host(1000, 1.0);
  sluice::context ctx;
  auto x = ctx.logical_data(host);

  // On a GPU this loop, test included, is one CUDA graph.
  auto is_small = ctx.condition(x.read())->*[] __device__(auto x) { return x(0) < 1000; };
  ctx.while_loop(is_small, [&] {
    ctx.parallel_for(x.shape(), x.rw())->*[] __device__(size_t i, auto x) { x(i) *= 2; };  // Recorded once.
  });
  ctx.finalize();
  std::printf("%g\n", host[0]);  // 1024
}

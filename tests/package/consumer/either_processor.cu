#include <sluice/sluice.hpp>

int main() {
  const sluice::context ctx;
  const auto sum = ctx.logical_data(sluice::shape_of<sluice::scalar_view<size_t>>());
  ctx.parallel_for(sluice::box(100), sum.reduce(sluice::reducer::sum<size_t>{}))
          ->*[] __device__(size_t i, size_t& sum) { sum += i; };
  return ctx.wait(sum) == 4950 ? 0 : 1;
}

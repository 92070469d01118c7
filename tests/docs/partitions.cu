// The code that docs/partitions.md quotes.
#include <sluice/sluice.hpp>

namespace sluice::docs::partitions_page {

using array = logical_data<slice<double>>;

void fill(const context& ctx, const logical_data<slice<double, 2>>& matrix);
void solve(slice<const double, 2> diagonal, slice<double, 2> below);
void check(slice<const double, 2> matrix);

void whole_and_tiles(const context& ctx, size_t n) {
  auto matrix = ctx.logical_data(shape_of<slice<double, 2>>(n, n));
  const partition a(matrix, tiles(512));

  fill(ctx, matrix);                               // The whole,
  ctx.task(a(0, 0).read(), a(1, 0).rw())->*solve;  // some tiles,
  ctx.task(matrix.read())->*check;                 // and the whole again.
}

template <class Step>
void stencil(const context& ctx, const array& now, const array& next, const Step& step) {
  const partition u(now, blocks(4), halo(1)), v(next, blocks(4), halo(1));
  for (int k = 0; k < 4; ++k)
    ctx.parallel_for(exec_place::device(k), v(k).shape(), u.with_halo(k).read(), v(k).write())->*step;
}

void copy_with_a_stencil(const context& ctx, const array& now, const array& next) {
  stencil(ctx, now, next, [] __device__(size_t i, auto u, auto v) { v(i) = u(i); });
}

}  // namespace sluice::docs::partitions_page

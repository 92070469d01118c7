// The code that docs/concepts.md quotes.
#include <sluice/sluice.hpp>

namespace sluice::docs::concepts_page {

using array = logical_data<slice<double>>;

void diamond(const context& ctx, const array& x, const array& y, const array& z) {
  auto fill = [] __device__(size_t i, auto to) { to(i) = 1; };
  auto add = [] __device__(size_t i, auto from, auto to) { to(i) += from(i); };

  ctx.parallel_for(x.shape(), x.write())->*fill;        // A
  ctx.parallel_for(x.shape(), x.read(), y.rw())->*add;  // B follows A, which wrote x.
  ctx.parallel_for(x.shape(), x.read(), z.rw())->*add;  // C follows A, and may run beside B.
  ctx.parallel_for(x.shape(), x.write())->*fill;        // D follows B and C, which read the old x.
}

}  // namespace sluice::docs::concepts_page

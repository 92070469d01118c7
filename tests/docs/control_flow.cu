// The code that docs/control-flow.md quotes.
#include <cstdio>
#include <sluice/sluice.hpp>

namespace sluice::docs::control_flow_page {

using array = logical_data<slice<double>>;
using scalar = logical_data<scalar_view<double>>;

void smooth(const context& ctx, const array& x, const array& scratch);
void measure(const context& ctx, const array& x, const scalar& residual);

void converge(const context& ctx, const array& x, const scalar& residual) {
  auto unconverged = ctx.condition(residual.read())->*[] __device__(auto residual) { return *residual > 1e-12; };
  ctx.while_loop(unconverged, [&](const pass_number& pass) {
    auto scratch = ctx.logical_data(x.shape());  // Allocated once, not in every pass.
    ctx.repeat_n(4, [&] { smooth(ctx, x, scratch); });
    measure(ctx, x, residual);
    ctx.log(pass, residual)->*[](size_t pass, double residual) { std::printf("%zu: %g\n", pass, residual); };
  });
}

}  // namespace sluice::docs::control_flow_page

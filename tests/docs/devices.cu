// The code that docs/devices.md quotes.
#include <sluice/sluice.hpp>

namespace sluice::docs::devices_page {

using array = logical_data<slice<double>>;

void share_out(const context& ctx, const array& x, const array& y, const logical_data<scalar_view<double>>& dot) {
  auto body = [] __device__(size_t i, auto x, auto y, double& dot) { dot += x(i) * y(i); };
  auto uneven_body = [] __device__(size_t i, auto x, auto y) { y(i) += x(i); };

  const auto everywhere = exec_place::all_devices();
  ctx.parallel_for(everywhere, y.shape(), x.read(), y.read(), dot.reduce(reducer::sum<double>{}))->*body;
  ctx.parallel_for(tiled_partition<128>{}, everywhere, y.shape(), x.read(), y.rw())->*uneven_body;
}

}  // namespace sluice::docs::devices_page

// The code that docs/launch.md quotes.
#include <sluice/sluice.hpp>

namespace sluice::docs::launch_page {

void add_up(const context& ctx, const logical_data<slice<double>>& x, const logical_data<scalar_view<double>>& sum) {
  // clang-format off
  // Independent groups of 64 threads. Each group has 64 doubles of its own.
  ctx.launch(par(con<64>(mem(64 * sizeof(double)))), x.read(), sum.rw())->*[] __device__(auto threads, auto x, auto sum) {
    const auto group = threads.inner();
    const auto partial = group.template storage<double>(0);
    partial(group.rank()) = 0;
    for (const size_t i : threads.apply_partition(x)) partial(group.rank()) += x(i);
    group.sync();
    if (group.rank() != 0) return;
    for (size_t i = 1; i < group.size(); ++i) partial(0) += partial(i);
    atomic_add(&*sum, partial(0));
  };
  // clang-format on
}

}  // namespace sluice::docs::launch_page

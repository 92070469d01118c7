// The code that docs/libraries.md quotes.
#include <thrust/sort.h>

#include <sluice/sluice.hpp>
#include <sluice/thrust.hpp>
#ifdef __CUDACC__
#include <cub/device/device_reduce.cuh>
#include <sluice/cub.hpp>
#if __has_include(<cusolverDn.h>)
#include <sluice/cusolver.hpp>
#endif
#endif

namespace sluice::docs::libraries_page {

void sort_keys(const context& ctx, const logical_data<slice<int>>& keys) {
  // clang-format off
  thrust_task(ctx, keys.rw())->*[](thrust_policy policy, slice<int> keys) {
    thrust::sort(policy, as_span(keys).begin(), as_span(keys).end());
  };
  // clang-format on
}

#ifdef __CUDACC__
void add_up(const context& ctx, const logical_data<slice<double>>& x, const logical_data<scalar_view<double>>& sum) {
  // clang-format off
  cub_task(ctx, x.read(), sum.write())->*[](cub_scope scope, auto x, auto sum) {
    SLUICE_CUB(scope, cub::DeviceReduce::Sum, x.data_handle(), sum.addr, x.size());
  };
  // clang-format on
}

#if __has_include(<cusolverDn.h>)
constexpr auto lower = CUBLAS_FILL_MODE_LOWER;

void factor(const context& ctx, int n, const logical_data<slice<double, 2>>& a,
            const logical_data<scalar_view<int>>& info) {
  // clang-format off
  cusolver_task(ctx, a.rw(), info.write())->*[n](cusolver_scope solver, auto a, auto info) {
    int size = 0;
    check_status(cusolverDnDpotrf_bufferSize(solver, lower, n, a.data_handle(), a.stride(1), &size));
    return cusolverDnDpotrf(solver, lower, n, a.data_handle(), a.stride(1), solver.scratch<double>(size), size, info.addr);
  };
  // clang-format on
}
#endif
#endif

}  // namespace sluice::docs::libraries_page

// Both compilers build this into one program, and so instantiate Sluice's templates with the same arguments.
#include "both_compilers.hpp"

namespace sluice::test {

struct add_index {
  SLUICE_HOST_DEVICE void operator()(std::size_t i, int& total) const { total += static_cast<int>(i); }
};

struct is_zero {
  SLUICE_HOST_DEVICE bool operator()(scalar_view<const int> total) const { return *total == 0; }
};

inline int sum_inline(const context& ctx) {
  const auto total = ctx.logical_data(shape_of<scalar_view<int>>(), 0);
  ctx.parallel_for(box(10), total.reduce(reducer::sum<int>{}))->*[] __device__(std::size_t i, int& total) {
    total += static_cast<int>(i);
  };
  return ctx.wait(total);
}

static int sum_with_functor(const context& ctx, exec_place where) {
  const auto total = ctx.logical_data(shape_of<scalar_view<int>>(), 0);
  const auto result = ctx.logical_data(shape_of<scalar_view<int>>(), -1);
  ctx.while_loop(ctx.condition(total.read())->*is_zero{},
                 [&] { ctx.parallel_for(where, box(10), total.reduce(reducer::sum<int>{}))->*add_index{}; });
  ctx.swap(total, result);
  return ctx.wait(result);
}

static int sum_with_device_lambda(const context& ctx) {
  const auto total = ctx.logical_data(shape_of<scalar_view<int>>(), 0);
  ctx.parallel_for(box(10), total.reduce(reducer::sum<int>{}))->*[] __device__(std::size_t i, int& total) {
    total += static_cast<int>(i);
  };
  return ctx.wait(total);
}

#ifdef __CUDACC__
sums from_nvcc() { return {sum_with_functor, sum_with_device_lambda, sum_inline}; }
#else
sums from_host_compiler() { return {sum_with_functor, sum_with_device_lambda, sum_inline}; }
#endif

}  // namespace sluice::test

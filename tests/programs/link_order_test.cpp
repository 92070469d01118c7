// Linked twice: with nvcc's object before the host compiler's, and after it.
#include <vector>

#include "both_compilers.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"

using namespace sluice;
using namespace sluice::test;

SLUICE_SUITE_ON(link_order, (std::vector<options>{{backend::cpu, 0}, {backend::automatic, 0}, {backend::graph, 0}}));

SLUICE_TEST(link_order, functors_work_from_both_sides) {
  const context ctx(chosen);
  EXPECT_EQ(from_nvcc().with_functor(ctx, {}), 45);
  EXPECT_EQ(from_host_compiler().with_functor(ctx, {}), 45);
}

SLUICE_TEST(link_order, only_the_side_that_nvcc_built_can_ask_for_a_gpu) {
  const context ctx(chosen);
  EXPECT_EQ(from_nvcc().with_functor(ctx, exec_place::device(0)), 45);
  if (ctx.uses_gpu()) {
    expect_error<usage_error>({"CPU code", "nvcc"},
                              [&] { from_host_compiler().with_functor(ctx, exec_place::device(0)); });
  }
}

SLUICE_TEST(link_order, a_device_lambda_keeps_the_meaning_that_its_compiler_gave_it) {
  const context ctx(chosen);
  EXPECT_EQ(from_host_compiler().with_device_lambda(ctx), 45);
  if (ctx.uses_gpu()) {
    EXPECT_EQ(from_nvcc().with_device_lambda(ctx), 45);
  } else {
    expect_error<no_gpu_error>({"__device__ lambda"}, [&] { from_nvcc().with_device_lambda(ctx); });
  }
}

SLUICE_TEST(link_order, an_inline_function_of_both_gives_the_right_result_or_an_error) {
  const context ctx(chosen);
  for (const sums& side : {from_nvcc(), from_host_compiler()}) {
    try {
      EXPECT_EQ(side.with_inline_function(ctx), 45);
    } catch (const no_gpu_error& thrown) {
      EXPECT_FALSE(ctx.uses_gpu()) << thrown.what();
    }
  }
}

// Built with SLUICE_CHECK_BOUNDS. It includes mdspan first, as a user may.
#include <cuda/std/mdspan>
#include <sluice/span.hpp>
#include <type_traits>
#include <vector>

#include "support/backends.hpp"
#include "support/checks.hpp"

using namespace sluice;
using namespace sluice::test;
using std::size_t;

SLUICE_SUITE(bounds);

TEST(checked_slices, are_still_mdspans) {
  using plain = cuda::std::mdspan<int, cuda::std::dextents<size_t, 2>, cuda::std::layout_stride>;
  static_assert(std::is_same_v<slice<int, 2>, plain> && std::is_trivially_copyable_v<plain>);
  static_assert(sizeof(plain) == 5 * sizeof(size_t));
  static_assert(!std::is_convertible_v<slice<const int>, slice<int>>);
  std::vector memory{0, 1, 2, 3, 4, 5};
  const slice<const int, 2> x = make_slice(memory.data(), 2, 3);
  const cuda::std::mdspan<const int, cuda::std::dextents<size_t, 2>, cuda::std::layout_left> left(x);
  const slice<const int, 2> back = left;
  EXPECT_EQ(back(1, 2), 5);
  EXPECT_EQ((back[cuda::std::array{1, 1}]), 3);
  EXPECT_EQ(transposed(x)(2, 0), 4);
  EXPECT_EQ(slice<int>().size(), 0U);
}

TEST(checked_slices, check_each_dimension_and_each_way_of_indexing) {
  std::vector<int> memory(6);
  const auto x = make_slice(memory.data(), 2, 3);
  expect_error<usage_error>({"index (2, 0) is outside a slice, whose extents are (2, 3)"}, [&] { x(2, 0); });
  expect_error<usage_error>({"index (0, -1)"}, [&] { x[cuda::std::array{0, -1}]; });
  expect_error<usage_error>({"index (6)"}, [&] { make_slice(memory.data(), 6)[6]; });
}

SLUICE_TEST(bounds, indices_within_the_extents_pass) {
  const context ctx(chosen);
  const auto x = ctx.logical_data(shape_of<slice<size_t, 2>>(2, 2));
  ctx.parallel_for(x.shape(), x.write())->*[] __device__(size_t i, size_t j, auto x) { x(i, j) = i + 10 * j; };
  EXPECT_EQ(ctx.wait(x), (std::vector<size_t>{0, 1, 10, 11}));
}

// The good runs make the body brief enough to run without being planned.
SLUICE_TEST(bounds, a_cpu_task_names_the_datum) {
  for (const int good_runs : {0, 500}) {
    std::vector<int> a(4);
    std::vector<int> b(4);
    const context ctx(chosen);
    const auto x = ctx.logical_data(a).set_symbol("x");
    const auto y = ctx.logical_data(b).set_symbol("y");
    for (int run = good_runs; run >= 0; --run) {
      ctx.task(x.rw(), y.read()).set_symbol("shift")->*[run](auto x, auto y) { x(0) = y(run == 0 ? 4 : 3); };
      ctx.fence();
    }
    expect_error<task_error>({"task \"shift\"", "index (4) is outside \"y\" (made at", "whose extents are (4)"},
                             [&] { ctx.wait(x); });
  }
}

namespace {

template <class Error>
void expect_a_loop_to_name_its_datum(const options& chosen) {
  const context ctx(chosen);
  const auto x = ctx.logical_data(shape_of<slice<int, 2>>(300, 200), 0).set_symbol("x");
  const auto y = ctx.logical_data(shape_of<slice<int, 2>>(300, 200), 0).set_symbol("y");
  expect_error<Error>({"parallel_for \"shift\"", "index (300, ", "is outside \"y\" (made at", "(300, 200)"}, [&] {
    ctx.repeat_n(2, [&] {
      ctx.parallel_for(x.shape(), x.rw(), y.read()).set_symbol("shift")->*[]
          __device__(size_t i, size_t j, auto x, auto y) { x(i, j) = y(i + 1, j); };
    });
    ctx.wait(x);
  });
}

}  // namespace

SLUICE_TEST(bounds, a_loop_that_faults_on_purpose_names_the_datum) {
  if (!is_gpu(chosen)) return expect_a_loop_to_name_its_datum<task_error>(chosen);
  in_a_new_process([&chosen] { expect_a_loop_to_name_its_datum<cuda_error>(chosen); });
}

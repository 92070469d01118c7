// discard, prefetch and set_write_back.
#include <vector>

#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/steps.hpp"

using namespace sluice;
using namespace sluice::test;
using std::size_t;

SLUICE_SUITE(hints);

SLUICE_TEST(hints, a_discarded_value_is_never_copied_or_read) {
  std::vector<int> host(1024, 1);
  const context ctx(limited(chosen, 4096));
  const auto x = ctx.logical_data(host).set_symbol("x");
  multiply_add(ctx, x, 2, 0);
  x.discard();
  const numbers other = make_numbers(ctx, 1024, 3);
  EXPECT_EQ(ctx.statistics().bytes_to_host, 0U);
  expect_error<usage_error>({"\"x\"", "discarded"}, [&] { ctx.wait(x); });
  ctx.task(x.write())->*[](slice<int> x) { std::fill_n(x.data_handle(), x.size(), 9); };
  ctx.finalize();
  EXPECT_EQ(host, std::vector(1024, 9));
}

SLUICE_TEST(hints, discarding_a_part_or_in_a_body_loses_nothing_else) {
  const context ctx(chosen);
  const numbers x = make_numbers(ctx, 8, 1);
  ctx.repeat_n(0, [&] { x.discard(); });
  const partition halves(x, blocks(2));
  halves(0).discard();
  expect_error<usage_error>({"discarded"}, [&] { ctx.wait(halves(0)); });
  EXPECT_EQ(ctx.wait(halves(1)), std::vector(4, 1));
}

SLUICE_TEST(hints, a_prefetch_makes_the_copy_that_the_task_would_have) {
  std::vector<int> host(1000, 1);
  const context ctx(chosen);
  const auto x = ctx.logical_data(host);
  const std::uint64_t each_way = has_device_memory(chosen) ? 4000 : 0;
  x.prefetch(data_place::device(ctx.device_count() - 1));
  EXPECT_EQ(ctx.statistics().bytes_to_device, each_way);
  multiply_add(ctx, x, 2, 0, exec_place::device(ctx.device_count() - 1));
  x.prefetch(exec_place::host());
  EXPECT_EQ(ctx.statistics().bytes_to_host, each_way);
  unwritten_numbers(ctx, 10).prefetch();
  EXPECT_EQ(ctx.wait(x), std::vector(1000, 2));
  EXPECT_EQ(ctx.statistics().bytes_copied, 2 * each_way);
  expect_error<usage_error>({"prefetch at ", "no device 40"}, [&] { x.prefetch(data_place::device(40)); });
}

SLUICE_TEST(hints, without_write_back_nothing_returns_and_a_graph_keeps_the_value) {
  std::vector<int> host(1000, 1);
  const context ctx(chosen);
  const number total = unwritten_number(ctx);
  numbers x = ctx.logical_data(host).set_write_back(false);
  multiply_add(ctx, x, 2, 0);
  x = {};
  EXPECT_EQ(ctx.statistics().bytes_to_host, 0U);
  EXPECT_EQ(host[0], has_device_memory(chosen) ? 1 : 2);

  std::ranges::fill(host, 1);
  x = ctx.logical_data(host).set_write_back(false);
  multiply_add(ctx, x, 3, 0);
  const graph sum = ctx.record([&] { sum_into(ctx, total, x); });
  x = {};
  std::ranges::fill(host, -1);
  sum.launch();
  EXPECT_EQ(ctx.wait(total), 3000);
}

SLUICE_TEST(hints, an_empty_handle_is_named) {
  expect_error<usage_error>({"discard at ", "empty"}, [] { numbers().discard(); });
  expect_error<usage_error>({"prefetch at ", "empty"}, [] { numbers().prefetch(); });
}

// What logical data can be made from, and when its copies move.
#include <array>
#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/steps.hpp"

using namespace sluice;
using namespace sluice::test;
using std::size_t;

SLUICE_SUITE(data);

namespace {

/// Lays `layout` over larger memory, stamps it, and compares all of that memory, padding included.
template <size_t Rank>
void expect_only_elements_change(const options& chosen, slice<int, Rank> layout) {
  constexpr size_t margin = 3;
  std::vector<int> memory = ramp(layout.mapping().required_span_size() + 2 * margin);
  std::vector<int> expected = memory;
  stamp_directly<Rank>({expected.data() + margin, layout.mapping()});

  const context ctx(chosen);
  stamp<Rank>(ctx, ctx.logical_data(slice<int, Rank>(memory.data() + margin, layout.mapping())));
  ctx.finalize();
  EXPECT_EQ(memory, expected);
}

template <class Extents, class... Strides>
auto layout(const Extents& extents, Strides... strides) {
  return make_slice(static_cast<int*>(nullptr), extents, strides...);
}

using colour = std::array<std::uint8_t, 3>;

struct alignas(128) wide {
  int value;
};

}  // namespace

SLUICE_TEST(data, contiguous_ranges_are_written_back) {
  std::vector<int> vector = ramp(1000);
  std::array<int, 3> array{1, 2, 3};
  int built_in[2] = {4, 5};
  std::vector<int> around_span = ramp(5);
  const context ctx(chosen);
  const std::array all{ctx.logical_data(vector), ctx.logical_data(array), ctx.logical_data(built_in),
                       ctx.logical_data(std::span(around_span).subspan(1, 3))};
  for (const numbers& each : all) multiply_add(ctx, each, 10, 1);
  ctx.finalize();
  EXPECT_EQ(vector, ramp(1000, 10, 1));
  EXPECT_EQ(array, (std::array{11, 21, 31}));
  EXPECT_EQ(built_in[0], 41);
  EXPECT_EQ(built_in[1], 51);
  EXPECT_EQ(around_span, (std::vector{0, 11, 21, 31, 4}));
}

SLUICE_TEST(data, a_built_in_matrix_keeps_its_memory_order) {
  int matrix[2][3] = {};
  const context ctx(chosen);
  const auto x = ctx.logical_data(matrix);
  EXPECT_EQ(x.shape().extent(0), 3U);
  EXPECT_EQ(x.shape().extent(1), 2U);
  stamp<2>(ctx, x);
  ctx.finalize();
  EXPECT_EQ(matrix[0][2], 3);
  EXPECT_EQ(matrix[1][0], 102);
}

SLUICE_TEST(data, scalars_are_written_back) {
  int plain = 3;
  int viewed = 4;
  const context ctx(chosen);
  const number a = ctx.logical_data(plain);
  const number b = ctx.logical_data(scalar_view<int>(&viewed));
  accumulate(ctx, a, b);
  accumulate(ctx, b, a);
  EXPECT_EQ(ctx.wait(a), 7);
  ctx.finalize();
  EXPECT_EQ(plain, 7);
  EXPECT_EQ(viewed, 11);
}

SLUICE_TEST(data, padding_between_columns_is_untouched) {
  expect_only_elements_change<2>(chosen, layout(std::tuple{5, 7}, 8));
  expect_only_elements_change<3>(chosen, layout(std::tuple{5, 3, 4}, 6, 23));
  expect_only_elements_change<3>(chosen, layout(std::tuple{4, 3, 4}, 4, 16));
  expect_only_elements_change<4>(chosen, layout(std::tuple{3, 2, 4, 3}, 5, 11, 50));
}

SLUICE_TEST(data, the_first_stride_need_not_be_one) {
  expect_only_elements_change<1>(chosen, layout(std::tuple{101}, 3));
  expect_only_elements_change<2>(chosen, layout(std::tuple{5, 7}, 2, 13));
  expect_only_elements_change<2>(chosen, layout(std::tuple{1, 7}, 9, 2));
  expect_only_elements_change<3>(chosen, layout(std::tuple{5, 3, 4}, 20, 1, 4));
  expect_only_elements_change<4>(chosen, layout(std::tuple{3, 2, 4, 3}, 2, 7, 15, 64));
}

SLUICE_TEST(data, a_row_major_mdspan_keeps_its_indices) {
  std::vector<int> memory = ramp(6);
  const context ctx(chosen);
  const auto x = ctx.logical_data(cuda::std::mdspan<int, cuda::std::dextents<int, 2>>(memory.data(), 2, 3));
  EXPECT_EQ(ctx.wait(x), (std::vector{0, 3, 1, 4, 2, 5}));
  stamp<2>(ctx, x);
  ctx.finalize();
  EXPECT_EQ(memory, (std::vector{1, 104, 207, 8, 111, 214}));
}

SLUICE_TEST(data, a_cpu_task_sees_a_first_stride_of_one) {
  std::vector<int> memory = ramp(6);
  const context ctx(chosen);
  const numbers x = ctx.logical_data(make_slice(memory.data(), std::tuple{3}, 2));
  ctx.task(x.rw())->*[](slice<int> x) { x.data_handle()[1] += 100; };
  ctx.finalize();
  EXPECT_EQ(memory, (std::vector{0, 1, 102, 3, 4, 5}));
}

SLUICE_TEST(data, wait_packs_a_padded_matrix) {
  std::vector<int> memory = ramp(8);
  const context ctx(chosen);
  EXPECT_EQ(ctx.wait(ctx.logical_data(make_slice(memory.data(), std::tuple{2, 3}, 3))),
            (std::vector{0, 1, 3, 4, 6, 7}));
}

SLUICE_TEST(data, interleaved_slices_of_one_array_are_separate_data) {
  std::vector<int> memory(6, 1);
  const context ctx(chosen);
  const numbers even = ctx.logical_data(make_slice(memory.data(), std::tuple{3}, 2));
  const numbers odd = ctx.logical_data(make_slice(memory.data() + 1, std::tuple{3}, 2));
  multiply_add(ctx, even, 2, 0);
  multiply_add(ctx, odd, 3, 0);
  ctx.finalize();
  EXPECT_EQ(memory, (std::vector{2, 3, 2, 3, 2, 3}));
}

SLUICE_TEST(data, transfers_of_many_megabytes_arrive_whole) {
  expect_only_elements_change<1>(chosen, layout(std::tuple{5'000'011}));
  expect_only_elements_change<1>(chosen, layout(std::tuple{2'621'447}, 2));
  expect_only_elements_change<2>(chosen, layout(std::tuple{1'021, 2'579}, 1'027));
  expect_only_elements_change<3>(chosen, layout(std::tuple{1'300'021, 1, 2}, 1'300'021, 1'300'033));
}

SLUICE_TEST(data, elements_may_have_an_odd_size) {
  constexpr size_t count = 1'500'007;
  std::vector<colour> memory(2 * count, colour{1, 2, 3});
  std::vector<colour> expected = memory;
  for (size_t i = 0; i < count; ++i) expected[2 * i] = {3, static_cast<std::uint8_t>(i), 1};
  const context ctx(chosen);
  const auto x = ctx.logical_data(make_slice(memory.data(), std::tuple{count}, 2));
  ctx.parallel_for(x.shape(), x.rw())->*[] __device__(size_t i, slice<colour> x) {
    x(i) = {x(i)[2], static_cast<std::uint8_t>(i), x(i)[0]};
  };
  ctx.finalize();
  EXPECT_TRUE(memory == expected);
}

SLUICE_TEST(data, elements_get_their_alignment) {
  const context ctx(chosen);
  const auto x = ctx.logical_data(shape_of<slice<wide>>(3));
  ctx.parallel_for(x.shape(), x.write())->*[] __device__(size_t i, slice<wide> x) {
    const volatile auto address = reinterpret_cast<std::uintptr_t>(&x(i));
    x(i).value = static_cast<int>(address % alignof(wide) + i);
  };
  EXPECT_EQ(ctx.wait(x).at(2).value, 2);
}

SLUICE_TEST(data, const_data_is_read_and_never_copied_back) {
  static constexpr std::array<int, 4> in_read_only_memory{1, 2, 3, 4};
  const context ctx(chosen);
  const auto x = ctx.logical_data(in_read_only_memory);
  const auto again = ctx.logical_data(in_read_only_memory);
  const numbers y = unwritten_numbers(ctx, 4);
  ctx.parallel_for(y.shape(), x.read(), again.read(), y.write())->*[] __device__(size_t i, auto x, auto again, auto y) {
    y(i) = x(i) * again(i);
  };
  EXPECT_EQ(ctx.wait(y), (std::vector{1, 4, 9, 16}));
  const statistics before = ctx.statistics();
  ctx.finalize();
  EXPECT_EQ(ctx.statistics().copies, before.copies);
}

SLUICE_TEST(data, a_shape_with_a_value_is_initialized) {
  const context ctx(chosen);
  EXPECT_EQ(ctx.wait(make_number(ctx, -7)), -7);
  EXPECT_EQ(ctx.wait(make_numbers(ctx, 1001, 5)), std::vector(1001, 5));
  EXPECT_EQ(ctx.wait(ctx.logical_data(shape_of<slice<double, 4>>(2, 3, 4, 5), 0.5)), std::vector(120, 0.5));
  EXPECT_EQ(ctx.wait(ctx.logical_data(shape_of<slice<bool>>(9), true)), std::vector(9, true));
}

SLUICE_TEST(data, a_token_orders_the_tasks_that_name_it) {
  std::vector<int> order;
  const context ctx(chosen);
  const token turn = ctx.token();
  const number x = make_number(ctx, 0);
  for (int i = 0; i < 50; ++i) {
    ctx.task(turn.rw())->*[&order, i] { order.push_back(i); };
    ctx.parallel_for(box(1), turn.read(), x.rw())->*[] __device__(size_t, scalar_view<int> x) { ++*x; };
  }
  ctx.wait(turn);
  EXPECT_EQ(order, ramp(50));
  EXPECT_EQ(ctx.wait(x), 50);
}

SLUICE_TEST(data, size_zero_works_everywhere) {
  std::vector<int> nothing;
  const context ctx(chosen);
  const numbers wrapped = ctx.logical_data(nothing);
  const numbers made = make_numbers(ctx, 0, 1);
  const auto flat = ctx.logical_data(shape_of<slice<int, 3>>(4, 0, 5), 1);
  assign(ctx, made, wrapped);
  ctx.repeat_n(3, [&] { multiply_add(ctx, wrapped, 2, 1); });
  stamp<3>(ctx, flat);
  size_t seen = 1;
  ctx.task(made.read())->*[&seen](slice<const int> x) { seen = x.size(); };
  EXPECT_EQ(sum_of(ctx, made), 0);
  EXPECT_TRUE(ctx.wait(flat).empty());
  ctx.finalize();
  EXPECT_EQ(seen, 0U);
}

SLUICE_TEST(data, many_readers_share_one_upload) {
  std::vector<int> constant = ramp(1000);
  const context ctx(chosen);
  const numbers x = ctx.logical_data(constant);
  const numbers y = unwritten_numbers(ctx, 1000);
  for (int i = 0; i < 100; ++i) assign(ctx, y, x, i);
  ctx.finalize();
  const statistics counted = ctx.statistics();
  EXPECT_EQ(counted.tasks, 100U);
  EXPECT_EQ(counted.copies, has_device_memory(chosen) ? 1U : 0U);
  EXPECT_EQ(counted.bytes_to_device, has_device_memory(chosen) ? 4000U : 0U);
  EXPECT_EQ(counted.bytes_to_host, 0U);
}

SLUICE_TEST(data, overwritten_data_is_not_uploaded_and_comes_back_once) {
  std::vector<int> host(1000);
  const context ctx(chosen);
  const numbers x = ctx.logical_data(host);
  assign(ctx, x, make_numbers(ctx, 1000, 3));
  multiply_add(ctx, x, 2, 1);
  EXPECT_EQ(ctx.wait(x), std::vector(1000, 7));
  EXPECT_EQ(ctx.wait(x), std::vector(1000, 7));
  ctx.finalize();
  EXPECT_EQ(host, std::vector(1000, 7));
  EXPECT_EQ(ctx.statistics().bytes_to_device, 0U);
  EXPECT_EQ(ctx.statistics().bytes_to_host, has_device_memory(chosen) ? 4000U : 0U);
}

SLUICE_TEST(data, each_change_of_side_costs_one_copy) {
  std::vector<int> host = ramp(1000);
  const context ctx(chosen);
  const numbers x = ctx.logical_data(host);
  for (int round = 0; round < 2; ++round) {
    multiply_add(ctx, x, 2, 0);
    multiply_add(ctx, x, 1, 1);
    multiply_add(ctx, x, 3, 0, exec_place::host());
  }
  ctx.finalize();
  EXPECT_EQ(host, ramp(1000, 36, 21));
  EXPECT_EQ(ctx.statistics().copies, has_device_memory(chosen) ? 4U : 0U);
  EXPECT_EQ(ctx.statistics().bytes_copied, has_device_memory(chosen) ? 16'000U : 0U);
}

SLUICE_TEST(data, a_later_host_write_does_not_overtake_an_upload) {
  std::vector<int> host = ramp(1'000'000);
  const context ctx(chosen);
  const numbers x = ctx.logical_data(host);
  const numbers y = unwritten_numbers(ctx, host.size());
  assign(ctx, y, x);
  multiply_add(ctx, x, 0, -1, exec_place::host());
  EXPECT_EQ(ctx.wait(y), ramp(1'000'000));
}

SLUICE_TEST(data, dropped_temporaries_are_reused_and_not_copied_back) {
  const context ctx(chosen);
  const numbers x = make_numbers(ctx, 5000, 0);
  const auto step = [&] {
    const numbers temporary = unwritten_numbers(ctx, 5000);
    assign(ctx, temporary, x, 1);
    assign(ctx, x, temporary, 1);
  };
  for (int i = 0; i < 10; ++i) step();
  const statistics warm = ctx.statistics();
  for (int i = 0; i < 1000; ++i) step();
  EXPECT_GE(warm.allocations, 2U);
  EXPECT_EQ(ctx.statistics().allocations, warm.allocations);
  EXPECT_EQ(ctx.statistics().copies, 0U);
  EXPECT_EQ(ctx.wait(x), std::vector(5000, 2020));
}

// Tests that need gigabytes of memory.
#include <cstdint>
#include <memory>
#include <span>

#include "support/backends.hpp"
#include "support/checks.hpp"

using namespace sluice;
using std::size_t;

SLUICE_SUITE(large_data);

SLUICE_TEST(large_data, a_huge_array_is_indexed_past_32_bits) {
  constexpr size_t boundary = size_t{1} << 32;
  constexpr size_t size = boundary + 5;
  const auto bytes = std::make_unique_for_overwrite<std::uint8_t[]>(size);
  const context ctx(chosen);
  const auto x = ctx.logical_data(std::span(bytes.get(), size));
  const auto visits = ctx.logical_data(shape_of<scalar_view<size_t>>());
  ctx.parallel_for(x.shape(), x.write(), visits.reduce(reducer::sum<size_t>{}))
          ->*[] __device__(size_t i, slice<std::uint8_t> x, size_t& visits) {
                x(i) = static_cast<std::uint8_t>(i % 251);
                ++visits;
              };
  EXPECT_EQ(ctx.wait(visits), size);
  ctx.finalize();
  for (const size_t i : {size_t{1}, boundary / 2 - 1, boundary / 2, boundary - 1, boundary, size - 1}) {
    EXPECT_EQ(bytes[i], i % 251) << i;
  }
  for (size_t i = 0; i < size; i += 1'000'003) ASSERT_EQ(bytes[i], i % 251) << i;
}

#ifdef __CUDACC__
SLUICE_TEST(large_data, a_huge_allocation_faults_on_purpose_until_other_data_is_dropped) {
  const context ctx(chosen);
  const auto seen = ctx.logical_data(shape_of<scalar_view<int>>(), 0);
  size_t available = 0;
  size_t total = 0;
  ASSERT_EQ(cudaMemGetInfo(&available, &total), cudaSuccess);
  const size_t percent = total / sizeof(int) / 100;
  const auto set_last = [] __device__(size_t, slice<int> x, scalar_view<int> seen) { *seen += x(x.size() - 1) = 7; };
  const auto touch = [&](const logical_data<slice<int>>& x) {
    ctx.parallel_for(box(1), x.write(), seen.rw())->*set_last;
  };
  auto first = ctx.logical_data(shape_of<slice<int>>(35 * percent));
  const auto second = ctx.logical_data(shape_of<slice<int>>(70 * percent)).set_symbol("second");
  touch(first);
  test::expect_error<out_of_memory>({"parallel_for at ", "device 0", "\"second\"", "in use"}, [&] { touch(second); });
  first = {};
  touch(second);
  EXPECT_EQ(ctx.wait(seen), 14);
  ctx.finalize();
}
#endif

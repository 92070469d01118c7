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
SLUICE_TEST(large_data, a_huge_working_set_is_evicted_when_the_device_is_really_full_and_faults_on_purpose) {
  constexpr size_t left = size_t{1} << 30;
  const context ctx(chosen);
  size_t available = 0;
  size_t total = 0;
  ASSERT_EQ(cudaMemGetInfo(&available, &total), cudaSuccess);
  void* hog = nullptr;
  ASSERT_EQ(cudaMalloc(&hog, available - left), cudaSuccess);
  const std::unique_ptr<void, cudaError_t (*)(void*)> freed(hog, cudaFree);

  const auto seen = ctx.logical_data(shape_of<scalar_view<size_t>>(), 0);
  std::vector<logical_data<slice<size_t>>> all;
  // Sluice's pool may have kept an eighth of the device from earlier tests.
  while (ctx.statistics().evictions < 8)
    all.push_back(ctx.logical_data(shape_of<slice<size_t>>(left / 8 / sizeof(size_t)), all.size()));
  for (const auto& each : all) {
    ctx.parallel_for(each.shape(), each.read(), seen.reduce(reducer::sum<size_t>{}, no_init{}))
            ->*[] __device__(size_t i, auto x, size_t& seen) { seen += x(i); };
  }
  test::expect_error<out_of_memory>({"parallel_for ", "no room on device 0", "in use"},
                                    [&] { static_cast<void>(ctx.logical_data(shape_of<slice<char>>(total / 2), 0)); });
  EXPECT_EQ(ctx.wait(seen), all.size() * (all.size() - 1) / 2 * all[0].shape().size());
  ctx.finalize();
}
#endif

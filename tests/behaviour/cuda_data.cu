// Wrapping memory that CUDA allocated.
#include <optional>
#include <tuple>
#include <vector>

#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/cuda_steps.cuh"

using namespace sluice;
using namespace sluice::test;
using std::size_t;

SLUICE_SUITE(cuda_data);

namespace {

/// Stamps a strided view of device memory on the GPU and on the host; the gaps must stay as they were.
template <class Extents, class... Strides>
void expect_strided_device_memory_to_work(const options& chosen, size_t size, Extents extents, Strides... strides) {
  std::vector<int> expected = ramp(size);
  const cuda_array array = on_device(expected);
  constexpr size_t rank = std::tuple_size_v<Extents>;
  const context ctx(chosen);
  const auto x = ctx.logical_data(make_slice(array.get(), extents, strides...));
  stamp<rank>(ctx, x);
  ctx.task(x.rw())->*[](slice<int, rank> x) { stamp_directly<rank>(x); };
  stamp<rank>(ctx, x);
  ctx.task(x.rw())->*[](slice<int, rank> x) { stamp_directly<rank>(x); };
  ctx.finalize();
  for (int i = 0; i < 4; ++i) stamp_directly<rank>(make_slice(expected.data(), extents, strides...));
  EXPECT_EQ(contents(array, size), expected) << "rank " << rank;
}

}  // namespace

SLUICE_TEST(cuda_data, device_memory_is_used_in_place) {
  const cuda_array array = on_device(ramp(1000));
  const context ctx(chosen);
  const numbers x = ctx.logical_data(make_slice(array.get(), 1000));
  multiply_add(ctx, x, 2, 1);
  ctx.task(x.read())->*[&](cudaStream_t, slice<const int> x) { EXPECT_EQ(x.data_handle(), array.get()); };
  ctx.finalize();
  EXPECT_EQ(contents(array, 1000), ramp(1000, 2, 1));
  EXPECT_EQ(ctx.statistics().copies, 0U);
}

SLUICE_TEST(cuda_data, device_memory_gets_its_final_value_from_wherever_it_was_written) {
  for (const bool ends_on_host : {false, true}) {
    const cuda_array array = on_device(ramp(100'000));
    const context ctx(chosen);
    {
      const numbers x = ctx.logical_data(make_slice(array.get(), 100'000), data_place::device(0));
      multiply_add(ctx, x, 2, 0, exec_place::host());
      multiply_add(ctx, x, 1, 1, exec_place::device(ctx.device_count() - 1));
      if (ends_on_host) multiply_add(ctx, x, 1, 1, exec_place::host());
    }
    EXPECT_EQ(contents(array, 100'000), ramp(100'000, 2, ends_on_host ? 2 : 1));
  }
}

SLUICE_TEST(cuda_data, device_memory_may_be_strided) {
  expect_strided_device_memory_to_work(chosen, 300, std::tuple{100}, 3);
  expect_strided_device_memory_to_work(chosen, 400, std::tuple{33, 10}, 40);
  expect_strided_device_memory_to_work(chosen, 330, std::tuple{33, 10}, 10, 1);
  expect_strided_device_memory_to_work(chosen, 300, std::tuple{5, 4, 6}, 7, 50);
  expect_strided_device_memory_to_work(chosen, 1200, std::tuple{3, 4, 5, 6}, 2, 7, 30, 200);
}

SLUICE_TEST(cuda_data, pinned_and_managed_memory_are_written_back) {
  for (const auto allocate : {in_pinned_memory, in_managed_memory}) {
    for (const size_t size : {size_t{3}, size_t{3'000'000}}) {
      const cuda_array array = allocate(ramp(size));
      const context ctx(chosen);
      const numbers x = ctx.logical_data(make_slice(array.get(), size));
      multiply_add(ctx, x, 2, 0);
      multiply_add(ctx, x, 1, 1, exec_place::host());
      multiply_add(ctx, x, 3, 0);
      ctx.finalize();
      EXPECT_EQ(std::vector(array.get(), array.get() + size), ramp(size, 6, 3));
    }
  }
}

// Unlike a copy from pageable memory, this one reads the array only when its turn comes.
SLUICE_TEST(cuda_data, a_host_write_waits_for_an_upload_from_pinned_memory) {
  const cuda_array array = in_pinned_memory(ramp(3'000'000));
  const context ctx(chosen);
  const numbers x = ctx.logical_data(make_slice(array.get(), 3'000'000));
  const numbers snapshot = unwritten_numbers(ctx, 3'000'000);
  ctx.task(x.write())->*[](cudaStream_t stream, slice<int>) { enqueue_delay(stream); };
  const auto fill = [&](int value) {
    ctx.parallel_for(exec_place::host(), x.shape(), x.write())->*[value](size_t i, slice<int> x) { x(i) = value; };
  };
  fill(1);
  assign(ctx, snapshot, x);
  fill(2);
  EXPECT_EQ(sum_of(ctx, snapshot), 3'000'000);
  EXPECT_EQ(sum_of(ctx, x), 6'000'000);
}

SLUICE_TEST(cuda_data, device_memory_is_rejected_where_it_cannot_be_reached) {
  const cuda_array array = on_device(ramp(10));
  const slice<int> view = make_slice(array.get(), 10);
  expect_error<usage_error>({"logical_data at ", "data_place::host()", "GPU's memory"},
                            [&] { static_cast<void>(context(chosen).logical_data(view, data_place::host())); });
  expect_error<no_gpu_error>({"logical_data at ", "GPU's memory", "cpu back end"}, [&] {
    static_cast<void>(context({.backend = backend::cpu}).logical_data(view, data_place::device(0)));
  });
}

SLUICE_TEST(cuda_data, a_device_array_cannot_be_dropped_while_a_recorded_kernel_holds_its_address) {
  const cuda_array array = on_device(ramp(10));
  const context ctx(chosen);
  std::optional<numbers> x = ctx.logical_data(make_slice(array.get(), 10)).set_symbol("field");
  expect_error<usage_error>({"repeat_n at ", "\"field\"", "Keep a handle"}, [&] {
    ctx.repeat_n(2, [&] {
      multiply_add_on_stream(ctx, *x, 0, 0);
      x.reset();
    });
  });
  ctx.finalize();
  EXPECT_EQ(contents(array, 10), ramp(10));
}

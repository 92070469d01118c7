// More data than a device holds.
#include <vector>

#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/steps.hpp"

#ifdef __CUDACC__
#include "support/cuda_steps.cuh"
#endif

using namespace sluice;
using namespace sluice::test;
using std::size_t;

namespace eviction_test {

constexpr size_t kibibyte = 1024;
constexpr size_t mebibyte = kibibyte * kibibyte;

std::vector<numbers> make_tiles(const context& ctx, int count, size_t bytes) {
  std::vector<numbers> made;
  made.reserve(static_cast<size_t>(count));
  for (int k = 0; k < count; ++k) made.push_back(make_numbers(ctx, bytes / sizeof(int), k));
  return made;
}

void sweep(const context& ctx, const std::vector<numbers>& all) {
  for (const numbers& each : all) multiply_add(ctx, each, 2, 1);
}

void expect_sweeps(const context& ctx, const std::vector<numbers>& all, int sweeps) {
  for (size_t k = 0; k < all.size(); ++k) {
    const int value = ((static_cast<int>(k) + 1) << sweeps) - 1;
    ASSERT_EQ(ctx.wait(all[k]), std::vector(all[k].shape().size(), value)) << k;
  }
}

}  // namespace eviction_test

using namespace eviction_test;

SLUICE_SUITE_ON(eviction, configurations(has_device_memory));

SLUICE_TEST(eviction, what_can_never_fit_throws_with_both_sizes_and_what_can_finishes) {
  const context ctx(limited(chosen, mebibyte));
  const numbers kept = make_numbers(ctx, 100, 5);
  const numbers vast = unwritten_numbers(ctx, 2 * mebibyte / sizeof(int)).set_symbol("vast");
  const phrases both_sizes{"parallel_for at ", "\"vast\"", "2.0 MiB", "1.0 MiB", "SLUICE_MEMORY_LIMIT"};
  expect_error<out_of_memory>(both_sizes, [&] { assign(ctx, vast, kept); });
  expect_error<out_of_memory>(both_sizes, [&] { ctx.repeat_n(2, [&] { assign(ctx, vast, kept); }); });
  EXPECT_EQ(ctx.statistics().evictions, 0U);

  const std::vector<numbers> all = make_tiles(ctx, 64, 256 * kibibyte);
  for (int round = 0; round < 2; ++round) sweep(ctx, all);
  expect_sweeps(ctx, all, 2);
  EXPECT_EQ(sum_of(ctx, kept), 500);
  EXPECT_LE(ctx.statistics().peak_device_bytes, mebibyte);
}

SLUICE_TEST(eviction, a_task_may_use_every_byte_of_the_limit_whatever_was_there) {
  const context ctx(limited(chosen, 12'000));
  const std::vector<numbers> small = make_tiles(ctx, 30, 400);
  const numbers from = make_numbers(ctx, 1500, 3);
  const numbers to = unwritten_numbers(ctx, 1500);
  assign(ctx, to, from, 1);
  sweep(ctx, small);
  EXPECT_EQ(ctx.wait(to), std::vector(1500, 4));
  expect_sweeps(ctx, small, 1);
  EXPECT_EQ(ctx.statistics().peak_device_bytes, 12'000U);
}

SLUICE_TEST(eviction, large_tiles_go_through_pinned_memory_and_keep_their_values) {
  const context ctx(limited(chosen, 8 * mebibyte));
  const std::vector<numbers> all = make_tiles(ctx, 16, mebibyte);
  for (int round = 0; round < 3; ++round) sweep(ctx, all);
  expect_sweeps(ctx, all, 3);
}

SLUICE_TEST(eviction, a_copy_that_the_host_has_too_is_dropped_without_a_transfer) {
  std::vector<std::vector<int>> arrays(16, std::vector(1024, 2));
  const context ctx(limited(chosen, 17 * kibibyte));
  std::vector<numbers> all;
  all.reserve(arrays.size());
  for (std::vector<int>& each : arrays) all.push_back(ctx.logical_data(each));
  const number total = make_number(ctx, 0);
  const number one = unwritten_number(ctx);
  for (const numbers& each : all) {
    sum_into(ctx, one, each);
    accumulate(ctx, total, one);
  }
  EXPECT_EQ(ctx.wait(total), 16 * 2048);
  EXPECT_GE(ctx.statistics().evictions, 12U);
  EXPECT_EQ(ctx.statistics().bytes_to_host, sizeof(int));
}

// Evicting what has been unused longest would upload every tile in every sweep.
SLUICE_TEST(eviction, data_that_comes_round_soonest_stays) {
  for (const bool is_recorded : {false, true}) {
    const context ctx(limited(chosen, 32 * kibibyte));
    const std::vector<numbers> all = make_tiles(ctx, 64, kibibyte);
    sweep(ctx, all);
    const std::uint64_t before = ctx.statistics().bytes_to_device;
    if (is_recorded) ctx.repeat_n(10, [&] { sweep(ctx, all); });
    for (int round = 0; round < 10 && !is_recorded; ++round) sweep(ctx, all);
    const std::uint64_t while_recording = is_recorded ? 40 : 0;
    EXPECT_LE((ctx.statistics().bytes_to_device - before) / kibibyte, std::uint64_t{10} * 38 + while_recording);
    expect_sweeps(ctx, all, 11);
  }
}

SLUICE_TEST(eviction, the_tiles_of_one_matrix_stream_through_a_quarter_of_its_size) {
  std::vector<int> host = ramp(size_t{512} * 512);
  std::vector<int> expected = host;
  const context ctx(limited(chosen, 256 * kibibyte));
  const auto a = ctx.logical_data(make_slice(host.data(), 512, 512));
  const partition grid(a, tiles(128));
  for (int round = 0; round < 2; ++round) {
    for (size_t k = 0; k < grid.size(); ++k) {
      stamp<2>(ctx, grid(k));
      stamp_directly<2>(make_slice(&expected[k % 4 * 128 + k / 4 * 128 * 512], std::tuple{128, 128}, 512));
    }
  }
  expect_error<out_of_memory>({"1.0 MiB", "256.0 KiB", "Partition"}, [&] { stamp<2>(ctx, a); });
  ctx.finalize();
  EXPECT_EQ(host, expected);
}

SLUICE_TEST(eviction, a_part_leaves_the_copy_of_its_whole_if_that_is_in_the_way) {
  const context ctx(limited(chosen, 4 * kibibyte));
  const numbers x = make_numbers(ctx, 1000, 3);
  const numbers y = unwritten_numbers(ctx, 100);
  assign(ctx, y, x.part(box(100)), 1);
  EXPECT_EQ(sum_of(ctx, y), 400);
  EXPECT_EQ(sum_of(ctx, x), 3000);
}

SLUICE_TEST(eviction, a_recorded_graph_is_right_after_its_input_was_evicted) {
  const context ctx(limited(chosen, 16 * kibibyte));
  const numbers in = make_numbers(ctx, 1024, 1);
  const numbers out = unwritten_numbers(ctx, 1024);
  const graph step = ctx.record([&] {
    assign(ctx, out, in, 1);
#ifdef __CUDACC__
    multiply_add_on_stream(ctx, in, 3, 0);
#else
    multiply_add(ctx, in, 3, 0);
#endif
  });
  for (const int expected : {2, 4, 10, 28}) {
    step.launch();
    const std::uint64_t before = ctx.statistics().evictions;
    const std::vector<numbers> others = make_tiles(ctx, 4, 4 * kibibyte);
    ctx.parallel_for(box(1), others[0].rw(), others[1].rw(), others[2].rw(), others[3].rw())
            ->*[] __device__(size_t, auto a, auto b, auto c, auto d) { a(0) = b(0) = c(0) = d(0) = -1; };
    EXPECT_GE(ctx.statistics().evictions - before, 2U);
    EXPECT_EQ(ctx.wait(out), std::vector(1024, expected));
  }
}

SLUICE_TEST(eviction, a_loop_over_more_than_fits_runs_from_the_host_and_says_why) {
  const context ctx(limited(chosen, 16 * kibibyte));
  const std::vector<numbers> all = make_tiles(ctx, 16, 4 * kibibyte);
  ctx.repeat_n(2, [&] { sweep(ctx, all); });
  if (has_graphs(chosen)) expect_phrases(ctx.statistics().host_loop_reasons.at(0), {"does not fit"});
#ifdef __CUDACC__
  const graph captured = ctx.record([&] {
    for (const numbers& each : all) multiply_add_on_stream(ctx, each, 2, 1);
  });
#else
  const graph captured = ctx.record([&] { sweep(ctx, all); });
#endif
  for (int launch = 0; launch < 3; ++launch) captured.launch();
  expect_sweeps(ctx, all, 5);
  EXPECT_LE(ctx.statistics().peak_device_bytes, 16 * kibibyte);
}

#ifdef __CUDACC__
SLUICE_TEST(eviction, data_may_be_evicted_between_two_stream_tasks_of_one_body) {
  const context ctx(limited(chosen, 8 * kibibyte));
  const std::vector<numbers> all = make_tiles(ctx, 5, 4 * kibibyte);
  ctx.repeat_n(2, [&] {
    for (int round = 0; round < 2; ++round) {
      for (const numbers& each : all) multiply_add_on_stream(ctx, each, 2, 1);
    }
  });
  expect_sweeps(ctx, all, 4);
}

SLUICE_TEST(eviction, arrays_are_pinned_only_while_they_are_wrapped_and_their_neighbours_stay_usable) {
  constexpr size_t size = 100'001;
  std::vector<int> host(9 * size, 1);
  const auto is_pinned = [](const int* address) {
    cudaPointerAttributes attributes{};
    SLUICE_EXPECT_CUDA(cudaPointerGetAttributes(&attributes, address));
    return attributes.type == cudaMemoryTypeHost;
  };
  const context ctx(limited(chosen, mebibyte));
  std::vector<numbers> all;
  all.reserve(8);
  for (size_t k = 0; k < 8; ++k) all.push_back(ctx.logical_data(make_slice(&host[k * size], size)));
  for (int round = 0; round < 3; ++round) sweep(ctx, all);
  EXPECT_TRUE(is_pinned(host.data()));
  EXPECT_TRUE(is_pinned(&host[7 * size]));
  const cuda_array own = on_device(std::vector(size, 15));
  SLUICE_EXPECT_CUDA(cudaMemcpy(&host[8 * size], own.get(), size * sizeof(int), cudaMemcpyDefault));
  all.erase(all.begin() + 3);
  EXPECT_FALSE(is_pinned(&host[3 * size + size / 2]));
  for (const numbers& each : all) multiply_add(ctx, each, 1, 0);
  ctx.finalize();
  EXPECT_FALSE(is_pinned(host.data()));
  EXPECT_EQ(host, std::vector(9 * size, 15));
}
#endif

SLUICE_TEST(eviction, frozen_data_stays_where_it_is) {
  const context ctx(limited(chosen, 8 * kibibyte));
  const numbers x = make_numbers(ctx, 1024, 7);
  auto frozen = ctx.freeze(x);
  const int* const address = frozen.wait().data_handle();
  const std::vector<numbers> all = make_tiles(ctx, 8, 4 * kibibyte);
  expect_error<out_of_memory>({"no room", "Frozen"}, [&] { assign(ctx, all[0], all[1]); });
  EXPECT_EQ(frozen.wait().data_handle(), address);
  frozen.unfreeze();
  assign(ctx, all[0], all[1]);
  EXPECT_EQ(ctx.wait(all[0]), std::vector(1024, 1));
  EXPECT_EQ(ctx.wait(x), std::vector(1024, 7));
}

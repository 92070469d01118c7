// The kinds of task that every back end runs, and the calls that wait for them.
#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/steps.hpp"

using namespace sluice;
using namespace sluice::test;
using std::size_t;

SLUICE_SUITE(tasks);

namespace {

/// Counts the visits to each index; a last element counts those outside the box.
struct count_visit {
  size_t begin[4] = {};
  size_t extent[4] = {1, 1, 1, 1};

  SLUICE_HOST_DEVICE void operator()(size_t i, slice<int> visits) const { (*this)(i, 0, 0, 0, visits); }
  SLUICE_HOST_DEVICE void operator()(size_t i, size_t j, slice<int> visits) const { (*this)(i, j, 0, 0, visits); }
  SLUICE_HOST_DEVICE void operator()(size_t i, size_t j, size_t k, slice<int> visits) const {
    (*this)(i, j, k, 0, visits);
  }
  SLUICE_HOST_DEVICE void operator()(size_t i, size_t j, size_t k, size_t l, slice<int> visits) const {
    const size_t index[4] = {i - begin[0], j - begin[1], k - begin[2], l - begin[3]};
    const bool inside = index[0] < extent[0] && index[1] < extent[1] && index[2] < extent[2] && index[3] < extent[3];
    const size_t position = index[0] + extent[0] * (index[1] + extent[1] * (index[2] + extent[2] * index[3]));
    atomic_add(&visits(inside ? position : visits.size() - 1), 1);
  }
};

template <size_t Rank>
void expect_each_index_once(const context& ctx, const box<Rank>& space) {
  count_visit counter;
  std::string name;
  for (size_t d = 0; d < Rank; ++d) {
    counter.begin[d] = static_cast<size_t>(space.get_begin(d));
    counter.extent[d] = space.extent(d);
    name += " " + std::to_string(space.extent(d));
  }
  const numbers visits = make_numbers(ctx, space.size() + 1, 0);
  ctx.parallel_for(space, visits.rw())->*counter;
  const std::vector<int> counts = ctx.wait(visits);
  EXPECT_EQ(static_cast<size_t>(std::count(counts.begin(), counts.end() - 1, 1)), space.size()) << "extents" << name;
  EXPECT_EQ(counts.back(), 0) << "extents" << name;
}

}  // namespace

SLUICE_TEST(tasks, parallel_for_visits_each_index_of_one_dimension_once) {
  const context ctx(chosen);
  for (const int size : {0, 1, 31, 32, 33, 255, 257, 1025, 262'144, 262'145, 1'000'003}) {
    expect_each_index_once(ctx, box(size));
  }
}

SLUICE_TEST(tasks, parallel_for_visits_each_index_of_several_dimensions_once) {
  const context ctx(chosen);
  for (const box<2>& space : {box(1, 1), box(0, 9), box(9, 0), box(7, 5), box(129, 3), box(1, 300'007), box(300'007, 1),
                              box(3, 100'003), box(517, 1'031)}) {
    expect_each_index_once(ctx, space);
  }
  for (const box<3>& space : {box(1, 1, 1), box(3, 0, 3), box(3, 5, 7), box(1, 1, 70'001), box(1, 70'001, 1),
                              box(70'001, 2, 3), box(67, 71, 73)}) {
    expect_each_index_once(ctx, space);
  }
  for (const box<4>& space : {box(1, 1, 1, 1), box(2, 2, 0, 2), box(2, 2, 2, 0), box(2, 3, 5, 7), box(1, 1, 1, 70'001),
                              box(1, 1, 70'001, 5), box(19, 23, 29, 31)}) {
    expect_each_index_once(ctx, space);
  }
}

SLUICE_TEST(tasks, parallel_for_covers_more_rows_than_a_grid_has) {
  const context ctx(chosen);
  expect_each_index_once(ctx, box(65, 530'003));
  expect_each_index_once(ctx, box(65, 140'009, 1));
  expect_each_index_once(ctx, box(1, 1, 17'000'023));
}

SLUICE_TEST(tasks, parallel_for_keeps_to_the_bounds_of_a_box) {
  const context ctx(chosen);
  expect_each_index_once(ctx, box({5, 300'012}));
  expect_each_index_once(ctx, box({-4, 3}));
  expect_each_index_once(ctx, box({9, 2}));
  expect_each_index_once(ctx, box<2>({3, 700}, {-2, 600}));
  // Their threads are shifted to align with memory: within one tile, into a further one, and in a large kernel.
  expect_each_index_once(ctx, box<2>({1, 63}, {1, 9}));
  expect_each_index_once(ctx, box<2>({-1, 1023}, {0, 3}));
  expect_each_index_once(ctx, box<3>({31, 1055}, {1, 4}, {2, 47}));
  expect_each_index_once(ctx, box<3>({1, 4}, {2, 9}, {3, 5}));
  expect_each_index_once(ctx, box<4>({1, 4}, {2, 9}, {3, 6}, {7, 12}));
}

SLUICE_TEST(tasks, inner_leaves_out_a_border) {
  const context ctx(chosen);
  const auto grid = ctx.logical_data(shape_of<slice<int, 2>>(4, 3), 0);
  const auto add_one = [] __device__(size_t i, size_t j, slice<int, 2> grid) { ++grid(i, j); };
  ctx.parallel_for(inner<1>(grid.shape()), grid.rw())->*add_one;
  ctx.parallel_for(inner<2>(grid.shape()), grid.rw())->*add_one;
  EXPECT_EQ(ctx.wait(grid), (std::vector{0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0}));
}

SLUICE_TEST(tasks, data_follows_tasks_from_place_to_place) {
  std::vector<int> host = ramp(5000);
  const context ctx(chosen);
  const numbers x = ctx.logical_data(host);
  multiply_add(ctx, x, 2, 1, exec_place::device(0));
  multiply_add(ctx, x, 3, 0, exec_place::device(ctx.device_count() - 1));
  multiply_add(ctx, x, 1, 4, exec_place::host());
  multiply_add(ctx, x, 5, 0, exec_place::current_device());
  ctx.parallel_for(exec_place::host(), x.shape(), x.rw(data_place::host()))->*[](size_t i, slice<int> x) { ++x(i); };
  ctx.finalize();
  EXPECT_EQ(host, ramp(5000, 30, 36));
}

SLUICE_TEST(tasks, a_cpu_body_works_between_device_tasks) {
  const context ctx(chosen);
  std::vector<int> host = ramp(1000);
  const numbers x = ctx.logical_data(host);
  multiply_add(ctx, x, -1, 999);
  ctx.task(x.rw())->*[](auto x) { std::sort(x.data_handle(), x.data_handle() + x.size()); };
  multiply_add(ctx, x, 2, 0);
  EXPECT_EQ(ctx.wait(x), ramp(1000, 2));
}

SLUICE_TEST(tasks, a_cpu_body_may_be_mutable_and_move_only) {
  const context ctx(chosen);
  const number x = unwritten_number(ctx);
  ctx.task(x.write())->*[owned = std::make_unique<int>(41)](scalar_view<int> x) mutable {
    const std::unique_ptr<int> taken = std::move(owned);
    *x = *taken + 1;
  };
  EXPECT_EQ(ctx.wait(x), 42);
}

SLUICE_TEST(tasks, a_write_waits_for_earlier_readers) {
  const context ctx(chosen);
  const numbers x = make_numbers(ctx, 20'000, 0);
  std::vector<numbers> snapshots;
  for (int i = 0; i < 30; ++i) {
    snapshots.push_back(unwritten_numbers(ctx, 20'000));
    assign(ctx, snapshots.back(), x, 0, i % 3 == 0 ? exec_place::host() : exec_place());
    multiply_add(ctx, x, 1, 1, i % 4 == 0 ? exec_place::host() : exec_place());
  }
  for (size_t i = 0; i < 30; ++i) EXPECT_EQ(ctx.wait(snapshots[i]), std::vector(20'000, static_cast<int>(i)));
}

SLUICE_TEST(tasks, a_dependency_holds_across_thousands_of_other_tasks) {
  const context ctx(chosen);
  const numbers early = make_numbers(ctx, 100'000, 3);
  const number busy = make_number(ctx, 0);
  for (int i = 0; i < 12'000; ++i) increment(ctx, busy);
  EXPECT_EQ(sum_of(ctx, early), 300'000);
  EXPECT_EQ(ctx.wait(busy), 12'000);
}

SLUICE_TEST(tasks, one_datum_may_be_named_twice) {
  std::vector<int> host = ramp(1000);
  const context ctx(chosen);
  const numbers x = ctx.logical_data(host);
  assign(ctx, x, x, 5);
  ctx.task(x.read(), x.write())->*[](slice<const int> from, slice<int> to) {
    for (size_t i = 0; i < to.size(); ++i) to(i) = 2 * from(i);
  };
  ctx.parallel_for(x.shape(), x.rw(), x.rw())->*[] __device__(size_t i, auto a, auto b) { a(i) += b(i); };
  ctx.finalize();
  EXPECT_EQ(host, ramp(1000, 4, 20));
}

SLUICE_TEST(tasks, host_launches_keep_program_order_without_sharing_data) {
  std::vector<int> seen;
  const context ctx(chosen);
  for (int i = 0; i < 60; ++i) {
    if (i % 3 == 0) {
      ctx.host_launch()->*[&seen, i] { seen.push_back(i); };
    } else {
      const numbers x = make_numbers(ctx, i % 3 == 1 ? 200'000 : 1, i);
      ctx.host_launch(x.read())->*[&seen](slice<const int> x) { seen.push_back(x(0)); };
    }
  }
  ctx.finalize();
  EXPECT_EQ(seen, ramp(60));
}

SLUICE_TEST(tasks, added_dependencies_are_tracked_and_reached_by_get) {
  const context ctx(chosen);
  const number total = unwritten_number(ctx);
  const numbers last = make_numbers(ctx, 2, 0);
  auto gather = ctx.task(total.write());
  for (int i = 1; i <= 30; ++i) gather.add_deps(make_numbers(ctx, 10, i).read());
  gather.add_deps(last.rw());
  gather->*[&gather](scalar_view<int> total) {
    *total = 0;
    for (size_t i = 1; i <= 30; ++i) *total += gather.get<slice<const int>>(i)(9);
    gather.get<slice<int>>(31)(1) = 8;
  };
  EXPECT_EQ(ctx.wait(total), 465);
  EXPECT_EQ(sum_of(ctx, last), 8);
}

SLUICE_TEST(tasks, fence_finishes_cpu_work) {
  std::atomic<int> seen = 0;
  const context ctx(chosen);
  const number x = make_number(ctx, 5);
  ctx.task(x.read())->*[&seen](scalar_view<const int> x) { seen = *x; };
  EXPECT_EQ(ctx.fence() != nullptr, is_gpu(chosen));
  EXPECT_EQ(seen, 5);
  increment(ctx, x);
  EXPECT_EQ(ctx.wait(x), 6);
}

SLUICE_TEST(tasks, finalize_runs_tasks_that_nobody_waits_for_and_may_be_repeated) {
  std::atomic<int> runs = 0;
  const context ctx(chosen);
  for (int i = 0; i < 20; ++i) ctx.task()->*[&runs] { ++runs; };
  ctx.finalize();
  EXPECT_EQ(runs, 20);
  ctx.finalize();
  EXPECT_EQ(ctx.statistics().tasks, 20U);
  EXPECT_EQ(ctx.statistics().launches, 20U);
}

SLUICE_TEST(tasks, a_symbol_is_shared_by_all_handles) {
  const context ctx(chosen);
  numbers x = unwritten_numbers(ctx, 1);
  const numbers copy = x;
  EXPECT_EQ(copy.get_symbol(), "");
  x.set_symbol("pressure");
  EXPECT_EQ(copy.get_symbol(), "pressure");
}

SLUICE_TEST(tasks, atomics_lose_no_update) {
  constexpr int count = 50'000;
  std::array<int, 5> integers{0, count, -count, 0, -1};
  std::array<double, 3> reals{0, 0, -1e9};
  const context ctx(chosen);
  const numbers n = ctx.logical_data(integers);
  const auto r = ctx.logical_data(reals);
  const auto handed_out = ctx.logical_data(shape_of<scalar_view<long>>());
  const number winners = unwritten_number(ctx);
  ctx.parallel_for(box(count), n.rw(), r.rw(), handed_out.reduce(reducer::sum<long>{}),
                   winners.reduce(reducer::sum<int>{}))
          ->*[] __device__(size_t index, slice<int> n, slice<double> r, long& handed_out, int& winners) {
                const int i = static_cast<int>(index);
                handed_out += atomic_add(&n(0), 1);
                atomic_min(&n(1), -i);
                atomic_max(&n(2), i - 7);
                if (i % 100 == 0) handed_out += atomic_exchange(&n(3), 2);
                if (atomic_compare_exchange(&n(4), -1, i) == -1) ++winners;
                atomic_add(&r(0), 0.5);
                atomic_min(&r(1), -0.5 * i);
                atomic_max(&r(2), -1.0 - i);
              };
  EXPECT_EQ(ctx.wait(handed_out), long{count} * (count - 1) / 2 + 2L * (count / 100 - 1));
  EXPECT_EQ(ctx.wait(winners), 1);
  ctx.finalize();
  EXPECT_EQ((std::array{integers[0], integers[1], integers[2], integers[3]}),
            (std::array{count, 1 - count, count - 8, 2}));
  EXPECT_EQ(reals, (std::array{0.5 * count, -0.5 * (count - 1), -1.0}));
}

SLUICE_TEST(tasks, swap_exchanges_contents_in_program_order) {
  std::vector<int> packed{1, 2, 3, 4};
  std::vector<int> padded{5, 6, -1, 7, 8};
  const context ctx(chosen);
  const auto a = ctx.logical_data(make_slice(packed.data(), 2, 2));
  const auto b = ctx.logical_data(make_slice(padded.data(), std::tuple{2, 2}, 3));
  ctx.swap(a, b);
  ctx.swap(a, a);
  const number x = make_number(ctx, 10);
  const number y = make_number(ctx, 20);
  increment(ctx, x);
  ctx.swap(x, y);
  multiply_add(ctx, x, 2, 0);
  EXPECT_EQ(ctx.wait(x), 40);
  EXPECT_EQ(ctx.wait(y), 11);
  ctx.finalize();
  EXPECT_EQ(packed, (std::vector{5, 6, 7, 8}));
  EXPECT_EQ(padded, (std::vector{1, 2, -1, 3, 4}));
}

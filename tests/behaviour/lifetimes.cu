// When a user's array is handed back, and dropping handles and contexts at awkward moments.
#include <memory>
#include <optional>
#include <vector>

#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/steps.hpp"

using namespace sluice;
using namespace sluice::test;
using std::size_t;

SLUICE_SUITE(lifetimes);

SLUICE_TEST(lifetimes, the_last_handle_hands_the_array_back) {
  std::vector<int> host = ramp(100'000);
  const context ctx(chosen);
  numbers x = ctx.logical_data(host);
  numbers copy = x;
  multiply_add(ctx, x, 2, 0);
  x = {};
  multiply_add(ctx, copy, 1, 1);
  copy = {};
  EXPECT_EQ(host, ramp(100'000, 2, 1));
  host = ramp(100'000, -1);
  ctx.finalize();
  EXPECT_EQ(host, ramp(100'000, -1));
}

SLUICE_TEST(lifetimes, an_array_may_change_once_its_handle_is_gone_though_readers_were_pending) {
  std::vector<int> host = ramp(1'000'000);
  const context ctx(chosen);
  const numbers on_device = unwritten_numbers(ctx, host.size());
  const numbers on_host = unwritten_numbers(ctx, host.size());
  {
    const numbers x = ctx.logical_data(host);
    assign(ctx, on_device, x);
    assign(ctx, on_host, x, 0, exec_place::host());
  }
  host.assign(host.size(), -1);
  EXPECT_EQ(ctx.wait(on_device), ramp(1'000'000));
  EXPECT_EQ(ctx.wait(on_host), ramp(1'000'000));
}

SLUICE_TEST(lifetimes, a_handle_that_outlives_finalize_leaves_the_array_alone) {
  std::vector<int> host(100, 1);
  const context ctx(chosen);
  numbers x = ctx.logical_data(host);
  multiply_add(ctx, x, 2, 0);
  ctx.finalize();
  host.assign(100, 7);
  x = {};
  EXPECT_EQ(host, std::vector(100, 7));
}

SLUICE_TEST(lifetimes, the_last_copy_of_a_context_finalizes_it_though_handles_remain) {
  std::vector<int> host = ramp(1000);
  numbers x;
  {
    const context ctx(chosen);
    {
      const context copy = ctx;  // NOLINT(performance-unnecessary-copy-initialization): the subject of the test
      x = copy.logical_data(host);
      multiply_add(copy, x, 2, 0);
    }
    multiply_add(ctx, x, 1, 1);
  }
  EXPECT_EQ(host, ramp(1000, 2, 1));
}

SLUICE_TEST(lifetimes, data_dropped_with_work_in_flight_still_feeds_it) {
  const context ctx(chosen);
  numbers x = make_numbers(ctx, 50'000, 0);
  for (int i = 0; i < 60; ++i) {
    const numbers next = unwritten_numbers(ctx, 50'000);
    assign(ctx, next, x, 1, i % 7 == 0 ? exec_place::host() : exec_place());
    x = next;
    make_numbers(ctx, 50'000, -1000);
  }
  EXPECT_EQ(ctx.wait(x), std::vector(50'000, 60));
}

SLUICE_TEST(lifetimes, a_recording_goes_on_with_a_copy_of_an_array_dropped_in_its_body) {
  for (const exec_place where : {exec_place(), exec_place(exec_place::host())}) {
    std::vector<int> host = ramp(100);
    const context ctx(chosen);
    const numbers y = unwritten_numbers(ctx, 100);
    std::optional<numbers> x = ctx.logical_data(host);
    multiply_add(ctx, *x, 2, 0);
    ctx.repeat_n(3, [&] {
      multiply_add(ctx, *x, 1, 1, where);
      assign(ctx, y, *x, 0, where);
      x.reset();
      EXPECT_EQ(host, ramp(100, 2));
      host.assign(100, -1);
    });
    EXPECT_EQ(ctx.wait(y), ramp(100, 2, 3));
    ctx.finalize();
    EXPECT_EQ(host, std::vector(100, -1));
  }
}

SLUICE_TEST(lifetimes, a_cpu_task_may_drop_the_last_handle_to_its_own_data) {
  std::vector<int> host(100, 1);
  const context ctx(chosen);
  auto x = std::make_unique<numbers>(ctx.logical_data(host));
  multiply_add(ctx, *x, 2, 0);
  const auto task = ctx.task(x->rw());
  task->*[held = std::move(x)](slice<int> x) mutable {
    held.reset();
    x(99) = 5;
  };
  ctx.finalize();
  EXPECT_EQ(host[0], 2);
  EXPECT_EQ(host[99], 5);
}

SLUICE_TEST(lifetimes, a_cpu_task_may_hold_the_last_handle_to_other_data) {
  std::vector<int> host(100, 1);
  const context ctx(chosen);
  const token done = ctx.token();
  auto x = std::make_unique<numbers>(ctx.logical_data(host));
  multiply_add(ctx, *x, 2, 0);
  ctx.task(done.write())->*[held = std::move(x)] {};
  ctx.wait(done);
  EXPECT_EQ(host, std::vector(100, 2));
}

SLUICE_TEST(lifetimes, a_cpu_task_may_hold_the_last_copy_of_its_context) {
  std::vector<int> host(100, 1);
  latch others_gone;
  latch task_ran;
  numbers x;
  {
    const context ctx(chosen);
    x = ctx.logical_data(host);
    multiply_add(ctx, x, 2, 0);
    if (chosen.backend == backend::serial) others_gone.count_down();
    ctx.task(x.rw())->*[&, held = std::make_unique<context>(ctx)](slice<int> x) mutable {
      x(0) = others_gone.wait() ? 5 : -1;
      held.reset();
      task_ran.count_down();
    };
  }
  others_gone.count_down();
  EXPECT_TRUE(task_ran.wait());
  x = {};
  EXPECT_EQ(host[0], 5);
  EXPECT_EQ(host[99], 2);
}

SLUICE_TEST(lifetimes, a_recorded_cpu_task_runs_on_each_pass_and_then_releases_its_captures) {
  const auto runs = std::make_shared<int>(0);
  const context ctx(chosen);
  ctx.repeat_n(3, [&] { ctx.task()->*[runs] { ++*runs; }; });
  ctx.repeat_n(0, [&] { ctx.task()->*[runs] { ++*runs; }; });
  ctx.fence();
  EXPECT_EQ(*runs, 3);
  EXPECT_EQ(runs.use_count(), 1);
}

SLUICE_TEST(lifetimes, a_task_may_use_a_context_of_its_own) {
  const context ctx(chosen);
  const number x = make_number(ctx, 4);
  ctx.task(x.rw())->*[&chosen](scalar_view<int> x) {
    const context own(chosen);
    *x = sum_of(own, make_numbers(own, 100'000, *x));
  };
  EXPECT_EQ(ctx.wait(x), 400'000);
}

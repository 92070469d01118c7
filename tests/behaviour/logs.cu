// Watching a loop: logs, and host tasks in branches that are seldom taken.
#include <array>
#include <stdexcept>
#include <vector>

#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/steps.hpp"

using namespace sluice;
using namespace sluice::test;
using std::size_t;

SLUICE_SUITE(logs);

SLUICE_TEST(logs, deliver_every_pass_in_order_while_the_loop_stays_on_the_device) {
  // On a GPU that is more than the ring holds.
  const int passes = has_graphs(chosen) ? 50'000 : 500;
  const context ctx(chosen);
  const number x = make_number(ctx, 0);
  std::vector<int> seen;
  ctx.host_launch()->*[&] { seen.push_back(0); };
  ctx.while_loop(is_below(ctx, x, passes), [&] {
    increment(ctx, x);
    ctx.log(x)->*[&](int value) { seen.push_back(value); };
  });
  ctx.host_launch()->*[&] { seen.push_back(passes + 1); };
  ctx.fence();
  EXPECT_EQ(seen, ramp(static_cast<size_t>(passes) + 2));
  EXPECT_EQ(ctx.statistics().device_loops, has_graphs(chosen) ? 1U : 0U);
  EXPECT_TRUE(!has_graphs(chosen) || ctx.statistics().copies == 0);
}

SLUICE_TEST(logs, take_scalars_of_any_size) {
  using triple = std::array<double, 3>;
  const context ctx(chosen);
  const auto letter = ctx.logical_data(shape_of<scalar_view<char>>(), 'q');
  const auto point = ctx.logical_data(shape_of<scalar_view<triple>>(), triple{1, 2.5, 3});
  const number x = make_number(ctx, 0);
  std::vector<double> seen;
  ctx.repeat_n(2, [&](const pass_number& pass) {
    increment(ctx, x);
    ctx.log(letter, point.read(), pass)->*[&](char c, const triple& p, size_t n) {
      seen.push_back(c + p[1] + static_cast<double>(n));
    };
    ctx.if_then(is_below(ctx, x, 2), [&] { ctx.log(x)->*[&](int value) { seen.push_back(-value); }; });
  });
  ctx.fence();
  EXPECT_EQ(seen, (std::vector{'q' + 2.5, -1.0, 'q' + 3.5}));
}

SLUICE_TEST(logs, a_callback_that_throws_ends_even_an_endless_loop) {
  const context ctx(chosen);
  const number x = make_number(ctx, 0);
  int calls = 0;
  ctx.while_loop(make_number(ctx, 1), [&] {
    increment(ctx, x);
    ctx.log(x).set_symbol("progress")->*[&](int value) {
      ++calls;
      if (value == 4) throw std::runtime_error("seen enough");
    };
  });
  expect_error<task_error>({"log \"progress\" at ", "seen enough"}, [&] { ctx.wait(x); });
  EXPECT_EQ(calls, 4);
  ctx.set(x, 0);
  ctx.repeat_n(100, [&] { increment(ctx, x), ctx.log(x)->*[&](int value) { calls = value; }; });
  EXPECT_EQ(calls, 100);
}

SLUICE_TEST(logs, a_checkpoint_costs_a_round_trip_only_when_it_is_taken) {
  for (const bool is_counted : {true, false}) {
    const context ctx(chosen);
    const number step = make_number(ctx, 0);
    const numbers x = make_numbers(ctx, 100, 0);
    std::vector<int> saved;
    const auto is_due = ctx.condition(step.read())->*[] __device__(auto step) { return *step % 100 == 0; };
    const auto pass = [&] {
      increment(ctx, step);
      ctx.if_then(is_due, [&] {
        ctx.host_launch(x.rw())->*[&](auto x) {
          saved.push_back(x(5));
          x(5) = 0;
        };
      });
      multiply_add(ctx, x, 1, 1);
    };
    is_counted ? ctx.repeat_n(350, pass) : ctx.while_loop(is_below(ctx, step, 350), pass);
    EXPECT_EQ(ctx.wait(x)[5], 51);
    EXPECT_EQ(ctx.wait(step), 350);
    EXPECT_EQ(saved, (std::vector{99, 100, 100}));
    EXPECT_TRUE(!has_graphs(chosen) || ctx.statistics().copies < 30) << ctx.statistics().copies;
    EXPECT_EQ(ctx.statistics().device_loops, has_graphs(chosen) ? 4U : 0U);
  }
}

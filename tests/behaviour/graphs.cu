// ctx.record and graph_capture.
#include <algorithm>
#include <atomic>
#include <memory>
#include <optional>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/steps.hpp"

using namespace sluice;
using namespace sluice::test;
using std::size_t;

static_assert(std::is_nothrow_move_assignable_v<graph> && !std::is_copy_constructible_v<graph>);

SLUICE_SUITE(graphs);

SLUICE_TEST(graphs, run_only_when_launched_and_in_order_with_other_tasks) {
  const context ctx(chosen);
  const number x = make_number(ctx, 0);
  const graph one = ctx.record([&] { multiply_add(ctx, x, 10, 1); });
  const graph two = ctx.record([&] { multiply_add(ctx, x, 10, 2); });
  EXPECT_EQ(ctx.wait(x), 0);
  two.launch();
  multiply_add(ctx, x, 10, 3, exec_place::host());
  one.launch();
  const graph both = ctx.record([&] { ctx.repeat_n(2, [&] { one.launch(), two.launch(); }); });
  both.launch();
  EXPECT_EQ(ctx.wait(x), 2311212);
}

SLUICE_TEST(graphs, take_new_parameters_without_a_rebuild_or_a_round_trip) {
  const context ctx(chosen);
  const number flag = unwritten_number(ctx);
  const number x = make_number(ctx, 0);
  const graph step = ctx.record(
      [&] { ctx.if_else(flag, [&] { multiply_add(ctx, x, 10, 1); }, [&] { multiply_add(ctx, x, 10, 2); }); });
  const auto launch_with = [&](int value) { ctx.set(flag, value), step.launch(), ctx.fence(); };
  launch_with(0);
  launch_with(0);
  const statistics before = ctx.statistics();
  launch_with(1);
  launch_with(0);
  EXPECT_EQ(ctx.statistics().graph_builds, before.graph_builds);
  EXPECT_TRUE(!has_graphs(chosen) || ctx.statistics().copies == 0);
  EXPECT_EQ(ctx.wait(x), 2212);
}

SLUICE_TEST(graphs, nested_loops_start_afresh_in_every_launch) {
  const context ctx(chosen);
  const number x = unwritten_number(ctx);
  const graph twelve = ctx.record([&] {
    ctx.repeat_n(3, [&] {
      const number inner = make_number(ctx, 0);
      ctx.while_loop(is_below(ctx, inner, 4), [&] { increment(ctx, inner), increment(ctx, x); });
    });
  });
  for (const int start : {0, 100, 7}) {
    ctx.set(x, start);
    twelve.launch();
    EXPECT_EQ(ctx.wait(x), start + 12);
  }
}

SLUICE_TEST(graphs, two_independent_sums_are_exact_in_every_replay) {
  const context ctx(chosen);
  const numbers a = make_numbers(ctx, 100'000, 1);
  const numbers b = make_numbers(ctx, 100'000, 2);
  const number first = unwritten_number(ctx);
  const number second = unwritten_number(ctx);
  const number right = make_number(ctx, 0);
  const graph sums = ctx.record([&] {
    sum_into(ctx, first, a);
    sum_into(ctx, second, b);
    ctx.parallel_for(box(1), first.read(), second.read(), right.rw())
            ->*[] __device__(size_t, auto a, auto b, auto right) { *right += *a == 100'000 && *b == 200'000 ? 1 : 0; };
  });
  const int replays = is_gpu(chosen) ? 1000 : 10;
  for (int i = 0; i < replays; ++i) sums.launch();
  EXPECT_EQ(ctx.wait(right), replays);
}

SLUICE_TEST(graphs, may_be_dropped_with_cpu_work_in_flight) {
  const context ctx(chosen);
  auto captured = std::make_shared<int>(0);
  const std::weak_ptr<int> alive = captured;
  std::vector<int> counts;
  latch dropped(chosen.backend == backend::serial ? 0 : 1);
  graph counting = ctx.record([&] {
    ctx.task()->*[&, count = std::move(captured)] {
      EXPECT_TRUE(dropped.wait());
      counts.push_back(++*count);
    };
  });
  for (int i = 0; i < 3; ++i) counting.launch();
  counting.reset();
  dropped.count_down();
  ctx.fence();
  EXPECT_EQ(counts, (std::vector{1, 2, 3}));
  EXPECT_TRUE(alive.expired());
}

SLUICE_TEST(graphs, may_be_dropped_while_another_is_recorded_or_inside_a_task) {
  const context ctx(chosen);
  const number x = make_number(ctx, 0);
  graph first = ctx.record([&] { accumulate(ctx, x, make_number(ctx, 5)); });
  graph third = ctx.record([&] { increment(ctx, x); });
  const graph second = ctx.record([&] {
    first.launch();
    first.reset();
  });
  third.launch();
  ctx.host_launch()->*[&] { third.reset(); };
  second.launch();
  EXPECT_EQ(ctx.wait(x), 6);
  ctx.finalize();
}

SLUICE_TEST(graphs, go_on_with_a_copy_when_the_users_array_is_given_back) {
  std::vector<int> host = ramp(100);
  const context ctx(chosen);
  const number total = unwritten_number(ctx);
  numbers x = ctx.logical_data(host);
  const graph step = ctx.record([&] { multiply_add(ctx, x, 1, 1), sum_into(ctx, total, x); });
  step.launch();
  x = {};
  EXPECT_EQ(host, ramp(100, 1, 1));
  std::ranges::fill(host, -1);
  step.launch();
  EXPECT_EQ(ctx.wait(total), 4950 + 200);
  ctx.finalize();
  EXPECT_EQ(host, ramp(100, 0, -1));
}

SLUICE_TEST(graphs, are_checked_when_they_are_launched) {
  const context ctx(chosen);
  number x = unwritten_number(ctx).set_symbol("x");
  graph step = ctx.record([&] { increment(ctx, x); });
  expect_error<usage_error>({"launch at ", "record at ", "\"x\"", "never been written"}, [&] { step.launch(); });
  ctx.set(x, 1);
  step.launch();
  x.set_read_only();
  expect_error<usage_error>({"\"x\"", "read-only"}, [&] { step.launch(); });
  EXPECT_EQ(ctx.wait(x), 2);
  ctx.finalize();
  expect_error<usage_error>({"launch at ", "finalized"}, [&] { step.launch(); });

  EXPECT_TRUE(step.valid());
  step.reset();
  EXPECT_FALSE(step.valid());
  expect_error<usage_error>({"launch at ", "the graph is empty"}, [&] { step.launch(); });
  expect_error<usage_error>({"the graph is empty"}, [] { static_cast<void>(graph().to_dot()); });
}

SLUICE_TEST(graphs, know_their_device_and_draw_themselves) {
  const context ctx(chosen);
  const number x = make_number(ctx, 0).set_symbol("x");
  const int last = ctx.device_count() - 1;
  const graph on_device =
      ctx.record([&] { ctx.repeat_n(100, [&] { multiply_add(ctx, x, 1, 1, exec_place::device(last)); }); });
  const graph on_host = ctx.record([&] { ctx.host_launch(x.read()).set_symbol("print")->*[](auto /*x*/) {}; });
  EXPECT_EQ(on_device.device(), has_device_memory(chosen) ? std::optional(last) : std::nullopt);
  EXPECT_EQ(on_host.device(), std::nullopt);
  expect_phrases(on_host.to_dot(), {"digraph", "print", "x: read"});
  if (!is_gpu(chosen)) return expect_phrases(on_device.to_dot(), {"repeat_n, 100 times", "x: rw"});
  const std::string verbose = on_device.to_dot(dot_flags::verbose | dot_flags::conditional_node_params);
  expect_phrases(verbose, {"digraph", "parallel_for_kernel", "WHILE"});
  EXPECT_GT(verbose.size(), on_device.to_dot().size());
}

SLUICE_TEST(graphs, a_capture_that_is_not_finished_leaves_nothing) {
  const context ctx(chosen);
  const number x = make_number(ctx, 1);
  const number fresh = unwritten_number(ctx);
  const statistics before = ctx.statistics();
  {
    const graph_capture abandoned{ctx};
    multiply_add(ctx, x, 10, 0);
    ctx.set(fresh, 1);
  }
  EXPECT_EQ(ctx.statistics().tasks, before.tasks);
  expect_error<usage_error>({"never been written"}, [&] { ctx.wait(fresh); });

  graph_capture capture{ctx};
  increment(ctx, x);
  expect_error<usage_error>({"wait", "graph_capture at "}, [&] { ctx.wait(x); });
  const graph step = capture.finish();
  expect_error<usage_error>({"finished before"}, [&] { static_cast<void>(capture.finish()); });
  step.launch();
  EXPECT_EQ(ctx.wait(x), 2);
}

SLUICE_TEST(graphs, captures_must_end_in_order) {
  const context ctx(chosen);
  const number x = make_number(ctx, 1);
  graph_capture outer{ctx};
  graph_capture inner{ctx};
  increment(ctx, x);
  expect_error<usage_error>({"End the inner one first"}, [&] { static_cast<void>(outer.finish()); });
  inner.finish().launch();
  EXPECT_EQ(ctx.wait(x), 2);
}

SLUICE_TEST(graphs, availability_depends_on_the_place_and_the_machine) {
  EXPECT_FALSE(graph_capture_available(exec_place::host()));
  EXPECT_FALSE(graph_capture_available(exec_place::device(1000)));
  EXPECT_EQ(graph_capture_available(exec_place::current_device()), gpu_available());
  EXPECT_TRUE(gpu_available() || !supports_conditional_nodes());
}

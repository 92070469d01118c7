// Tasks that are accepted and fail later.
#include <atomic>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/steps.hpp"

using namespace sluice;
using namespace sluice::test;
using std::size_t;

SLUICE_SUITE(failures);

// By then the body is known to be brief, and runs without being planned.
SLUICE_TEST(failures, a_body_that_has_often_been_brief_fails_like_any_other) {
  const context ctx(chosen);
  const number x = make_number(ctx, 0);
  const number other = make_number(ctx, 0);
  for (int step = 0; step < 2000; ++step) {
    ctx.task(x.rw()).set_symbol("count")->*[](auto x) {
      if (++*x == 1500) throw std::runtime_error("too many");
    };
    increment(ctx, other);
    if (step % 10 == 0) ctx.fence();
  }
  expect_error<task_error>({"task \"count\" at ", "too many"}, [&] { ctx.wait(x); });
  EXPECT_EQ(ctx.wait(other), 2000);
}

namespace {

void fail_to_update(const context& ctx, const number& x, const char* reason = "disk full") {
  ctx.task(x.rw()).set_symbol("load")->*[reason](scalar_view<int>) { throw std::range_error(reason); };
}

}  // namespace

SLUICE_TEST(failures, wait_names_the_task_its_line_the_datum_and_the_cause) {
  const context ctx(chosen);
  const number x = unwritten_number(ctx).set_symbol("input");
  const std::string site = next_line();
  auto load = ctx.task(x.write());
  load.set_symbol("load")->*[](scalar_view<int>) { throw std::range_error("disk full"); };
  try {
    ctx.wait(x);
    FAIL() << "nothing was thrown";
  } catch (const task_error& thrown) {
    expect_phrases(thrown.what(), {"wait at ", "task \"load\" at " + site, "\"input\"", "disk full", "write()"});
    EXPECT_THROW(std::rethrow_exception(thrown.cause()), std::range_error);
  }
}

SLUICE_TEST(failures, dependants_are_skipped_and_other_results_survive) {
  std::atomic<bool> dependant_ran = false;
  int before_host = 0;
  const context ctx(chosen);
  const number x = make_number(ctx, 5);
  const number before = ctx.logical_data(before_host);
  const number after = make_number(ctx, 0).set_symbol("after");
  const number unrelated = make_number(ctx, 1);
  accumulate(ctx, before, x);
  fail_to_update(ctx, x);
  accumulate(ctx, after, x);
  ctx.repeat_n(20, [&] { accumulate(ctx, after, unrelated); });
  ctx.host_launch(after.read())->*[&](scalar_view<const int>) { dependant_ran = true; };
  increment(ctx, unrelated);

  EXPECT_EQ(ctx.wait(unrelated), 2);
  expect_error<task_error>({"\"after\"", "\"load\"", "disk full"}, [&] { ctx.wait(after); });
  expect_error<task_error>({"disk full"}, [&] { ctx.wait(x); });
  ctx.finalize();
  EXPECT_FALSE(dependant_ran);
  EXPECT_EQ(before_host, 5);
}

SLUICE_TEST(failures, what_the_failed_task_only_read_is_intact) {
  const context ctx(chosen);
  const number x = make_number(ctx, 5);
  ctx.host_launch(x.read())->*[](scalar_view<const int>) { throw std::range_error("disk full"); };
  increment(ctx, x);
  bool next_launch_ran = false;
  ctx.host_launch()->*[&] { next_launch_ran = true; };
  EXPECT_EQ(ctx.wait(x), 6);
  expect_error<task_error>({"host_launch at ", "disk full"}, [&] { ctx.finalize(); });
  EXPECT_TRUE(next_launch_ran);
}

SLUICE_TEST(failures, a_new_write_makes_the_datum_usable_again) {
  const context ctx(chosen);
  const number x = make_number(ctx, 0);
  fail_to_update(ctx, x);
  increment(ctx, x);
  expect_error<task_error>({"disk full"}, [&] { ctx.wait(x); });
  sum_into(ctx, x, make_numbers(ctx, 10, 3));
  increment(ctx, x);
  EXPECT_EQ(ctx.wait(x), 31);
  ctx.finalize();
}

SLUICE_TEST(failures, new_data_does_not_inherit_a_failure_with_reused_memory) {
  const context ctx(chosen);
  {
    const number x = make_number(ctx, 0);
    fail_to_update(ctx, x);
    increment(ctx, x);
    expect_error<task_error>({"disk full"}, [&] { ctx.wait(x); });
  }
  for (int i = 0; i < 40; ++i) {
    const number x = make_number(ctx, 0);
    ctx.while_loop(is_below(ctx, x, i), [&] { increment(ctx, x); });
    EXPECT_EQ(ctx.wait(x), i);
  }
}

SLUICE_TEST(failures, a_failure_travels_through_a_token) {
  const context ctx(chosen);
  const token done = ctx.token();
  const number x = unwritten_number(ctx);
  ctx.task(done.write())->*[] { throw 42; };
  ctx.task(done.read(), x.write())->*[](scalar_view<int> x) { *x = 1; };
  expect_error<task_error>({"not a std::exception"}, [&] { ctx.wait(x); });
  expect_error<task_error>({"not a std::exception"}, [&] { ctx.wait(done); });
}

SLUICE_TEST(failures, one_index_of_a_host_parallel_for_fails_the_task) {
  const context ctx(chosen);
  const numbers x = unwritten_numbers(ctx, 100'000);
  ctx.parallel_for(exec_place::host(), x.shape(), x.write())->*[](size_t i, slice<int> x) {
    if (i == 77'777) throw std::range_error("bad row");
    x(i) = 0;
  };
  expect_error<task_error>({"parallel_for at ", "bad row"}, [&] { sum_of(ctx, x); });
}

SLUICE_TEST(failures, finalize_reports_the_first_failure_once_and_still_writes_back) {
  std::vector<int> host = ramp(100);
  const context ctx(chosen);
  const numbers x = ctx.logical_data(host);
  fail_to_update(ctx, make_number(ctx, 0), "first");
  fail_to_update(ctx, make_number(ctx, 0), "second");
  multiply_add(ctx, x, 2, 0);
  expect_error<task_error>({"finalize at ", "\"load\"", "threw: first", "1 more"}, [&] { ctx.finalize(); });
  EXPECT_EQ(host, ramp(100, 2));
  EXPECT_NO_THROW(ctx.finalize());
}

SLUICE_TEST(failures, a_failure_ends_the_loops_around_it) {
  int passes = 0;
  const context ctx(chosen);
  const number forever = make_number(ctx, 1);
  const number x = make_number(ctx, 0);
  ctx.while_loop(forever, [&] {
    increment(ctx, x);
    ctx.repeat_n(1'000'000, [&] {
      ctx.task()->*[&passes] {
        if (++passes == 3) throw std::range_error("third pass");
      };
    });
  });
  expect_error<task_error>({"third pass"}, [&] { ctx.wait(x); });
  EXPECT_EQ(passes, 3);
  EXPECT_EQ(ctx.wait(forever), 1);
}

SLUICE_TEST(failures, a_loop_whose_test_depends_on_a_failure_does_not_start) {
  const context ctx(chosen);
  const number x = make_number(ctx, 0);
  const number passes = make_number(ctx, 0);
  fail_to_update(ctx, x);
  ctx.while_loop(is_below(ctx, x, 10), [&] { increment(ctx, passes); });
  expect_error<task_error>({"disk full"}, [&] { ctx.wait(passes); });
}

SLUICE_TEST(failures, an_earlier_unrelated_failure_does_not_end_a_loop) {
  const context ctx(chosen);
  const number broken = make_number(ctx, 0);
  const number x = make_number(ctx, 0);
  fail_to_update(ctx, broken);
  ctx.repeat_n(50, [&] { multiply_add(ctx, x, 1, 1, exec_place::host()); });
  EXPECT_EQ(ctx.wait(x), 50);
  expect_error<task_error>({"disk full"}, [&] { ctx.finalize(); });
}

SLUICE_TEST(failures, a_task_that_calls_its_own_context_fails_instead_of_hanging) {
  const context ctx(chosen);
  const number x = make_number(ctx, 0);
  ctx.task(x.rw())->*[&](scalar_view<int>) { ctx.wait(x); };
  expect_error<task_error>({"inside a task of the same context"}, [&] { ctx.wait(x); });
}

SLUICE_TEST(failures, a_destructor_prints_only_what_nobody_collected) {
  testing::internal::CaptureStderr();
  {
    const context ctx(chosen);
    const number collected = make_number(ctx, 0);
    fail_to_update(ctx, collected, "seen by wait");
    fail_to_update(ctx, make_number(ctx, 0), "seen by nobody");
    EXPECT_THROW(ctx.wait(collected), task_error);
  }
  const std::string printed = testing::internal::GetCapturedStderr();
  expect_phrases(printed, {"sluice: ", "\"load\"", "seen by nobody"});
  EXPECT_EQ(printed.find("seen by wait"), std::string::npos) << printed;
}

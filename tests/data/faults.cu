// Each allocation and each copy of one program fails in turn.
#include <functional>
#include <vector>

#include "counting_resource.hpp"
#include "execute/copy_faults.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/steps.hpp"

using namespace sluice;
using namespace sluice::test;
using std::size_t;

namespace faults_test {

/// Returns whether anything threw. Whatever did not must have given the right value.
bool run_with_faults(const options& chosen, const std::function<void()>& start_faults,
                     const std::function<void()>& end_faults) {
  std::vector<int> wrapped = ramp(1024);
  std::vector<int> finished(256, 1);
  const context ctx(chosen);
  const numbers earlier = ctx.logical_data(finished);
  multiply_add(ctx, earlier, 7, 0);
  earlier.prefetch(data_place::host());
  ctx.fence();

  start_faults();
  bool threw = false;
  const auto attempt = [&threw](const std::function<void()>& steps) {
    try {
      steps();
    } catch (const error&) {
      threw = true;
    }
  };
  attempt([&] {
    const numbers x = ctx.logical_data(wrapped);
    const partition quarters(x, blocks(4), halo(1));
    const numbers y = make_numbers(ctx, 1024, 1);
    const numbers histogram = make_numbers(ctx, 256, 0);
    ctx.repeat_n(2, [&] {
      for (int k = 0; k < 4; ++k) multiply_add(ctx, quarters(k), 1, 1, exec_place::device(k % 2));
    });
    ctx.task(quarters.with_halo(1).read(), histogram.relaxed(reducer::sum<int>{}))
            ->*[](slice<const int> part, slice<int> counts) { counts(0) = part(0); };
    assign(ctx, y, x, 1, exec_place::all_devices());
    multiply_add(ctx, y, 2, 0, exec_place::device(1));
    EXPECT_EQ(ctx.wait(histogram)[0], 257);
    EXPECT_EQ(ctx.wait(y), ramp(1024, 2, 6));
  });
  end_faults();

  EXPECT_EQ(sum_of(ctx, earlier), 7 * 256);
  attempt([&] { ctx.finalize(); });
  EXPECT_EQ(finished, std::vector(256, 7));
  if (!threw) {
    EXPECT_EQ(wrapped, ramp(1024, 1, 2));
  }
  return threw;
}

}  // namespace faults_test

using namespace faults_test;

SLUICE_SUITE_ON(faults, with_devices<2>());

SLUICE_TEST(faults, each_allocation_fails_in_turn) {
  for (const bool on_host : {false, true}) {
    int exceptions = 0;
    for (size_t granted = 0, is_last = 0; is_last == 0; ++granted) {
      counting_resource device(is_gpu(chosen));
      counting_resource host(false);
      counting_resource& failing = on_host ? host : device;
      options given = limited(chosen, 6000);
      given.device_memory = std::ref(device);
      given.host_memory = std::ref(host);
      const bool threw = run_with_faults(
          given, [&] { failing.granted = failing.requests + granted; },
          [&] { is_last = failing.requests <= std::exchange(failing.granted, ~size_t{0}) ? 1 : 0; });
      exceptions += threw ? 1 : 0;
      ASSERT_FALSE(::testing::Test::HasFailure() || (threw && is_last != 0)) << granted;
    }
    EXPECT_GE(exceptions, 2);
  }
}

SLUICE_TEST(faults, each_copy_fails_in_turn) {
  std::uint64_t number = 1;
  for (bool was_reached = true; was_reached; ++number) {
    counting_resource device(is_gpu(chosen));
    counting_resource host(false);
    options given = limited(chosen, 6000);
    given.device_memory = std::ref(device);
    given.host_memory = std::ref(host);
    const bool threw = run_with_faults(
        given, [&] { detail::copies_until_fault = number; },
        [&] { was_reached = detail::copies_until_fault.exchange(0) == 0; });
    ASSERT_FALSE(::testing::Test::HasFailure() || threw != was_reached) << number;
  }
  EXPECT_GT(number, 15U);
}

SLUICE_TEST(faults, a_value_outlives_a_copy_of_it_that_failed) {
  for (const bool has_parts : {false, true}) {
    std::vector<int> host(100, 1);
    const context ctx(chosen);
    const numbers x = ctx.logical_data(host);
    multiply_add(ctx, has_parts ? x.part(box(100)) : x, 2, 0);
    const number first = unwritten_number(ctx);
    ctx.fence();
    detail::copies_until_fault = 1;
    ctx.task(x.read(), first.write())->*[](slice<const int> x, scalar_view<int> first) { *first = x(0); };
    expect_error<task_error>({"a copy of 400 bytes from device 0 to the host failed"}, [&] { ctx.wait(first); });
    EXPECT_EQ(ctx.wait(x), std::vector(100, 2));

    multiply_add(ctx, x, 2, 0);
    ctx.fence();
    detail::copies_until_fault = 1;
    expect_error<task_error>({"finalize at ", "a copy of"}, [&] { ctx.finalize(); });
    EXPECT_EQ(host, std::vector(100, 4));
  }
}

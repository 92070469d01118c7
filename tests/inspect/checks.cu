// AUTO_CHECK, on each back end.
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "verdicts.hpp"

using namespace sluice;
using namespace sluice::test;

namespace checks_test {

struct sample {
  int count;
  float mean;
};
SLUICE_FIELDS(sample, count, mean);

void divide_by_countdown(const options& chosen, float first) {
  std::vector<sample> host(40, {1, first});
  const context ctx(chosen);
  const auto x = ctx.logical_data(host).set_symbol("x");
  const auto left = ctx.logical_data(shape_of<scalar_view<float>>(), 6.0F);
  const auto y = ctx.logical_data(shape_of<slice<double>>(40));
  ctx.repeat_n(9, [&] {
    ctx.parallel_for(box(1), left.rw())->*[] __device__(size_t, auto left) { *left -= 1; };
    ctx.parallel_for(box({30, 33}), left.read(), x.rw()).set_symbol("divide")->*[]
        __device__(size_t i, auto left, auto x) { x(i).mean /= *left; };
    ctx.parallel_for(y.shape(), x.read(), y.write())->*[] __device__(size_t i, auto x, auto y) {
      y(i) = x(i).mean * 0;
    };
  });
}

void cheat_on_read(const options& chosen) {
  const context ctx(chosen);
  const auto x = ctx.logical_data(shape_of<slice<int>>(5000), 1).set_symbol("x");
  ctx.repeat_n(2, [&] {
    for (int reader = 0; reader < 5; ++reader) {
      ctx.parallel_for(box(1), x.read()).set_symbol("reader " + std::to_string(reader))
              ->*[=] __device__(size_t, auto x) {
                    if (reader == 2) const_cast<int&>(x(4321)) += 1;
                  };
    }
  });
}

template <class T>
struct write_some {
  std::size_t first_skipped;
  bool is_random;

  SLUICE_HOST_DEVICE void operator()(std::size_t i, slice<T> x) const {
    const std::uint64_t bits = (i * 0x9E3779B97F4A7C15 >> 20) * (i + 77) >> 13;
    if (i < first_skipped) x(i) = static_cast<T>(is_random ? bits : 141);
  }
};

template <class T>
program_run writing(std::size_t size, std::size_t skipped, bool is_random) {
  return [=](const options& chosen) {
    const context ctx(chosen);
    const auto x = ctx.logical_data(shape_of<slice<T>>(size)).set_symbol("x");
    ctx.parallel_for(x.shape(), x.write()).set_symbol("most")->*write_some<T>{size - skipped, is_random};
  };
}

SLUICE_SUITE(checks);

SLUICE_TEST(checks, name_the_first_task_to_leave_the_finite_numbers) {
  const inspection_result result =
      inspected_runs(chosen).check([](const options& given) { divide_by_countdown(given, 1); });
  EXPECT_EQ(result.failed_checks, 1U) << result.report;
  expect_phrases(lead_of(result), {"\"divide\"", "NaN or an infinity from finite input", "iteration 5 of",
                                   "3 of 80 numbers, first at x(30).mean"});
}

SLUICE_TEST(checks, blame_no_task_for_an_input_that_is_not_finite) {
  const inspection_result result =
      inspected_runs(chosen).check([](const options& given) { divide_by_countdown(given, std::nanf("")); });
  EXPECT_EQ(result.failed_checks, 0U) << result.report;
  expect_phrases(result.report, {"the input \"x\"", "already holds NaN or infinity"});
}

SLUICE_TEST(checks, name_the_one_reader_that_changed_its_data) {
  const inspection_result result = inspected_runs(chosen).check(cheat_on_read);
  EXPECT_EQ(result.failed_checks, 2U) << result.report;
  expect_phrases(lead_of(result), {"\"reader 2\"", "changed data that it declared read()", "\"x\"", "iteration 0 of"});
}

SLUICE_TEST(checks, find_one_unwritten_element_among_many) {
  const inspected_runs runs(chosen);
  for (const program_run& program :
       {writing<int>(100'000, 1, false), writing<float>(100'000, 1, true), writing<bool>(100'000, 1, true)}) {
    expect_phrases(lead_of(runs.check(program)), {"\"most\"", "unwritten", "1 of 100000 numbers, first at x(99999)"});
  }
  expect_phrases(lead_of(runs.check(writing<std::uint8_t>(100'000, 1000, true))), {"unwritten"});
}

SLUICE_TEST(checks, do_not_take_narrow_numbers_for_unwritten_ones) {
  const inspected_runs runs(chosen);
  for (const bool is_random : {false, true}) {
    for (const program_run& program :
         {writing<std::uint8_t>(100'000, 0, is_random), writing<std::uint16_t>(400'000, 0, is_random)}) {
      const inspection_result result = runs.check(program);
      expect_phrases(result.report, {"0 faults in 1 checked access"});
    }
  }
}

SLUICE_TEST(checks, a_given_infinity_is_no_fault_and_hides_no_nan) {
  const inspection_result result = inspected_runs(chosen).check([](const options& given) {
    const context ctx(given);
    const auto distance = ctx.logical_data(shape_of<slice<double>>(8), std::numeric_limits<double>::infinity());
    ctx.parallel_for(box(3), distance.rw())->*[] __device__(size_t i, auto distance) { distance(i) = -1; };
    ctx.parallel_for(box({2, 5}), distance.rw()).set_symbol("root")->*[]
        __device__(size_t i, auto distance) { distance(i) = sqrt(distance(i)); };
  });
  EXPECT_EQ(result.failed_checks, 1U) << result.report;
  expect_phrases(lead_of(result), {"\"root\"", "made a NaN from input that had none", "1 of 8 numbers, first at (2)"});
}

}  // namespace checks_test

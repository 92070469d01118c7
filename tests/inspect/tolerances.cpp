// Errors, tolerances and noise.
#include <cmath>
#include <complex>
#include <limits>
#include <random>
#include <vector>

#include "verdicts.hpp"

namespace sluice::test::tolerances_test {

constexpr double inf = std::numeric_limits<double>::infinity();

template <class T = double>
inspection_result compare(std::vector<T> reference, std::vector<T> candidate, const inspection_options& allowed = {}) {
  return inspected_runs({.backend = backend::serial, .inspect = allowed})
      .compare(reading(reference), reading(candidate));
}

TEST(errors, the_first_element_the_count_and_each_largest_error_are_given) {
  expect_cause(
      compare<float>({1, 2, 1000, 0.5F}, {1, std::nextafter(2.0F, 3.0F), 1004, 0.75F}),
      {"x(1) is 2.0000002, and 2 in the reference", "3 of 4 elements", "absolute error 4, relative 0.5, 4194304 ULP"});
}

TEST(errors, integers_are_compared_exactly_whatever_their_size_or_the_tolerance) {
  constexpr std::int64_t large = -(std::int64_t{1} << 62);
  expect_cause(compare<std::int64_t>({large}, {large - 1}, {.rtol = 0.1, .atol = 5}),
               {"is -4611686018427387905, and -4611686018427387904", "absolute error 1,"});
  expect_cause(compare<signed char>({-1}, {1}), {"is 1, and -1 in", "absolute error 2,"});
}

TEST(errors, nan_and_infinity_equal_only_themselves) {
  const inspection_options loose{.rtol = 1e300, .atol = 1e300, .ulps = ~0ULL};
  expect_same(compare({std::nan(""), inf, -inf, 1}, {std::nan(""), inf, -inf, 2}, loose), 1);
  expect_cause(compare({1, inf, 3}, {std::nan(""), -inf, inf}, loose),
               {"x(0) is nan, and 1 in", "3 numbers with NaN or infinity"});
}

TEST(errors, the_sign_of_zero_matters_only_without_a_tolerance) {
  expect_cause(compare({0.0}, {-0.0}), {"is -0, and 0 in", "only the sign of zero"});
  expect_same(compare({0.0}, {-0.0}, {.ulps = 1}), 1);
}

TEST(tolerances, each_has_its_edge) {
  expect_same(compare({100.0}, {100.9}, {.rtol = 0.01}), 1);
  expect_cause(compare({100.0, 100.0}, {100.9, 101.1}, {.rtol = 0.01}), {"x(1) is 101.1", "1 of 2"});
  expect_same(compare({0.0}, {0.5}, {.atol = 0.5}), 1);
  expect_cause(compare({0.0}, {0.6}, {.rtol = 0.9, .atol = 0.5}), {"x(0) is 0.6"});
  const double least = std::numeric_limits<double>::denorm_min();
  expect_same(compare({-least}, {least}, {.ulps = 2}), 1);
  expect_cause(compare({-least}, {2 * least}, {.ulps = 2}), {"3 ULP"});
}

TEST(tolerances, a_complex_number_is_judged_by_its_modulus) {
  using complex = std::complex<double>;
  expect_same(compare<complex>({{1000, 0}}, {{1000, 1e-4}}, {.rtol = 1e-6}), 1);
  expect_cause(compare<complex>({{1000, 0}}, {{1000, 1e-2}}, {.rtol = 1e-6}), {"x(0).imag is 0.01"});
}

TEST(tolerances, with_only_hashes_the_report_says_that_none_was_applied) {
  const inspection_result result = compare({1.0}, {1.0 + 1e-15}, {.only_hash = true, .rtol = 1e-6});
  EXPECT_EQ(result.verdict, verdict::different);
  expect_phrases(result.report, {"tolerance could not be applied to 1 record with only hashes"});
}

struct noisy_run {
  unsigned seed;
  int jump_at = -1;
  double bias_growth = 0;  ///< From a bias well below the noise.
  double exact_error = 0;

  void operator()(const options& chosen) const {
    const context ctx(chosen);
    const auto u = ctx.logical_data(shape_of<slice<double>>(16), 1.0).set_symbol("u");
    const auto copy = ctx.logical_data(u.shape()).set_symbol("copy");
    const auto exact = ctx.logical_data(shape_of<scalar_view<double>>(), 1.0).set_symbol("exact");
    std::mt19937 random(seed);
    for (int step = 0; step < 100; ++step) {
      ctx.mark("step");
      const double error = (step == jump_at ? 1e-4 : 0) + 1e-14 * std::pow(bias_growth, step + 1);
      ctx.task(u.rw()).set_symbol("scatter")->*[&random, error](auto u) {
        for (std::size_t i = 0; i < u.size(); ++i)
          u(i) += 0.01 + error + 1e-12 * static_cast<double>(random() % 1000) / 1000;
      };
      ctx.task(u.read(), copy.write()).set_symbol("copy")->*[](auto u, auto copy) {
        for (std::size_t i = 0; i < u.size(); ++i) copy(i) = 2 * u(i);
      };
      ctx.task(exact.rw()).set_symbol("tick")->*
          [error = step == 80 ? exact_error : 0](auto exact) { *exact += 1 + error; };
    }
  }
};

inspection_result compare_with_noise(const noisy_run& candidate, bool only_hash = false) {
  inspected_runs runs({.backend = backend::serial, .inspect = {.only_hash = only_hash}});
  runs.dump(noisy_run{1});
  runs.dump(noisy_run{2}, "noise");
  runs.chosen.inspect.noise = runs.path_of("noise");
  return runs.compare(candidate);
}

TEST(noise, is_a_difference_unless_it_has_been_measured) {
  expect_cause(inspected_runs({.backend = backend::serial}).compare(noisy_run{1}, noisy_run{3}), {"\"step\" 0\n"});
  for (unsigned seed = 3; seed < 8; ++seed) expect_same(compare_with_noise({seed}), 302);
}

TEST(noise, does_not_hide_a_jump) {
  expect_cause(compare_with_noise({.seed = 3, .jump_at = 60}),
               {"\"scatter\"", "a jump beyond the noise", "\"step\" 60\n"});
}

TEST(noise, of_one_datum_does_not_excuse_another) {
  expect_cause(compare_with_noise({.seed = 3, .exact_error = 1e-13}), {"\"tick\"", "\"step\" 80\n"});
}

TEST(noise, gradual_drift_is_called_drift_and_a_later_jump_leads) {
  expect_cause(compare_with_noise({.seed = 3, .bias_growth = 1.15}), {"gradual drift", "past the noise"});
  const inspection_result both = compare_with_noise({.seed = 3, .jump_at = 90, .bias_growth = 1.15});
  expect_cause(both, {"a jump beyond the noise", "\"step\" 90\n"});
  expect_phrases(both.report, {"also: gradual drift"});
}

inspection_result compare_solver(int passes, bool has_last_step, double error) {
  const auto solver = [](int count, bool finishes, double noise, double fault) {
    return [=](const options& chosen) {
      std::vector<double> field{1e30, 1, 2, 3};  // The first is a sentinel.
      const context ctx(chosen);
      const auto x = ctx.logical_data(field).set_symbol("x");
      const auto y = ctx.logical_data(shape_of<scalar_view<int>>(), 2).set_symbol("y");
      ctx.repeat_n(count,
                   [&] { ctx.task(x.rw()).set_symbol("relax")->*[=](auto x) { x(1) += noise, x(2) += fault; }; });
      if (finishes) ctx.task(y.rw()).set_symbol("finish")->*[](auto y) { *y *= 1000; };
    };
  };
  inspected_runs runs({.backend = backend::serial});
  runs.dump(solver(20, true, 1e-12, 0));
  runs.dump(solver(21, true, 2e-12, 0), "noise");
  runs.chosen.inspect.noise = runs.path_of("noise");
  return runs.compare(solver(passes, has_last_step, 3e-12, error));
}

TEST(noise, in_the_length_of_a_loop_excuses_only_that_loop_and_only_so_far) {
  const inspection_result similar = compare_solver(23, true, 0);
  expect_same(similar, 23, 3);
  expect_phrases(similar.report, {"up to 10 more or fewer were allowed"});
  expect_cause(compare_solver(1, true, 0), {"made 1 passes here, and 20"});
  expect_cause(compare_solver(20, false, 0), {"is missing: task \"finish\""});
}

TEST(noise, is_not_measured_against_a_sentinel_and_is_left_out_of_the_report) {
  expect_cause(compare_solver(20, true, 0.5), {"\"relax\"", "x(2) is 2.5", "1 of 4 elements"});
}

TEST(noise, cannot_be_measured_from_hashes) {
  const inspection_result result = compare_with_noise({3}, true);
  EXPECT_EQ(result.uncompared, 200U);
  EXPECT_EQ(result.verdict, verdict::inconclusive);
  expect_phrases(result.report, {"it is noisy, and measuring that needs values"});
  expect_cause(compare_with_noise({.seed = 3, .exact_error = 1}, true), {"\"tick\""});
}

TEST(tolerances, an_error_that_creeps_past_one_is_drift) {
  const inspected_runs runs({.backend = backend::serial, .inspect = {.rtol = 1e-10}});
  expect_cause(runs.compare(noisy_run{1}, noisy_run{.seed = 1, .bias_growth = 1.15}),
               {"gradual drift", "past the tolerance"});
}

}  // namespace sluice::test::tolerances_test

// Random programs under dump, compare and check. The reference always comes from the serial back end.
#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "dice.hpp"
#include "evaluator.hpp"
#include "generator.hpp"
#include "printer.hpp"
#include "runner.hpp"
#include "seeds.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/inspected_runs.hpp"

namespace random_programs {
namespace {

using sluice::inspection_result;
using sluice::verdict;
using sluice::test::inspected_runs;

/// Each program runs several times here.
constexpr std::uint64_t share_of_seeds = 4;

template <class Check>
void for_each_program(failures wanted, const Check& check) {
  const seed_range seeds = chosen_seeds();
  const std::uint64_t last = seeds.first + (seeds.last - seeds.first) / share_of_seeds;
  for (std::uint64_t seed = seeds.first; seed <= last && !::testing::Test::HasFailure(); ++seed) {
    program generated = generate(seed, wanted);
    SCOPED_TRACE("seed " + std::to_string(seed) + "\n" + to_string(generated));
    check(generated, seed);
  }
}

sluice::test::program_run correct_run_of(const program& generated) {
  return [&generated](const sluice::options& chosen) {
    EXPECT_EQ(first_difference(evaluate(generated), run(generated, chosen)), std::nullopt);
  };
}

std::uint64_t dump_serially(inspected_runs& runs, const program& generated) {
  const sluice::options tested = std::exchange(runs.chosen, {.backend = sluice::backend::serial});
  const std::uint64_t recorded = runs.dump(correct_run_of(generated)).recorded;
  runs.chosen = tested;
  return recorded;
}

struct planted_fault {
  std::string task;
  std::string datum;
  std::string launch;
  std::vector<std::size_t> passes;
  std::string element;
};

// The body knows its launch only by the value that it computes, so that must be the first launch with that value.
std::optional<planted_fault> plant_fault(program& generated, std::uint64_t seed) {
  std::vector<task_launch> launches = launches_in(generated);
  std::erase_if(launches, [](const task_launch& each) { return each.result.empty(); });
  if (launches.empty()) return std::nullopt;
  dice roll(seed);
  const task_launch& picked = launches[roll.below(launches.size())];
  const std::size_t position = roll.below(picked.result.size());
  const bit_flip fault{position, picked.result[position], word{1} << roll.below(64)};
  const std::size_t line = picked.line;
  std::erase_if(launches, [line](const task_launch& each) { return each.line != line; });
  const auto first =
      std::ranges::find(launches, fault.value, [position](const task_launch& each) { return each.result[position]; });

  data_id target = 0;
  for_each_statement(generated.statements, [&](statement& each) {
    if (each.line != line) return;
    std::get<task>(each.action).fault = fault;
    target = std::get<task>(each.action).target;
  });
  const datum& data = generated.data[target];
  std::string coordinates;
  for (std::size_t d = 0, rest = position; d < data.rank(); rest /= data.extents[d++]) {
    coordinates += (d == 0 ? "(" : ", ") + std::to_string(rest % data.extents[d]);
  }
  return planted_fault{"\"line " + std::to_string(line) + "\" at", '"' + name_of(target) + "\" (",
                       " launch " + std::to_string(first - launches.begin()) + (first->passes.empty() ? "\n" : ","),
                       first->passes,
                       name_of(target) + coordinates + (coordinates.empty() ? "" : ")") + " is " +
                           std::to_string(fault.value ^ fault.mask) + ", and " + std::to_string(fault.value) + " in"};
}

void expect_only_cause(const inspection_result& result, const planted_fault& fault, const program& generated) {
  bool has_branches = false;
  for_each_statement(generated.statements,
                     [&](const statement& each) { has_branches |= std::holds_alternative<branch>(each.action); });
  EXPECT_EQ(result.verdict, verdict::different);
  // A wrong value may send a later branch another way, and the runs then have other tasks.
  if (!has_branches) {
    EXPECT_EQ(result.uncompared, 0U) << result.report;
    EXPECT_EQ(result.report.find("also:"), std::string::npos) << result.report;
  }
  const std::string lead = sluice::test::lead_of(result);
  sluice::test::expect_phrases(lead, {fault.task, "from inputs that agreed", fault.datum, fault.launch});
  std::size_t at = 0;
  for (const std::size_t pass : fault.passes) {
    at = lead.find("iteration " + std::to_string(pass) + " of", at + 1);
    ASSERT_NE(at, std::string::npos) << "pass " << pass << " in\n" << lead;
  }
}

}  // namespace

SLUICE_SUITE(random_divergence);

SLUICE_TEST(random_divergence, every_record_matches_and_no_result_changes) {
  inspected_runs runs(chosen);
  for_each_program(failures::none, [&](const program& generated, std::uint64_t seed) {
    const std::uint64_t recorded = dump_serially(runs, generated);
    runs.chosen.inspect.only_hash = seed % 4 != 0;
    runs.chosen.inspect.check_nan = runs.chosen.inspect.check_access = seed % 2 == 0;
    const inspection_result result = runs.compare(correct_run_of(generated));
    EXPECT_EQ(result.verdict, recorded > 0 ? verdict::same : verdict::inconclusive) << result.report;
    EXPECT_EQ(result.matched, recorded) << result.report;
    EXPECT_EQ(result.failed_checks, 0U) << result.report;
  });
}

SLUICE_TEST(random_divergence, a_task_that_throws_in_both_runs_is_listed_but_no_difference) {
  inspected_runs runs(chosen);
  runs.chosen.inspect.only_hash = true;
  std::uint64_t uncompared = 0;
  for_each_program(failures::one_task_throws, [&](const program& generated, std::uint64_t /*seed*/) {
    const std::uint64_t recorded = dump_serially(runs, generated);
    const inspection_result result = runs.compare(correct_run_of(generated));
    EXPECT_NE(result.verdict, verdict::different) << result.report;
    EXPECT_EQ(result.matched + result.uncompared, recorded) << result.report;
    uncompared += result.uncompared;
  });
  EXPECT_TRUE(uncompared > 0 || chosen_seeds() != default_seeds);
}

SLUICE_TEST(random_divergence, one_flipped_bit_is_traced_to_its_task_pass_and_element) {
  inspected_runs runs(chosen);
  std::size_t faults_in_loops = 0;
  for_each_program(failures::none, [&](program& generated, std::uint64_t seed) {
    dump_serially(runs, generated);
    const std::optional<planted_fault> fault = plant_fault(generated, seed);
    if (!fault) return;
    faults_in_loops += fault->passes.empty() ? 0 : 1;
    const auto faulty_run = [&generated](const sluice::options& given) { run(generated, given); };

    runs.chosen.inspect.only_hash = true;
    expect_only_cause(runs.compare(faulty_run), *fault, generated);
    runs.chosen.inspect.only_hash = false;
    const inspection_result with_values = runs.compare(faulty_run);
    expect_only_cause(with_values, *fault, generated);
    SCOPED_TRACE(with_values.report);
    sluice::test::expect_phrases(sluice::test::lead_of(with_values), {fault->element, " 1 of "});
  });
  EXPECT_TRUE(faults_in_loops > 0 || chosen_seeds() != default_seeds);
}

}  // namespace random_programs

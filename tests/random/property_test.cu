// Random programs give the result of running their statements one after another, however they are run.
//
// SLUICE_TEST_SEEDS=17 or SLUICE_TEST_SEEDS=1000-1999 replaces the default seeds.
// SLUICE_TEST_VERBOSE=1 prints each program before it runs, to find the one behind a crash or a hang.
#include <cstdlib>
#include <exception>
#include <iostream>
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

namespace random_programs {
namespace {

using sluice::backend;

constexpr int most_virtual_devices = 3;
constexpr int most_failures_shown = 3;
constexpr std::size_t optimization_sets = static_cast<std::size_t>(sluice::optimization::all) + 1;

std::vector<sluice::options> configurations() {
  std::vector<sluice::options> all;
  // With one worker, as on a small machine, a missing edge hardly ever shows.
  const auto add = [&all](backend kind) {
    for (int devices = 0; devices <= most_virtual_devices; ++devices) {
      all.push_back({kind, devices, kind == backend::serial || devices == 1 ? 0 : 3});
    }
  };
#ifdef __CUDACC__
  all.push_back({backend::cpu, 2, 3});  // The bodies are functors, so nvcc's host code can be tested too.
#else
  add(backend::serial);
  add(backend::cpu);
  all.push_back({backend::cpu, 0, 1});
#endif
#if defined(__CUDACC__) || defined(SLUICE_TEST_WITHOUT_CUDA)
  add(backend::automatic);
  add(backend::graph);
  add(backend::stream);
#endif
  return all;
}

std::string configuration_name(const sluice::options& chosen) {
  const int workers = chosen.workers.value_or(0);
  return ::testing::PrintToString(chosen) + (workers > 0 ? "_workers" + std::to_string(workers) : "");
}

class random_program : public sluice::test::on_each_backend {
 protected:
  void check_seeds(failures wanted) {
    const seed_range seeds = chosen_seeds();
    int failed = 0;
    for (std::uint64_t seed = seeds.first; seed <= seeds.last && failed < most_failures_shown; ++seed) {
      const program generated = generate(seed, wanted);
      const std::string heading = "seed " + std::to_string(seed) + " on " + configuration_name(GetParam());
      if (std::getenv("SLUICE_TEST_VERBOSE") != nullptr) std::cerr << heading << '\n' << to_string(generated);
      if (const std::optional<std::string> fault = fault_in(generated, seed)) {
        ADD_FAILURE() << heading << ": " << *fault << '\n' << to_string(generated);
        ++failed;
      }
    }
  }

  /// Guards against programs that pass only because they never reach the optimizations.
  void expect_every_path_was_taken() const {
    const backend kind = *GetParam().backend;
    EXPECT_GT(totals_.host_loops, 0U);
    EXPECT_TRUE(!sluice::test::has_device_memory(GetParam()) || totals_.bytes_to_device > 0);
    if (kind == backend::automatic || kind == backend::graph) {
      EXPECT_GT(totals_.device_loops, 0U);
    }
    if (kind == backend::graph) {
      EXPECT_GT(totals_.cache_hits, 0U);
    }
  }

 private:
  std::optional<std::string> fault_in(const program& generated, std::uint64_t seed) {
    try {
      sluice::options chosen = GetParam();
      // Every fourth program runs with some of the optimizations off.
      if (seed % 4 == 0) chosen.disabled = static_cast<sluice::optimization>(dice(seed).below(optimization_sets));
      if (seed % 16 == 1) chosen.host_loops = sluice::host_loops::force;
      if (seed % 16 == 2) chosen.observe = {.draws = true, .dot_transfers = true, .dot_timings = true};
      const run_result result = run(generated, chosen);
      totals_.host_loops += result.counted.host_loops;
      totals_.device_loops += result.counted.device_loops;
      totals_.cache_hits += result.counted.cache_hits;
      totals_.bytes_to_device += result.counted.bytes_to_device;
      return first_difference(evaluate(generated), result.observed);
    } catch (const std::exception& unexpected) {
      return std::string("it threw: ") + unexpected.what();
    }
  }

  sluice::statistics totals_;
};

TEST_P(random_program, equals_its_sequential_evaluation) {
  check_seeds(failures::none);
  if (!HasFailure() && chosen_seeds() == default_seeds) expect_every_path_was_taken();
}

TEST_P(random_program, loses_only_what_depends_on_a_task_that_throws) { check_seeds(failures::one_task_throws); }

INSTANTIATE_TEST_SUITE_P(, random_program, ::testing::ValuesIn(configurations()),
                         [](const auto& instance) { return configuration_name(instance.param); });

}  // namespace
}  // namespace random_programs

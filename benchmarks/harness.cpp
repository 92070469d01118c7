#include "harness.hpp"

#include <cmath>
#include <exception>
#include <iostream>
#include <map>
#include <sluice/options.hpp>
#include <stdexcept>
#include <utility>
#include <vector>

namespace bench {
namespace {

struct listed_case {
  needs processor;
  std::function<void(benchmark::State&)> run;
};

std::map<std::string, listed_case>& cases() {
  static std::map<std::string, listed_case> all;
  return all;
}

}  // namespace

void add(std::string name, needs processor, std::function<void(benchmark::State&)> run) {
  cases().emplace(std::move(name), listed_case{processor, std::move(run)});
}

void check(std::span<const double> results, double expected) {
  for (const double result : results) check(result, expected);
}

void check(double result, double expected) { check_near(result, expected, 0); }

void check_near(double result, double expected, double relative) {
  check_within(result, expected, relative * std::abs(expected));
}

void check_within(double result, double expected, double absolute) {
  if (std::abs(result - expected) <= absolute) return;
  throw std::runtime_error("a result is " + std::to_string(result) + " instead of " + std::to_string(expected));
}

double total(const benchmark::State& state, std::size_t count) {
  return static_cast<double>(state.iterations()) * static_cast<double>(count);
}

void report_each(benchmark::State& state, std::size_t count) {
  using benchmark::Counter;
  state.counters["each"] = Counter(total(state, count), Counter::kIsRate | Counter::kInvert);
}

void time_after_warming(benchmark::State& state, std::size_t count, const std::function<void()>& work) {
  work();
  for ([[maybe_unused]] auto iteration : state) work();
  report_each(state, count);
}

}  // namespace bench

int main(int argc, char** argv) {
  // This comes first, so that the command line overrides it.
  std::string default_time = "--benchmark_min_time=0.05";
  std::vector<char*> arguments(argv, argv + argc);
  arguments.insert(arguments.begin() + 1, default_time.data());
  int count = argc + 1;
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 2;

  const bool has_gpu = sluice::gpu_available();
  if (!has_gpu) std::cerr << "No GPU: its back ends and baselines are skipped.\n";

  bool failed = false;
  for (const auto& [name, listed] : bench::cases()) {
    if (listed.processor == bench::needs::gpu && !has_gpu) continue;
    const auto guarded = [&failed, &run = listed.run](benchmark::State& state) {
      try {
        run(state);
      } catch (const std::exception& failure) {
        state.SkipWithError(failure.what());
        failed = true;
      }
    };
    benchmark::RegisterBenchmark(name.c_str(), guarded)->UseRealTime()->Unit(benchmark::kMicrosecond);
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return failed ? 1 : 0;
}

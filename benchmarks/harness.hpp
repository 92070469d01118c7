// The sizes that Sluice's cases share with their baselines, and the list that all of them join.
#pragma once

#include <benchmark/benchmark.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

namespace bench {

/// Tasks, or passes of a loop, between two waits.
constexpr std::size_t batch = 1024;
constexpr std::size_t stencil_width = 32;
constexpr std::size_t stencil_steps = batch / stencil_width;
/// One size that shows overhead, and one that shows bandwidth.
constexpr std::array<std::size_t, 2> array_sizes{std::size_t{1} << 10, std::size_t{1} << 23};
/// Passes over an array between two waits.
constexpr std::size_t array_batch = 16;

enum class needs : std::uint8_t { cpu, gpu };

/// Cases run in the order of their names, so those that start with the same workload are listed together.
void add(std::string name, needs processor, std::function<void(benchmark::State&)> run);

/// Throws unless every result is as expected. An exception fails its case, and the program.
void check(std::span<const double> results, double expected);
void check(double result, double expected);

void check_near(double result, double expected, double relative);
void check_within(double result, double expected, double absolute);

/// How often something has been done that each iteration does `count` times.
double total(const benchmark::State& state, std::size_t count);

/// Reports the time for one of the `count` things that each iteration does.
void report_each(benchmark::State& state, std::size_t count);

/// Times `work`, which does `count` things, after a run that moves its data and loads its kernels.
void time_after_warming(benchmark::State& state, std::size_t count, const std::function<void()>& work);

}  // namespace bench

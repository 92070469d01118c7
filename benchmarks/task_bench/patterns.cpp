#include "patterns.hpp"

#include <algorithm>
#include <map>
#include <random>
#include <stdexcept>

namespace bench::task_bench {
namespace {

using pattern = inputs (*)(std::size_t step, std::size_t column);

constexpr std::size_t levels = 5;
constexpr std::size_t width = 1 << levels;
constexpr std::size_t tasks_of_a_pattern = 2048;
constexpr std::size_t tasks_of_a_long_run = 64'000;
constexpr unsigned fewest_rounds = 32;

const std::map<std::string, pattern> patterns{
    {"no_comm", [](std::size_t, std::size_t i) { return inputs{i, i, i}; }},
    {"stencil", [](std::size_t, std::size_t i) { return inputs{(i + width - 1) % width, i, (i + 1) % width}; }},
    {"fft", [](std::size_t step, std::size_t i) { return inputs{i, i ^ (std::size_t{1} << step % levels), i}; }},
    {"sweep", [](std::size_t, std::size_t i) { return inputs{std::max<std::size_t>(i, 1) - 1, i, i}; }},
    {"tree", [](std::size_t, std::size_t i) { return inputs{i / 2, i / 2, i / 2}; }},
    {"random",
     [](std::size_t step, std::size_t i) {
       std::mt19937 random(static_cast<unsigned>(width * step + i));
       return inputs{random() % width, random() % width, random() % width};
     }},
};

void run_in_order(const workload& work, std::array<row, 2>& rows) {
  for (std::size_t task = 0; task < work.reads.size(); ++task) {
    const row& before = rows[work.step_of(task) % 2];
    const auto [a, b, c] = work.reads[task];
    rows[work.row_written_by(task)][work.column_of(task)].value =
        compute(work.rounds, before[a].value, before[b].value, before[c].value + work.column_of(task));
  }
}

void plain_loop(benchmark::State& state, const workload& work) {
  std::array<row, 2> rows = work.rows_of_zeros();
  for ([[maybe_unused]] auto iteration : state) {
    run_in_order(work, rows);
    benchmark::DoNotOptimize(rows);
  }
}

using system = std::function<void(benchmark::State&, const workload&)>;

void add_case(const std::string& name, const system& run, const char* pattern_name, const workload& shape,
              std::size_t tasks) {
  add(name, needs::cpu, [=](benchmark::State& state) {
    workload work = shape;
    for (std::size_t task = 0; task < tasks; ++task)
      work.reads.push_back(patterns.at(pattern_name)(work.step_of(task), work.column_of(task)));
    run(state, work);
    report_each(state, tasks);
  });
}

[[maybe_unused]] const bool has_plain_loop = (add_system("plain_loop", plain_loop), true);

}  // namespace

[[gnu::noinline]] std::uint64_t compute(unsigned rounds, std::uint64_t a, std::uint64_t b, std::uint64_t c) {
  std::uint64_t value = 3 * a + 5 * b + 7 * c + 1;
  for (unsigned round = 0; round < rounds; ++round) value = (value ^ (value >> 29)) * 0x9E37'79B9'7F4A'7C15;
  return value;
}

void check_row(const workload& work, const row& last, std::size_t passes) {
  std::array<row, 2> rows = work.rows_of_zeros();
  for (std::size_t pass = 0; pass < passes; ++pass) run_in_order(work, rows);
  if (!std::ranges::equal(last, rows[0], {}, &cell::value, &cell::value)) throw std::runtime_error("a result is wrong");
}

void add_system(const std::string& name, const std::function<void(benchmark::State&, const workload&)>& run) {
  for (const unsigned rounds : {fewest_rounds, 256U, 1024U, 4096U, 16384U}) {
    const auto name_of = [&](const std::string& pattern_name) {
      return ("task_bench/" + pattern_name).append("/").append(std::to_string(rounds)).append("/").append(name);
    };
    for (const char* const pattern_name : {"no_comm", "stencil", "fft", "sweep", "tree", "random"})
      add_case(name_of(pattern_name), run, pattern_name, {width, rounds, {}}, tasks_of_a_pattern);
    // In a single step, every task has a column to itself and depends on no other.
    add_case(name_of("trivial"), run, "no_comm", {tasks_of_a_pattern, rounds, {}}, tasks_of_a_pattern);
  }
  add_case("brief_tasks/chain/" + name, run, "no_comm", {1, fewest_rounds, {}}, tasks_of_a_long_run);
  add_case("brief_tasks/stencil/" + name, run, "stencil", {width, fewest_rounds, {}}, tasks_of_a_long_run);
}

}  // namespace bench::task_bench

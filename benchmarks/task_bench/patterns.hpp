// The dependency patterns of Task Bench (Slaughter et al., SC20), in a grid of steps by columns.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "../harness.hpp"

namespace bench::task_bench {

/// The columns of the step before that a task reads. A column may be named more than once.
using inputs = std::array<std::size_t, 3>;

/// Each has a cache line to itself.
struct alignas(64) cell {
  std::uint64_t value = 0;
};

using row = std::vector<cell>;

struct workload {
  std::size_t width;
  unsigned rounds;            ///< Sets the size of a task.
  std::vector<inputs> reads;  ///< Of task `width * step + column`. There is one step, or an even number.

  // The width is a power of two, and a division would take a good part of a brief task's time.
  [[nodiscard]] std::size_t step_of(std::size_t task) const { return task >> std::countr_zero(width); }
  [[nodiscard]] std::size_t column_of(std::size_t task) const { return task & (width - 1); }

  /// Steps alternate between two rows and end in row 0. A single step works in place.
  [[nodiscard]] std::size_t row_written_by(std::size_t task) const {
    return reads.size() == width ? 0 : 1 - step_of(task) % 2;
  }
  [[nodiscard]] std::array<row, 2> rows_of_zeros() const { return {row(width), row(width)}; }
};

/// A task. Its rounds depend on each other, so no compiler can shorten them.
std::uint64_t compute(unsigned rounds, std::uint64_t a, std::uint64_t b, std::uint64_t c);

/// Throws unless `last` is what `passes` runs over the whole grid make of a row of zeros.
void check_row(const workload& work, const row& last, std::size_t passes);

/// Lists the system for every pattern and size, and for long runs of brief tasks.
void add_system(const std::string& name, const std::function<void(benchmark::State&, const workload&)>& run);

}  // namespace bench::task_bench

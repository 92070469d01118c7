// What a checked slice tells the runtime.
#pragma once

#include <cstddef>

namespace sluice::detail {

/// An index outside a slice. A kernel leaves one in mapped memory, and writes the rank last.
struct bounds_fault {
  static constexpr std::size_t most_dimensions = 4;

  const void* address;
  std::size_t extents[most_dimensions];
  long long index[most_dimensions];
  std::size_t rank;
};

/// Throws usage_error, naming the datum if the running task has it.
[[noreturn]] void reject_index(const bounds_fault& fault);

/// Makes the runtime keep the names of each task's data. `device_symbol`, unless it is null, is a `bounds_fault*` that
/// the runtime sets on each GPU.
bool start_checking_bounds(const void* device_symbol) noexcept;

}  // namespace sluice::detail

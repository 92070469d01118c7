// How low a memory limit a program must be able to run under.
#pragma once

#include <cstddef>

#include "program.hpp"

namespace random_programs {

/// In bytes, on each device.
struct memory_needs {
  /// All data of the statement that has the most.
  std::size_t at_once = 0;
  /// On a GPU, the blocks whose addresses are in recorded stream tasks and cuda_kernels. It is an estimate: data that
  /// is evicted between two such tasks leaves two blocks.
  std::size_t kept = 0;
};

memory_needs memory_needs_of(const program& measured);

}  // namespace random_programs

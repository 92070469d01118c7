#pragma once

#include <cstdint>

#include "program.hpp"

namespace random_programs {

enum class failures : std::uint8_t {
  none,
  one_task_throws,  ///< No loop comes after it: how far a loop gets with failed data depends on the back end.
};

/// A valid program, the same for a seed on every machine.
program generate(std::uint64_t seed, failures wanted = failures::none);

}  // namespace random_programs

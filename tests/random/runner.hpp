#pragma once

#include <sluice/options.hpp>
#include <sluice/statistics.hpp>
#include <span>
#include <vector>

#include "program.hpp"
#include "trace.hpp"

namespace random_programs {

struct run_result {
  std::vector<trace> observed;  ///< Of each program.
  sluice::statistics counted;
};

/// Submits each program from a thread of its own to one new context, and finalizes that. Only the first program may
/// have a planted failure. Any other failure is thrown.
run_result run(std::span<const program> programs, const sluice::options& chosen);

inline trace run(const program& alone, const sluice::options& chosen) { return run({&alone, 1}, chosen).observed[0]; }

}  // namespace random_programs

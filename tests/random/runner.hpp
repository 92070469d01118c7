#pragma once

#include <sluice/options.hpp>
#include <sluice/statistics.hpp>

#include "program.hpp"
#include "trace.hpp"

namespace random_programs {

struct run_result {
  trace observed;
  sluice::statistics counted;
};

/// Submits the program to a new context, and finalizes that. Any failure but a planted one is thrown.
run_result run(const program& submitted, const sluice::options& chosen);

}  // namespace random_programs

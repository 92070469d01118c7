#pragma once

#include "program.hpp"
#include "trace.hpp"

namespace random_programs {

/// What the program means: its statements, one after another, on plain vectors and without Sluice.
trace evaluate(const program& evaluated);

}  // namespace random_programs

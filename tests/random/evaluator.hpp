#pragma once

#include "program.hpp"
#include "trace.hpp"

namespace random_programs {

/// What the program means: its statements, one after another, on plain vectors and without Sluice.
trace evaluate(const program& evaluated);

/// One launch of a task.
struct task_launch {
  std::size_t line;
  std::vector<std::size_t> passes;  ///< Outermost first.
  std::vector<word> result;
};

/// The launches of the tasks with formula::mix, in order. Those that Sluice makes several tasks of are left out.
std::vector<task_launch> launches_in(const program& evaluated);

}  // namespace random_programs

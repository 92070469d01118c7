// Gives a task's body the addresses of its data.
#pragma once

#include <cstddef>

#include "graph/task.hpp"
#include "plan/operation.hpp"

namespace sluice::detail {

/// The task's data must have instances in its memory.
view_list views_of(const task& bound);

/// Sets the operation's work, label and GPU from the task.
void bind_work(const task& bound, operation& into);

/// Fill in a launch_header at the start of a generated kernel's parameters.
void set_guard(std::byte* parameters, const void* flag, bool is_settled);
void set_scratch(std::byte* parameters, void* scratch);

}  // namespace sluice::detail

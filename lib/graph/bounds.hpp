// Finds the datum that a checked slice was a view of.
#pragma once

#include <atomic>
#include <sluice/detail/bounds_fault.hpp>
#include <string>
#include <vector>

#include "graph/task.hpp"

namespace sluice::detail {

/// Whether any part of the program was compiled with SLUICE_CHECK_BOUNDS.
inline constinit std::atomic<bool> checks_bounds{false};

/// The device symbols that start_checking_bounds was given.
std::vector<const void*> checking_modules();

/// A kernel can report only an address, so this keeps what the latest tasks had there.
void remember_gpu_data(const task& planned);

/// `index (8) is outside "x" (made at main.cpp:9), whose extents are (8)`
std::string describe(const bounds_fault& fault, const std::string& array);
/// The same for a kernel's fault, with the tasks that it may have been.
std::string describe_gpu_fault(const bounds_fault& fault);

bool is_in(const bounds_fault& fault, const view& candidate);

}  // namespace sluice::detail

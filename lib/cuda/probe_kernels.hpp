#pragma once

#include <sluice/detail/task_request.hpp>

namespace sluice::detail::cuda {

/// Both take a probe_body. They are launched, batched and guarded like the kernels of parallel_for.
const generated_kernel& probe_kernel();
const generated_kernel& fill_kernel();

}  // namespace sluice::detail::cuda

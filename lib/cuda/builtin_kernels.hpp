// The runtime's own kernels that are launched like generated ones.
#pragma once

#include <sluice/detail/task_request.hpp>

namespace sluice::detail::cuda {

const generated_kernel& probe_kernel();
const generated_kernel& fill_kernel();
const generated_kernel& log_kernel();
const generated_kernel& bookkeeping_kernel();

}  // namespace sluice::detail::cuda

// Where kernels with checked slices say why they stopped. Host memory can still be read after that.
#pragma once

#include <string>

#include "cuda/api.hpp"

namespace sluice::detail::cuda {

/// Once for each GPU, while it is current.
void connect_bounds_report(cudaStream_t stream);

/// Empty unless a kernel has reported an index.
std::string reported_bounds_fault();

}  // namespace sluice::detail::cuda

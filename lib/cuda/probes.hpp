#pragma once

#include <memory>

#include "cuda/gpu.hpp"
#include "digest/probe_log.hpp"

namespace sluice::detail::cuda {

std::unique_ptr<device_log> make_device_log(gpu& on);

}  // namespace sluice::detail::cuda

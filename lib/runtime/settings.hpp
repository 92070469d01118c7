// The one place that reads the environment.
#pragma once

#include <sluice/options.hpp>

namespace sluice::detail {

struct settings {
  sluice::backend backend;
  int virtual_devices;
  int workers;
};

/// Fills what `chosen` leaves open from the environment. Throws setting_error.
settings read_settings(const options& chosen);

/// Whether a context with this back end runs on the GPU. Throws no_gpu_error if it must and cannot.
bool needs_gpu(backend chosen);

}  // namespace sluice::detail

// Handles of CUDA libraries take milliseconds to make, so they are kept for the life of the process.
#pragma once

#include <cuda_runtime_api.h>

#include <map>
#include <memory>
#include <mutex>
#include <sluice/error.hpp>
#include <string>
#include <type_traits>
#include <vector>

namespace sluice::detail {

inline int current_gpu() {
  int ordinal = 0;
  if (const cudaError_t status = cudaGetDevice(&ordinal); status != cudaSuccess)
    throw cuda_error(std::string("cudaGetDevice failed: ") + cudaGetErrorString(status), status);
  return ordinal;
}

/// A handle for the current GPU that nobody else has. Dropping it calls no CUDA function.
template <class Handle>
std::shared_ptr<std::remove_pointer_t<Handle>> borrow_handle(Handle (*make)()) {
  struct pool {
    std::mutex mutex;
    std::map<int, std::vector<Handle>> idle;
  };
  static pool& all = *new pool;  // A static context may outlive any other static.

  const int ordinal = current_gpu();
  Handle taken = nullptr;
  {
    const std::lock_guard lock(all.mutex);
    if (std::vector<Handle>& idle = all.idle[ordinal]; !idle.empty()) {
      taken = idle.back();
      idle.pop_back();
    }
  }
  return {taken != nullptr ? taken : make(), [ordinal](Handle used) {
            const std::lock_guard lock(all.mutex);
            all.idle[ordinal].push_back(used);
          }};
}

}  // namespace sluice::detail

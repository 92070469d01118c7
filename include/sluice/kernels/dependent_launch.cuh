#pragma once

#include <sluice/kernels/parameters.hpp>

namespace sluice::detail {

/// Every kernel that Sluice launches early must call this before it reads data or returns. Waiting before
/// releasing the next kernel is what makes the order transitive.
__device__ __forceinline__ void wait_for_previous_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

/// The same, and returns whether the kernel has anything to do.
__device__ __forceinline__ bool wait_for_turn(const launch_header& header) {
  // Only the wait refreshes this multiprocessor's cache, so an early look must go past it.
  const bool is_first = (threadIdx.x | threadIdx.y | threadIdx.z) == 0;
  const bool is_called_off =
      header.guard_is_settled && __syncthreads_or(is_first && !*static_cast<const volatile bool*>(header.guard)) != 0;
  wait_for_previous_kernel();
  if (header.guard_is_settled) return !is_called_off;
  return header.guard == nullptr || *header.guard;
}

}  // namespace sluice::detail

#pragma once

namespace sluice::detail {

/// Every kernel that Sluice launches early must call this before it reads anything or returns. Waiting before
/// releasing the next kernel is what makes the order transitive.
__device__ __forceinline__ void wait_for_previous_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

}  // namespace sluice::detail

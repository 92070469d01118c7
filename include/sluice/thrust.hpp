// Tasks that call Thrust: on the GPU if nvcc compiles them, and otherwise on oneTBB. Link sluice::thrust.
#pragma once

// Thrust would otherwise want CUDA's headers and runtime.
#if !defined(__CUDACC__) && !defined(THRUST_DEVICE_SYSTEM)
#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_TBB
#endif

#include <thrust/execution_policy.h>
#ifdef __CUDACC__
#include <thrust/system/cuda/execution_policy.h>
#else
#include <thrust/system/tbb/execution_policy.h>
#endif

#include <cstddef>
#include <sluice/span.hpp>
#include <sluice/tasks/library_task.hpp>

namespace sluice {
namespace detail {

template <class Source>
struct thrust_allocator {
  using value_type = char;

  [[nodiscard]] char* allocate(std::size_t bytes) const { return static_cast<char*>(source->allocate(bytes)); }
  void deallocate(char* address, std::size_t /*bytes*/) const noexcept { source->deallocate(address); }

  Source* source;
};

#ifdef __CUDACC__

using thrust_gpu_policy = decltype(thrust::cuda::par_nosync(thrust_allocator<library_run>{}).on(cudaStream_t{}));

/// Thrust finds this by the policy's allocator, and calls it before it reads a result on the host.
inline __host__ __device__ cudaError_t synchronize_stream([[maybe_unused]] thrust_gpu_policy& policy) {
#ifdef __CUDA_ARCH__
  return cudaErrorNotSupported;
#else
  library_run& current = *policy.get_allocator().source;
  current.prepare_to_wait();
  return cudaStreamSynchronize(current.stream());
#endif
}

struct thrust_on_gpu {
  using argument = thrust_gpu_policy;
  using status = cudaError_t;
  static constexpr body_target target = body_target::gpu;
  static constexpr bool initializes_lazily = false;

  static void check(cudaError_t result) { thrust::cuda_cub::throw_on_error(result); }
  static void with_argument(library_run& current, function_ref<void(argument)> use) {
    use(thrust::cuda::par_nosync(thrust_allocator<library_run>{&current}).on(current.stream()));
  }
};

using thrust_library = thrust_on_gpu;

#else

struct thrust_on_tbb {
  using argument = decltype(thrust::tbb::par(thrust_allocator<scratch_source>{}));
  static constexpr body_target target = body_target::cpu;

  static argument argument_for(scratch_source& memory) {
    return thrust::tbb::par(thrust_allocator<scratch_source>{&memory});
  }
};

using thrust_library = thrust_on_tbb;

#endif

}  // namespace detail

inline namespace SLUICE_COMPILER {

/// Sends an algorithm to the task's stream or threads, and gives it pooled scratch. It is valid until the body returns.
using thrust_policy = detail::thrust_library::argument;

/// `thrust_task(ctx, [place,] dependencies...)->*body`, where the body takes a thrust_policy first.
/// The body may be called later, and more than once, so it should capture by value.
SLUICE_TASK_TEMPLATE [[nodiscard]] library_task_builder<detail::thrust_library, SLUICE_TASK_SIGNATURE> thrust_task(
    const context& ctx, SLUICE_TASK_PARAMETERS) {
  return {detail::context_access::runtime_of(ctx), detail::task_kind::task, SLUICE_TASK_ARGUMENTS};
}

}  // namespace SLUICE_COMPILER
}  // namespace sluice

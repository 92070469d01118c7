// Launch records as CUDA takes them, on a stream or in a graph.
#pragma once

#include <cstddef>
#include <span>

#include "cuda/gpu.hpp"

namespace sluice::detail::cuda {

class launch {
 public:
  /// The arguments must outlive it.
  launch(CUfunction function, const launch_shape& shape, const std::byte* arguments,
         std::span<const std::size_t> offsets);
  /// For a kernel with one parameter.
  launch(CUfunction function, const launch_shape& shape, const void* argument);

  /// With `starts_early`, the kernel must begin with wait_for_previous_kernel().
  void enqueue(cudaStream_t on, bool starts_early = false);
  [[nodiscard]] CUDA_KERNEL_NODE_PARAMS node_parameters();

 private:
  CUfunction function_;
  launch_shape shape_;
  small_vector<void*, 16> arguments_;
};

/// Throws cuda_error if the launch's shape is beyond the GPU or the kernel.
void check_shape(gpu& on, const kernel_launch& checked);

}  // namespace sluice::detail::cuda

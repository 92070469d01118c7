// The bodies of the tasks that only a GPU runs.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "bodies.hpp"

namespace random_programs {

static __global__ void mix_kernel(mixer mix, operands on) {
  const std::size_t step = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < on.target.size(); i += step) mix(i, on);
}

/// Without a source it stores `value`.
static __global__ void assign_kernel(word value, operands on) {
  const std::size_t step = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < on.target.size(); i += step)
    on.target[i] = on.source.size() == 0 ? value : on.source[i];
}

inline constexpr unsigned block_threads = 128;

/// Few, so that the kernel takes long and leaves room on the GPU for one that should not overlap it.
inline unsigned blocks_for(const operands& on) {
  return static_cast<unsigned>(std::min<std::size_t>((on.target.size() + block_threads - 1) / block_threads, 4));
}

inline operands without_inputs(operands on) {
  on.source = {};
  on.factor = nullptr;
  return on;
}

/// Sluice checks CUDA's last error after the body, so the calls need no checks of their own.
struct stream_body {
  const task* action;

  template <sluice::data_view... Views>
  void operator()(cudaStream_t stream, const Views&... views) const {
    enqueue(stream, operands(views...));
  }

  void enqueue(cudaStream_t stream, const operands& on) const {
    const std::size_t bytes = on.target.size() * sizeof(word);
    if (bytes == 0) return;
    const bool assigns = action->computes == formula::copy || action->computes == formula::set_bytes;
    // A part has the strides of the copy that it lies in.
    if (assigns && !(on.target.is_packed() && on.source.is_packed())) {
      assign_kernel<<<blocks_for(on), block_threads, 0, stream>>>(repeated_byte(action->salt), on);
    } else if (action->computes == formula::copy) {
      cudaMemcpyAsync(on.target.data(), on.source.data(), bytes, cudaMemcpyDeviceToDevice, stream);
    } else if (action->computes == formula::set_bytes) {
      cudaMemsetAsync(on.target.data(), static_cast<int>(action->salt & 0xFF), bytes, stream);
    } else {
      mix_kernel<<<blocks_for(on), block_threads, 0, stream>>>(mixer::first_pass(*action, action->salt), on);
    }
    if (action->computes == formula::mix_twice) {
      mix_kernel<<<blocks_for(on), block_threads, 0, stream>>>(mixer::second_pass(action->salt), without_inputs(on));
    }
  }
};

struct kernel_body {
  const task* action;

  template <sluice::data_view... Views>
  sluice::cuda_kernel_desc operator()(const Views&... views) const {
    const operands on(views...);
    return {mix_kernel, blocks_for(on), block_threads, 0, mixer::first_pass(*action, action->salt), on};
  }
};

struct kernel_chain_body {
  const task* action;

  template <sluice::data_view... Views>
  std::vector<sluice::cuda_kernel_desc> operator()(const Views&... views) const {
    const operands on = without_inputs(operands(views...));
    return {kernel_body{action}(views...), sluice::cuda_kernel_desc(mix_kernel, blocks_for(on), block_threads, 0,
                                                                    mixer::second_pass(action->salt), on)};
  }
};

}  // namespace random_programs

// Copies to, from and within a GPU.
#pragma once

#include "cuda/gpu.hpp"
#include "plan/operation.hpp"

namespace sluice::detail::cuda {

/// To device memory. Returns once the copy is enqueued; pageable memory has been read by then.
void enqueue_copy(gpu& on, const transfer& copy, cudaStream_t stream);

/// As one copy or kernel, which a capture can hold. Host memory must be contiguous.
void enqueue_unstaged(gpu& on, const transfer& copy, cudaStream_t stream);

/// To host memory. Returns once the bytes are there.
void download(gpu& from, const transfer& copy, cudaStream_t stream);

/// The quickest way to a few bytes: a kernel writes them to mapped memory, which the host watches.
class mailbox {
 public:
  static bool takes(const transfer& copy);

  /// Enqueues the kernel.
  mailbox(gpu& from, const transfer& copy, cudaStream_t stream, bool follows_generated_kernel);
  void collect();

 private:
  const transfer* copy_;
  cudaStream_t stream_;
  staging_pool::lease buffer_;
};

}  // namespace sluice::detail::cuda

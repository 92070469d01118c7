#include "cuda/probes.hpp"

#include <cstring>

#include "cuda/probe_kernels.hpp"

namespace sluice::detail::cuda {
namespace {

class mapped_log final : public device_log {
 public:
  explicit mapped_log(gpu& on) {
    const gpu_scope scope(on);
    void* address = nullptr;
    check(cudaHostAlloc(&address, sizeof(log_ring), cudaHostAllocPortable | cudaHostAllocMapped), "cudaHostAlloc");
    ring_memory_.reset(std::memset(address, 0, sizeof(log_ring)));
    check(cudaMalloc(&address, sizeof(log_cursor)), "cudaMalloc");
    cursor_memory_.reset(address);
    const borrowed_stream stream = on.borrow_stream();
    check(cudaMemsetAsync(address, 0, sizeof(log_cursor), stream->handle.get()), "cudaMemsetAsync");
    check(cudaStreamSynchronize(stream->handle.get()), "cudaStreamSynchronize");

    ring = static_cast<log_ring*>(ring_memory_.get());
    cursor = static_cast<log_cursor*>(cursor_memory_.get());
    probe_kernel = &cuda::probe_kernel();
    fill_kernel = &cuda::fill_kernel();
  }

 private:
  owned<void*, cudaFreeHost> ring_memory_;
  owned<void*, cudaFree> cursor_memory_;
};

}  // namespace

std::unique_ptr<device_log> make_device_log(gpu& on) { return std::make_unique<mapped_log>(on); }

}  // namespace sluice::detail::cuda

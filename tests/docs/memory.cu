// The code that docs/memory.md quotes.
#include <functional>
#include <sluice/sluice.hpp>

namespace sluice::docs::memory_page {

#ifdef __CUDACC__
__global__ void legacy_kernel(double* x) { x[blockIdx.x * blockDim.x + threadIdx.x] = 0; }

void lend(const context& ctx, const logical_data<slice<double>>& x, cudaStream_t stream, unsigned blocks,
          unsigned threads) {
  auto frozen = ctx.freeze(x, access_mode::rw);  // read by default
  slice<double> view = frozen.get(data_place::current_device(), stream);
  legacy_kernel<<<blocks, threads, 0, stream>>>(view.data_handle());
  frozen.unfreeze(stream);
}
#endif

struct resource {
  void* allocate_sync(size_t bytes, size_t alignment);
  void deallocate_sync(void* address, size_t bytes, size_t alignment);
};

context with_resources(const resource& my_pool, resource& my_pinned_arena) {
  context ctx{options{.device_memory = my_pool, .host_memory = std::ref(my_pinned_arena)}};
  return ctx;
}

}  // namespace sluice::docs::memory_page

#include <algorithm>

#include "support/cuda_steps.cuh"

namespace sluice::test {
namespace {

__global__ void delay_kernel() {
  for (int i = 0; i < 20; ++i) __nanosleep(100'000);
}

}  // namespace

__global__ void affine_kernel(int* x, std::size_t size, int factor, int offset) {
  const std::size_t threads = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < size; i += threads) {
    x[i] = factor * x[i] + offset;
  }
}

void enqueue_affine(cudaStream_t stream, int* x, std::size_t size, int factor, int offset) {
  affine_kernel<<<static_cast<unsigned>(size / 256 + 1), 256, 0, stream>>>(x, size, factor, offset);
}

void enqueue_delay(cudaStream_t stream) { delay_kernel<<<1, 1, 0, stream>>>(); }

void multiply_add_on_stream(const context& ctx, const numbers& x, int factor, int offset) {
  ctx.task(x.rw())->*[=](cudaStream_t stream, slice<int> x) { enqueue_affine(stream, x, factor, offset); };
}

cuda_array on_device(const std::vector<int>& values) {
  int* address = nullptr;
  SLUICE_EXPECT_CUDA(cudaMalloc(&address, values.size() * sizeof(int)));
  SLUICE_EXPECT_CUDA(cudaMemcpy(address, values.data(), values.size() * sizeof(int), cudaMemcpyHostToDevice));
  // A copy from pageable memory may return before it has arrived.
  SLUICE_EXPECT_CUDA(cudaStreamSynchronize(cudaStreamLegacy));
  return {address, cudaFree};
}

cuda_array in_pinned_memory(const std::vector<int>& values) {
  int* address = nullptr;
  SLUICE_EXPECT_CUDA(cudaMallocHost(&address, values.size() * sizeof(int)));
  std::copy(values.begin(), values.end(), address);
  return {address, cudaFreeHost};
}

cuda_array in_managed_memory(const std::vector<int>& values) {
  int* address = nullptr;
  SLUICE_EXPECT_CUDA(cudaMallocManaged(&address, values.size() * sizeof(int)));
  std::copy(values.begin(), values.end(), address);
  return {address, cudaFree};
}

std::vector<int> contents(const cuda_array& array, std::size_t size) {
  std::vector<int> values(size);
  SLUICE_EXPECT_CUDA(cudaMemcpy(values.data(), array.get(), size * sizeof(int), cudaMemcpyDefault));
  return values;
}

side_stream::side_stream() {
  SLUICE_EXPECT_CUDA(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
  SLUICE_EXPECT_CUDA(cudaEventCreateWithFlags(&forked_, cudaEventDisableTiming));
  SLUICE_EXPECT_CUDA(cudaEventCreateWithFlags(&joined_, cudaEventDisableTiming));
}

side_stream::~side_stream() {
  cudaEventDestroy(joined_);
  cudaEventDestroy(forked_);
  cudaStreamDestroy(stream_);
}

cudaStream_t side_stream::fork_from(cudaStream_t origin) const {
  SLUICE_EXPECT_CUDA(cudaEventRecord(forked_, origin));
  SLUICE_EXPECT_CUDA(cudaStreamWaitEvent(stream_, forked_));
  return stream_;
}

void side_stream::join(cudaStream_t origin) const {
  SLUICE_EXPECT_CUDA(cudaEventRecord(joined_, stream_));
  SLUICE_EXPECT_CUDA(cudaStreamWaitEvent(origin, joined_));
}

}  // namespace sluice::test

// The code that docs/tasks.md quotes.
#include <algorithm>
#include <cstdio>
#include <sluice/sluice.hpp>

namespace sluice::docs::tasks_page {

using array = logical_data<slice<double>>;

struct csr {
  int rows;
  slice<const int> offsets, columns;
  slice<double> values;
};
SLUICE_VIEW(csr, rows, offsets, columns, values);  // All members, in order.

void multiply(const context& ctx, const csr& matrix, const array& x, const array& y) {
  auto a = ctx.logical_data(matrix);
  ctx.parallel_for(y.shape(), a.read(), x.read(), y.write())->*[] __device__(size_t row, csr a, auto x, auto y) {
    y(row) = 0;
    for (int k = a.offsets(row); k < a.offsets(row + 1); ++k) y(row) += a.values(k) * x(a.columns(k));
  };
}

void on_either_processor(const context& ctx, double a, const array& x, const array& y,
                         const logical_data<scalar_view<double>>& sum) {
  // Once for each index, on the GPU if there is one.
  ctx.parallel_for(y.shape(), x.read(), y.rw())->*[a] __device__(size_t i, auto x, auto y) { y(i) += a * x(i); };

  // A body that takes no stream is CPU work. It runs when its data is ready, beside other tasks.
  ctx.task(x.rw())->*[](auto x) { std::sort(x.data_handle(), x.data_handle() + x.size()); };

  // CPU work that keeps program order with every other host_launch, for prints and checkpoints.
  ctx.host_launch(sum.read())->*[](auto sum) { std::printf("%g\n", *sum); };
}

#ifdef __CUDACC__
__global__ void scale(slice<double> x) { x(blockIdx.x * blockDim.x + threadIdx.x) *= 2; }

void on_the_gpu(const context& ctx, const array& x, unsigned blocks, unsigned threads) {
  // A body that takes a stream enqueues CUDA work on it. It is called before the statement ends.
  ctx.task(x.rw())->*[=](cudaStream_t stream, auto x) { scale<<<blocks, threads, 0, stream>>>(x); };

  // One kernel, described rather than launched. cuda_kernel_chain returns a std::vector of these.
  ctx.cuda_kernel(x.rw())->*[=](auto x) { return cuda_kernel_desc{scale, blocks, threads, 0, x}; };
}

void started_by_hand(const context& ctx, const array& x, unsigned blocks, unsigned threads) {
  // clang-format off
  auto task = ctx.task(x.rw());
  task.start();
  scale<<<blocks, threads, 0, task.get_stream()>>>(task.get<0>());
  task.end();
  // clang-format on
}
#endif

}  // namespace sluice::docs::tasks_page

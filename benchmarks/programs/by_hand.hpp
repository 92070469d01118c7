// Stands in for a context, and does what one would write without Sluice: it launches a kernel with a thread for each
// element on one stream, or calls tbb::parallel_for. So a program and its baseline share their source.
#pragma once

#include <memory>
#include <sluice/sluice.hpp>
#include <vector>

#ifdef __CUDACC__
#include "../plain_cuda.cuh"
#else
#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>
#endif

namespace bench {
inline namespace SLUICE_COMPILER {

template <class T, std::size_t Rank>
using packed_view = cuda::std::mdspan<T, cuda::std::dextents<std::size_t, Rank>, cuda::std::layout_left>;

template <std::size_t Rank>
std::size_t first_of(const sluice::box<Rank>& range, std::size_t d) {
  return static_cast<std::size_t>(range.get_begin(d));
}

#ifdef __CUDACC__
using plain_memory = plain_cuda::device_array;

inline std::vector<double> values_in(const plain_memory& memory) { return memory.values(); }
inline void finish_plain_work() { plain_cuda::finish(); }

template <std::size_t Rank, class Body, class... Views>
__global__ void for_each_thread(sluice::box<Rank> range, Body body, Views... views) {
  const std::size_t i = range.get_begin(0) + std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= static_cast<std::size_t>(range.get_end(0))) return;
  if constexpr (Rank == 1) {
    body(i, views...);
  } else {
    const std::size_t j = range.get_begin(1) + std::size_t{blockIdx.y} * blockDim.y + threadIdx.y;
    if (j < static_cast<std::size_t>(range.get_end(1))) body(i, j, views...);
  }
}

template <std::size_t Rank, class Body, class... Views>
void run_plain_loop(const sluice::box<Rank>& range, Body body, Views... views) {
  const dim3 block = Rank == 1 ? dim3(256) : dim3(64, 4);
  const auto blocks = [&range](std::size_t d, unsigned threads) {
    return d < Rank ? static_cast<unsigned>((range.extent(d) + threads - 1) / threads) : 1;
  };
  for_each_thread<<<dim3(blocks(0, block.x), blocks(1, block.y)), block, 0, cudaStreamPerThread>>>(range, body,
                                                                                                   views...);
}
#else
using plain_memory = std::vector<double>;

inline std::vector<double> values_in(const plain_memory& memory) { return memory; }
inline void finish_plain_work() {}

template <std::size_t Rank, class Body, class... Views>
void run_plain_loop(const sluice::box<Rank>& range, Body body, Views... views) {
  const tbb::blocked_range outer(first_of(range, Rank - 1), first_of(range, Rank - 1) + range.extent(Rank - 1));
  tbb::parallel_for(outer, [=](const tbb::blocked_range<std::size_t>& part) {
    for (std::size_t j = part.begin(); j < part.end(); ++j) {
      if constexpr (Rank == 1) {
        body(j, views...);
      } else {
        for (std::size_t i = first_of(range, 0); i < first_of(range, 0) + range.extent(0); ++i) body(i, j, views...);
      }
    }
  });
}
#endif

template <std::size_t Rank>
struct plain_array {
  std::shared_ptr<plain_memory> memory;
  packed_view<double, Rank> view;

  [[nodiscard]] packed_view<const double, Rank> read() const { return view; }
  [[nodiscard]] packed_view<double, Rank> rw() const { return view; }
  [[nodiscard]] packed_view<double, Rank> write() const { return view; }
};

template <class Run>
struct plain_loop {
  Run run;

  void operator->*(auto body) const { run(body); }
};

struct by_hand {
  template <class Extents, std::size_t Rank = Extents::rank()>
  [[nodiscard]] static plain_array<Rank> logical_data(
      cuda::std::mdspan<double, Extents, cuda::std::layout_stride> host) {
    auto memory = std::make_shared<plain_memory>(host.data_handle(), host.data_handle() + host.size());
    return {memory, {memory->data(), host.extents()}};
  }

  template <std::size_t Rank, class... Views>
  [[nodiscard]] static auto parallel_for(sluice::box<Rank> range, Views... views) {
    const auto run = [=](auto body) { run_plain_loop(range, body, views...); };
    return plain_loop<decltype(run)>{run};
  }

  template <std::size_t Rank>
  [[nodiscard]] static std::vector<double> wait(const plain_array<Rank>& array) {
    return values_in(*array.memory);
  }
};

inline void finish(const by_hand& /*ctx*/) { finish_plain_work(); }

}  // namespace SLUICE_COMPILER
}  // namespace bench

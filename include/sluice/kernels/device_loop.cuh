// The kernels that parallel_for generates. lib/plan/geometry.cpp chooses their shapes.
#pragma once

#include <cstddef>
#include <sluice/detail/body_traits.hpp>
#include <sluice/detail/task_request.hpp>
#include <sluice/kernels/dependent_launch.cuh>
#include <sluice/kernels/parameters.hpp>
#include <sluice/kernels/reduce.cuh>
#include <type_traits>
#include <utility>

namespace sluice::detail {

/// Visits groups of `items` indices, `step` apart, below `count`. A whole group has no tests in it, so that its
/// loads can be in flight together.
template <class Visit>
__device__ __forceinline__ void march(std::size_t first, std::size_t count, unsigned step, unsigned items,
                                      std::size_t group_stride, Visit visit) {
#pragma unroll 1
  for (std::size_t group = first; group < count; group += group_stride) {
    if (items == unrolled_items && group + std::size_t{unrolled_items - 1} * step < count) {
#pragma unroll
      for (unsigned item = 0; item < unrolled_items; ++item) visit(group + std::size_t{item} * step);
    } else {
      std::size_t index = group;
#pragma unroll 1
      for (unsigned item = 0; item < items && index < count; ++item, index += step) visit(index);
    }
  }
}

/// The grid's dimensions are the loop's, so no index needs a division; only a fourth shares z with the third.
template <std::size_t Rank, class Visit>
__device__ __forceinline__ void for_each_index(const std::size_t* begin, const std::size_t* extent, unsigned items,
                                               [[maybe_unused]] task_grid grid, Visit visit) {
  using std::size_t;
  const size_t width = size_t{gridDim.x} * blockDim.x;
  if constexpr (Rank == 1) {
    march(size_t{blockIdx.x} * blockDim.x * items + threadIdx.x, extent[0], blockDim.x, items, width * items,
          [&](size_t i) { visit(begin[0] + i); });
  } else {
    const size_t row = blockIdx.y * blockDim.y + threadIdx.y;
    const size_t height = size_t{gridDim.y} * blockDim.y;
#pragma unroll 1
    for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < extent[0]; i += width) {
      if constexpr (Rank == 2) {
        march(row * items, extent[1], 1, items, height * items, [&](size_t j) { visit(begin[0] + i, begin[1] + j); });
      } else {
        const size_t plane = grid.z * blockDim.z + threadIdx.z;
        const size_t planes = Rank == 3 ? extent[2] : extent[2] * extent[Rank - 1];
#pragma unroll 1
        for (size_t j = row; j < extent[1]; j += height) {
          march(plane * items, planes, 1, items, size_t{grid.depth} * blockDim.z * items, [&](size_t k) {
            if constexpr (Rank == 3) {
              visit(begin[0] + i, begin[1] + j, begin[2] + k);
            } else {
              visit(begin[0] + i, begin[1] + j, begin[2] + k % extent[2], begin[3] + k / extent[2]);
            }
          });
        }
      }
    }
  }
}

template <class Slot>
__device__ __forceinline__ typename Slot::argument device_argument([[maybe_unused]] void* const* pointers,
                                                                   [[maybe_unused]] const std::size_t* words) {
  if constexpr (Slot::reduces) {
    typename Slot::argument value{};
    Slot::dependency::reducer::init_op(value);
    return value;
  } else {
    using traits = view_traits<typename Slot::view>;
    return traits::make(pointers[Slot::pointer], words + Slot::word, words + Slot::word + traits::rank);
  }
}

template <std::size_t Rank, std::size_t A, std::size_t W, std::size_t PartialSize, class... Slots, class Body>
__device__ __forceinline__ void run_task(
    [[maybe_unused]] const kernel_parameters<Rank, slot_list<A, W, PartialSize, Slots...>, Body>& task,
    [[maybe_unused]] task_grid grid) {
#ifdef __CUDA_ARCH__  // Only the device pass knows the signature of a __device__ lambda.
  if constexpr (loop_signature<Body, std::make_index_sequence<Rank>, slot_list<A, W, PartialSize, Slots...>>::fits) {
    wait_for_previous_kernel();
    if (task.header.guard != nullptr && !*task.header.guard) return;
    [[maybe_unused]] arguments<Slots...> values{{device_argument<Slots>(task.pointers, task.words + 2 * Rank)}...};
    for_each_index<Rank>(task.words, task.words + Rank, task.header.items, grid,
                         [&](auto... index) { task.body(index..., values.template get<Slots>()...); });
    if constexpr (PartialSize > 0) finish_reductions<PartialSize>(values, task.pointers, task.header.scratch, grid);
  }
#endif
}

template <class Parameters>
__global__ void __launch_bounds__(max_block_threads) parallel_for_kernel(const __grid_constant__ Parameters task) {
  run_task(task, {blockIdx.z, gridDim.z});
}

template <class Parameters>
__global__ void __launch_bounds__(max_block_threads)
    parallel_for_batch(const __grid_constant__ kernel_batch<Parameters> batch) {
  const unsigned depth = batch.tasks[0].header.depth;
  run_task(batch.tasks[blockIdx.z / depth], {blockIdx.z % depth, depth});
}

template <std::size_t Rank, class Slots, class Body, bool Batches>
const generated_kernel& generated_kernel_of() {
  using parameters = kernel_parameters<Rank, Slots, Body>;
  constexpr std::size_t pointers_offset = sizeof(launch_header) + parameters::word_count * sizeof(std::size_t);
  const void* batch_function = nullptr;
  if constexpr (Batches) batch_function = reinterpret_cast<const void*>(&parallel_for_batch<parameters>);
  static const generated_kernel kernel{
      .function = reinterpret_cast<const void*>(&parallel_for_kernel<parameters>),
      .batch_function = batch_function,
      .batch_capacity = Batches ? kernel_batch<parameters>::capacity : 0,
      .parameters_size = sizeof(parameters),
      .pointers_offset = pointers_offset,
      .body_offset = round_up(pointers_offset + parameters::pointer_count * sizeof(void*), alignof(Body)),
      .body_size = std::is_empty_v<Body> ? 0 : sizeof(Body),
      .typed_accesses = Slots::accesses,
      .partial_size = Slots::partial_size};
  return kernel;
}

/// A condition's body as the body of a loop over one index.
template <class Body>
struct device_test {
  Body body;

  template <class... Views>
  __device__ void operator()(std::size_t /*index*/, [[maybe_unused]] scalar_view<bool> flag,
                             [[maybe_unused]] Views&... views) const {
#ifdef __CUDA_ARCH__
    if constexpr (check_condition_signature<Body, Views...>()) *flag = static_cast<bool>(body(views...));
#endif
  }
};

}  // namespace sluice::detail

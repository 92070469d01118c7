// The kernels that parallel_for generates. lib/plan/geometry.cpp chooses their shapes.
#pragma once

#include <cstddef>
#include <sluice/detail/body_traits.hpp>
#include <sluice/detail/task_request.hpp>
#include <sluice/extent_from.hpp>
#include <sluice/kernels/dependent_launch.cuh>
#include <sluice/kernels/parameters.hpp>
#include <sluice/kernels/reduce.cuh>
#include <type_traits>
#include <utility>

namespace sluice::detail {

/// Visits up to `items` indices, `step` apart, below `count`. A whole group has no tests in it, so that its loads
/// can be in flight together.
template <class Visit>
__device__ __forceinline__ void visit_group(std::size_t first, std::size_t count, unsigned step, unsigned items,
                                            Visit visit) {
  if (items == unrolled_items && first + std::size_t{unrolled_items - 1} * step < count) {
#pragma unroll
    for (unsigned item = 0; item < unrolled_items; ++item) visit(first + std::size_t{item} * step);
  } else {
#pragma unroll 1
    for (unsigned item = 0; item < items && first < count; ++item, first += step) visit(first);
  }
}

/// The tiles that a block takes along one dimension. They are the same for all its threads, which keeps them out
/// of the threads' registers.
struct tile_walk {
  unsigned first;
  unsigned blocks;
  unsigned width;
  std::size_t tile = first;

  [[nodiscard]] __device__ std::size_t start() const { return tile * width; }

  /// Goes back to the first tile after the last, and then returns false.
  __device__ bool advance(std::size_t extent) {
    tile += blocks;
    if (start() < extent) return true;
    tile = first;
    return false;
  }
};

/// The grid's dimensions are the loop's, so no index needs a division; only a fourth shares z with the third.
/// A thread's items lie along the last of them.
template <std::size_t Rank, class Visit>
__device__ __forceinline__ void for_each_index(const std::size_t* begin, const std::size_t* extent, unsigned items,
                                               [[maybe_unused]] task_grid grid, Visit visit) {
  using std::size_t;
  tile_walk x{blockIdx.x, gridDim.x, blockDim.x * (Rank == 1 ? items : 1)};
  [[maybe_unused]] tile_walk y{blockIdx.y, gridDim.y, blockDim.y * (Rank == 2 ? items : 1)};
  [[maybe_unused]] tile_walk z{grid.z, grid.depth, blockDim.z * items};
  // NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result): offsets within a tile are small
#pragma unroll 1
  for (bool more = true; more;) {
    const size_t i = x.start() + threadIdx.x;
    if constexpr (Rank == 1) {
      visit_group(i, extent[0], blockDim.x, items, [&](size_t item) { visit(begin[0] + item); });
      more = x.advance(extent[0]);
    } else if constexpr (Rank == 2) {
      if (i < extent[0]) {
        visit_group(y.start() + size_t{threadIdx.y * items}, extent[1], 1, items,
                    [&](size_t j) { visit(begin[0] + i, begin[1] + j); });
      }
      more = y.advance(extent[1]) || x.advance(extent[0]);
    } else {
      const size_t j = y.start() + threadIdx.y;
      const size_t planes = Rank == 3 ? extent[2] : extent[2] * extent[Rank - 1];
      if (i < extent[0] && j < extent[1]) {
        visit_group(z.start() + size_t{threadIdx.z * items}, planes, 1, items, [&](size_t k) {
          if constexpr (Rank == 3) {
            visit(begin[0] + i, begin[1] + j, begin[2] + k);
          } else {
            visit(begin[0] + i, begin[1] + j, begin[2] + k % extent[2], begin[3] + k / extent[2]);
          }
        });
      }
      more = z.advance(planes) || y.advance(extent[1]) || x.advance(extent[0]);
    }
  }
  // NOLINTEND(bugprone-implicit-widening-of-multiplication-result)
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

template <class Extent, std::size_t Rank, std::size_t A, std::size_t W, std::size_t PartialSize, class... Slots,
          class Body>
__device__ __forceinline__ void run_task(
    [[maybe_unused]] const kernel_parameters<Rank, slot_list<A, W, PartialSize, Slots...>, Body>& task,
    [[maybe_unused]] task_grid grid) {
#ifdef __CUDA_ARCH__  // Only the device pass knows the signature of a __device__ lambda.
  if constexpr (loop_signature<Body, std::make_index_sequence<Rank>, slot_list<A, W, PartialSize, Slots...>>::fits) {
    wait_for_previous_kernel();
    if (task.header.guard != nullptr && !*task.header.guard) return;
    [[maybe_unused]] arguments<Slots...> values{{device_argument<Slots>(task.pointers, task.words + 2 * Rank)}...};
    const auto visit = [&](auto... index) { task.body(index..., values.template get<Slots>()...); };
    if constexpr (Extent::access == no_access) {
      for_each_index<Rank>(task.words, task.words + Rank, task.header.items, grid, visit);
    } else {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): see generated_kernel
      const std::size_t bounds[] = {0, Extent::read(reinterpret_cast<const void*>(task.words[0]))};
      for_each_index<1>(bounds, bounds + 1, task.header.items, grid, visit);
    }
    if constexpr (PartialSize > 0) finish_reductions<PartialSize>(values, task.pointers, task.header.scratch, grid);
  }
#endif
}

template <class Parameters, class Extent>
__global__ void __launch_bounds__(max_block_threads) parallel_for_kernel(const __grid_constant__ Parameters task) {
  run_task<Extent>(task, {blockIdx.z, gridDim.z});
}

template <class Parameters, class Extent>
__global__ void __launch_bounds__(max_block_threads)
    parallel_for_batch(const __grid_constant__ kernel_batch<Parameters> batch) {
  const unsigned depth = batch.tasks[0].header.depth;
  run_task<Extent>(batch.tasks[blockIdx.z / depth], {blockIdx.z % depth, depth});
}

template <std::size_t Rank, class Slots, class Body, bool Batches, class Extent = fixed_extent>
const generated_kernel& generated_kernel_of() {
  using parameters = kernel_parameters<Rank, Slots, Body>;
  constexpr std::size_t pointers_offset = sizeof(launch_header) + parameters::word_count * sizeof(std::size_t);
  const void* batch_function = nullptr;
  if constexpr (Batches) batch_function = reinterpret_cast<const void*>(&parallel_for_batch<parameters, Extent>);
  static const generated_kernel kernel{
      .function = reinterpret_cast<const void*>(&parallel_for_kernel<parameters, Extent>),
      .batch_function = batch_function,
      .batch_capacity = Batches ? kernel_batch<parameters>::capacity : 0,
      .parameters_size = sizeof(parameters),
      .pointers_offset = pointers_offset,
      .body_offset = round_up(pointers_offset + parameters::pointer_count * sizeof(void*), alignof(Body)),
      .body_size = std::is_empty_v<Body> ? 0 : sizeof(Body),
      .typed_accesses = Slots::accesses,
      .partial_size = Slots::partial_size,
      .extent_access = Extent::access};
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

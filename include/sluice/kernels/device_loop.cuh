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
                                               unsigned lead, [[maybe_unused]] task_grid grid, Visit visit) {
  using std::size_t;
  tile_walk x{blockIdx.x, gridDim.x, blockDim.x * (Rank == 1 ? items : 1)};
  [[maybe_unused]] tile_walk y{blockIdx.y, gridDim.y, blockDim.y * (Rank == 2 ? items : 1)};
  [[maybe_unused]] tile_walk z{grid.z, grid.depth, blockDim.z * items};
  // NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result): offsets within a tile are small
#pragma unroll 1
  for (bool more = true; more;) {
    const size_t i = x.start() + threadIdx.x - lead;  // Past any extent in the lead.
    if constexpr (Rank == 1) {
      // Threads take several items only in full blocks. A constant step lets the compiler tell their addresses apart.
      visit_group(i, extent[0], max_block_threads, items, [&](size_t item) { visit(begin[0] + item); });
      more = x.advance(extent[0]);
    } else if constexpr (Rank == 2) {
      if (i < extent[0]) {
        visit_group(y.start() + size_t{threadIdx.y * items}, extent[1], 1, items,
                    [&](size_t j) { visit(begin[0] + i, begin[1] + j); });
      }
      more = y.advance(extent[1]) || x.advance(extent[0] + lead);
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
      more = z.advance(planes) || y.advance(extent[1]) || x.advance(extent[0] + lead);
    }
  }
  // NOLINTEND(bugprone-implicit-widening-of-multiplication-result)
}

template <class Slot>
__device__ __forceinline__ typename Slot::argument device_argument([[maybe_unused]] void* address,
                                                                   [[maybe_unused]] void* const* pointers,
                                                                   [[maybe_unused]] const std::size_t* words) {
  if constexpr (Slot::reduces) {
    typename Slot::argument value{};
    Slot::dependency::reducer::init_op(value);
    return value;
  } else if constexpr (view_traits<typename Slot::view>::kind == data_kind::structure) {
    return view_traits<typename Slot::view>::make(pointers + Slot::pointer, words + Slot::word);
  } else {
    using traits = view_traits<typename Slot::view>;
    return traits::make(address, words + Slot::word, words + Slot::word + traits::rank);
  }
}

template <class Extent, std::size_t Rank, std::size_t A, std::size_t W, std::size_t PartialSize, class... Slots,
          class Body, class... Addresses>
__device__ __forceinline__ void run_at(
    [[maybe_unused]] const kernel_parameters<Rank, slot_list<A, W, PartialSize, Slots...>, Body>& task,
    [[maybe_unused]] task_grid grid, [[maybe_unused]] unsigned items, [[maybe_unused]] Addresses... addresses) {
#ifdef __CUDA_ARCH__  // Only the device pass knows the signature of a __device__ lambda.
  if constexpr (loop_signature<Body, std::make_index_sequence<Rank>, slot_list<A, W, PartialSize, Slots...>>::fits) {
    [[maybe_unused]] arguments<Slots...> values{
        {device_argument<Slots>(addresses, task.pointers, task.words + 2 * Rank)}...};
    const auto visit = [&](auto... index) { task.body(index..., values.template get<Slots>()...); };
    if constexpr (Extent::access == no_access) {
      for_each_index<Rank>(task.words, task.words + Rank, items, Rank == 1 ? 0 : task.header.lead, grid, visit);
    } else {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): see generated_kernel
      const std::size_t bounds[] = {0, Extent::read(reinterpret_cast<const void*>(task.words[0]))};
      for_each_index<1>(bounds, bounds + 1, items, 0, grid, visit);
    }
    if constexpr (PartialSize > 0) finish_reductions<PartialSize>(values, task.pointers, task.header.scratch, grid);
  }
#endif
}

template <class Extent, std::size_t Rank, std::size_t A, std::size_t W, std::size_t P, class... Slots, class Body>
__device__ __forceinline__ void run_task(const kernel_parameters<Rank, slot_list<A, W, P, Slots...>, Body>& task,
                                         task_grid grid, unsigned items) {
  if (wait_for_turn(task.header)) run_at<Extent>(task, grid, items, task.pointers[Slots::pointer]...);
}

template <class Parameters, class Extent>
__global__ void __launch_bounds__(max_block_threads) parallel_for_kernel(const __grid_constant__ Parameters task) {
  run_task<Extent>(task, {blockIdx.z, gridDim.z}, task.header.items);
}

/// Only tasks too small to give a thread several items are batched.
template <class Parameters>
__global__ void __launch_bounds__(max_block_threads)
    parallel_for_batch(const __grid_constant__ kernel_batch<Parameters> batch) {
  const unsigned depth = batch.tasks[0].header.depth;
  run_task<fixed_extent>(batch.tasks[blockIdx.z / depth], {blockIdx.z % depth, depth}, 1);
}

template <class Slot>
using element_of = typename view_traits<typename Slot::view>::element;

template <class Slot>
using bytes_of = const std::byte;

/// For a task that writes none of what it read()s. The compiler may then issue the loads of all of a thread's items
/// before the first store, but believes it only of a kernel's own parameters, so these repeat the task's pointers.
/// It could also move such loads above a wait, so this kernel is never launched early.
template <class Parameters, class... Slots>
__global__ void __launch_bounds__(max_block_threads)
    parallel_for_large(const __grid_constant__ Parameters task, bytes_of<Slots>* __restrict__... unaliased) {
  if (task.header.guard != nullptr && !*task.header.guard) return;
  run_at<fixed_extent>(
      task, {blockIdx.z, gridDim.z}, unrolled_items,
      (std::is_const_v<element_of<Slots>> ? const_cast<std::byte*>(unaliased) : task.pointers[Slots::pointer])...);
}

template <class Parameters, std::size_t PointersOffset, std::size_t A, std::size_t W, std::size_t P, class... Slots>
void add_large_function(generated_kernel& kernel, slot_list<A, W, P, Slots...> /*slots*/) {
  static constexpr std::size_t offsets[]{0, PointersOffset + Slots::pointer * sizeof(void*)...};
  kernel.large_function = reinterpret_cast<const void*>(&parallel_for_large<Parameters, Slots...>);
  kernel.large_offsets = offsets;
}

/// Without `IsLoop`, the body only ever runs on one thread.
template <std::size_t Rank, class Slots, class Body, bool IsLoop, class Extent = fixed_extent>
const generated_kernel& generated_kernel_of() {
  using parameters = kernel_parameters<Rank, Slots, Body>;
  static_assert(sizeof(Body) <= most_captured_bytes,
                "sluice: a body that runs on the GPU captures at most 30 KiB; make larger tables logical data");
  constexpr std::size_t pointers_offset = sizeof(launch_header) + parameters::word_count * sizeof(std::size_t);
  static const generated_kernel kernel = [] {
    generated_kernel made{
        .function = reinterpret_cast<const void*>(&parallel_for_kernel<parameters, Extent>),
        .parameters_size = sizeof(parameters),
        .pointers_offset = pointers_offset,
        .body_offset = round_up(pointers_offset + parameters::pointer_count * sizeof(void*), alignof(Body)),
        .body_size = std::is_empty_v<Body> ? 0 : sizeof(Body),
        .typed_accesses = Slots::accesses,
        .partial_size = Slots::partial_size,
        .extent_access = Extent::access};
    if constexpr (IsLoop && Extent::access == no_access) {
      made.batch_function = reinterpret_cast<const void*>(&parallel_for_batch<parameters>);
      made.batch_capacity = kernel_batch<parameters>::capacity;
      add_large_function<parameters, pointers_offset>(made, Slots{});
    }
    return made;
  }();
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

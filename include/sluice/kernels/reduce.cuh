// One-pass reductions whose order depends only on the launch's shape.
#pragma once

#include <cstddef>
#include <cstring>
#include <sluice/detail/slots.hpp>
#include <sluice/kernels/parameters.hpp>

namespace sluice::detail {

inline constexpr unsigned warp_threads = 32;

/// A task's own blocks; in a batch they are a part of the grid.
struct task_grid {
  unsigned z;
  unsigned depth;

  [[nodiscard]] __device__ unsigned block() const { return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * z); }
  [[nodiscard]] __device__ unsigned blocks() const { return gridDim.x * gridDim.y * depth; }
};

__device__ __forceinline__ unsigned thread_rank() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

__device__ __forceinline__ unsigned block_threads() { return blockDim.x * blockDim.y * blockDim.z; }

/// A value of any trivially copyable type, in the units that shuffles and uncached loads move.
template <class T>
struct words_of {
  static constexpr unsigned count = (sizeof(T) + 3) / 4;
  unsigned words[count];

  __device__ static words_of from(const T& value) {
    words_of result{};
    memcpy(result.words, &value, sizeof(T));
    return result;
  }

  template <class Reducer>
  __device__ void fold_into(T& into) const {
    T value = into;
    memcpy(&value, words, sizeof(T));
    Reducer::apply_op(into, value);
  }
};

/// Leaves the result over the first `lanes` lanes, a power of two, in lane 0.
template <class Reducer, class T>
__device__ __forceinline__ void reduce_warp(T& value, unsigned lanes) {
  for (unsigned distance = lanes / 2; distance > 0; distance /= 2) {
    auto other = words_of<T>::from(value);
    for (unsigned& word : other.words) word = __shfl_down_sync(~0U, word, distance);
    other.template fold_into<Reducer>(value);
  }
}

/// Leaves the block's result in thread 0. Two calls for one slot need a barrier between them.
template <class Slot, class T>
__device__ __forceinline__ void reduce_block(T& value) {
  if constexpr (Slot::reduces) {
    using reducer = typename Slot::dependency::reducer;
    __shared__ words_of<T> of_warp[max_block_threads / warp_threads];
    const unsigned rank = thread_rank();
    const unsigned warps = block_threads() / warp_threads;
    reduce_warp<reducer>(value, warp_threads);
    if (rank % warp_threads == 0) of_warp[rank / warp_threads] = words_of<T>::from(value);
    __syncthreads();
    if (rank < warp_threads) {
      if (rank < warps) memcpy(&value, of_warp[rank].words, sizeof(T));
      reduce_warp<reducer>(value, warps);
    }
  }
}

template <class Slot, class T>
__device__ __forceinline__ void store_partial([[maybe_unused]] const T& value, [[maybe_unused]] std::byte* partial) {
  if constexpr (Slot::reduces) *reinterpret_cast<words_of<T>*>(partial + Slot::partial) = words_of<T>::from(value);
}

template <class Slot, class T>
__device__ __forceinline__ void gather_partials([[maybe_unused]] T& value, [[maybe_unused]] const std::byte* partials,
                                                [[maybe_unused]] std::size_t stride, [[maybe_unused]] unsigned count) {
  if constexpr (Slot::reduces) {
    using reducer = typename Slot::dependency::reducer;
    reducer::init_op(value);
#pragma unroll 4
    for (unsigned block = thread_rank(); block < count; block += block_threads()) {
      const auto* source = reinterpret_cast<const unsigned*>(partials + block * stride + Slot::partial);
      words_of<T> other;
      for (unsigned w = 0; w < words_of<T>::count; ++w) other.words[w] = __ldcg(source + w);
      other.template fold_into<reducer>(value);
    }
  }
}

template <class Slot, class T>
__device__ __forceinline__ void store_result([[maybe_unused]] const T& value, [[maybe_unused]] void* address) {
  if constexpr (Slot::reduces) {
    if constexpr (Slot::dependency::keeps_value) {
      Slot::dependency::reducer::apply_op(*static_cast<T*>(address), value);
    } else {
      *static_cast<T*>(address) = value;
    }
  }
}

/// Counts a block, and leaves the count at zero after the last. That one then sees what the others have stored.
__device__ __forceinline__ bool arrives_last([[maybe_unused]] unsigned* count, unsigned blocks) {
  unsigned before = 0;
#ifdef __CUDA_ARCH__
  asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;" : "=r"(before) : "l"(count), "r"(blocks - 1) : "memory");
#endif
  return before == blocks - 1;
}

/// Each block leaves a partial result, and the last one to finish folds them all.
template <std::size_t PartialSize, class... Slots>
__device__ __forceinline__ void finish_reductions(arguments<Slots...>& values, void* const* pointers,
                                                  std::byte* scratch, task_grid grid) {
  (reduce_block<Slots>(values.template get<Slots>()), ...);
  if (grid.blocks() > 1) {
    std::byte* const partials = scratch + scratch_header_size;
    bool last = false;
    if (thread_rank() == 0) {
      (store_partial<Slots>(values.template get<Slots>(), partials + grid.block() * PartialSize), ...);
      last = arrives_last(reinterpret_cast<unsigned*>(scratch), grid.blocks());
    }
    if (__syncthreads_or(static_cast<int>(last)) == 0) return;
    (gather_partials<Slots>(values.template get<Slots>(), partials, PartialSize, grid.blocks()), ...);
    (reduce_block<Slots>(values.template get<Slots>()), ...);
  }
  if (thread_rank() == 0) (store_result<Slots>(values.template get<Slots>(), pointers[Slots::pointer]), ...);
}

}  // namespace sluice::detail

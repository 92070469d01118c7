// Maps a thread hierarchy to blocks and scratch memory.
#pragma once

#include <cstddef>
#include <sluice/detail/function_ref.hpp>
#include <sluice/detail/thread_layout.hpp>
#include <span>

namespace sluice::detail {

struct kernel_limits {
  std::size_t most_block_size;
  std::size_t most_shared_bytes;
  /// How many blocks of a size, with so much shared memory, the GPU runs at once.
  function_ref<std::size_t(std::size_t, std::size_t)> resident_blocks;
};

/// These throw usage_error if the threads cannot run.
thread_layout layout_on_gpu(std::span<const thread_level> levels, const kernel_limits& limits);
thread_layout layout_on_cpu(std::span<const thread_level> levels);

}  // namespace sluice::detail

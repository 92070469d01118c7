// The argument of a generated kernel. The runtime fills it in as bytes, so its layout is a contract.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sluice::detail {

inline constexpr unsigned max_block_threads = 256;
inline constexpr unsigned unrolled_items = 4;
/// CUDA allows 32,764 bytes of arguments, and the views take the rest.
inline constexpr std::size_t most_captured_bytes = 30 * std::size_t{1024};
/// Reduction scratch starts with a count of finished blocks, which each kernel leaves at zero.
inline constexpr std::size_t scratch_header_size = 64;

struct launch_header {
  const bool* guard;   ///< If set and false, the kernel does nothing.
  std::byte* scratch;  ///< One partial result per block, if there are reductions and several blocks.
  std::uint8_t items;  ///< Elements that a thread takes at a time: 1 or `unrolled_items`.
  /// The kernel just before this one leaves the guard alone, so it can be read while that one runs.
  bool guard_is_settled;
  std::uint16_t lead;   ///< Idle threads before the first index along x, which align warps with memory.
  std::uint32_t depth;  ///< Blocks along z for one task. A batch stacks its tasks along z.
};

template <std::size_t Rank, class Slots, class Body>
struct kernel_parameters {
  static constexpr std::size_t word_count = 2 * Rank + Slots::words;
  static constexpr std::size_t pointer_count = Slots::pointers > 0 ? Slots::pointers : 1;

  launch_header header;
  /// The first indices, the extents, and then for each array its extents and all strides but the first.
  std::size_t words[word_count];
  void* pointers[pointer_count];
  Body body;
};

template <class Parameters>
struct kernel_batch {
  static constexpr std::size_t max_bytes = 8192;
  static constexpr std::size_t max_tasks = 32;
  static constexpr std::size_t capacity =
      max_bytes / sizeof(Parameters) < max_tasks ? max_bytes / sizeof(Parameters) : max_tasks;

  Parameters tasks[capacity > 0 ? capacity : 1];
};

}  // namespace sluice::detail

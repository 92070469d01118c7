#pragma once

#include <cstddef>
#include <sluice/detail/function_ref.hpp>

#include "plan/byte_layout.hpp"

namespace sluice::detail {

/// A position within strided memory.
struct byte_position {
  const byte_layout& layout;
  std::size_t offset = 0;
};

void copy_bytes(byte_position to, byte_position from, std::size_t size);

/// The same, with several threads if there is enough to copy: one core cannot keep up with a GPU's link.
void copy_bytes_in_parallel(byte_position to, byte_position from, std::size_t size);

/// Calls `visit(start, bytes)` for each chunk of `[0, size)`, on all threads that are free.
void for_each_chunk(std::size_t size, std::size_t chunk_size, function_ref<void(std::size_t, std::size_t)> visit);

}  // namespace sluice::detail

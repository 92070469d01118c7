// Strided memory, described for copying.
#pragma once

#include <cstddef>
#include <optional>
#include <sluice/detail/data_description.hpp>

namespace sluice::detail {

/// Contiguous runs of bytes, repeated along up to four dimensions. Positions count the bytes in that order.
struct byte_layout {
  std::byte* address = nullptr;
  std::size_t run = 0;
  std::size_t counts[max_rank] = {1, 1, 1, 1};
  std::size_t strides[max_rank] = {};

  [[nodiscard]] bool is_contiguous() const { return counts[0] == 1; }
};

inline byte_layout contiguous_bytes(void* address, std::size_t size) {
  return {static_cast<std::byte*>(address), size};
}

byte_layout layout_of(void* address, std::size_t element_size, const dimensions& extents, const dimensions& strides);

/// From the first byte to past the last.
std::size_t span_of(const byte_layout& layout);

/// Exact: tiles of one matrix interleave, but share nothing.
bool share_a_byte(const byte_layout& a, const byte_layout& b);

/// A copy as rows of one width, each a fixed distance after the last.
struct row_copy {
  std::size_t width;
  std::size_t rows;
  std::size_t from_pitch;
  std::size_t to_pitch;
};

/// None if the layouts need more dimensions, or if the rows are too short for a copy engine to be quick.
std::optional<row_copy> as_rows(const byte_layout& from, const byte_layout& to);

dimensions packed_strides(const dimensions& extents);

}  // namespace sluice::detail

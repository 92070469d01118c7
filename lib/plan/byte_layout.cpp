#include "plan/byte_layout.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace sluice::detail {
namespace {

/// The dimension with the largest stride, taken out of a layout. Its count is 1 if the layout was contiguous.
struct outermost {
  std::intptr_t count = 1;
  std::intptr_t stride = 0;
  byte_layout inner;

  explicit outermost(const byte_layout& whole) : inner(whole) {
    const auto d = std::ranges::max_element(whole.strides) - whole.strides;
    if (whole.strides[d] == 0) return;
    count = static_cast<std::intptr_t>(std::exchange(inner.counts[d], 1));
    stride = static_cast<std::intptr_t>(std::exchange(inner.strides[d], 0));
  }
};

// `a` starts at `offset` from the start of `b`.
bool share_a_byte(const byte_layout& a, std::intptr_t offset, const byte_layout& b) {
  const auto span = [](const byte_layout& layout) { return static_cast<std::intptr_t>(span_of(layout)); };
  if (offset >= span(b) || offset + span(a) <= 0) return false;
  outermost split(a);
  const outermost other(b);
  if (split.stride < other.stride) return share_a_byte(b, -offset, a);
  if (split.stride == 0) return true;

  // With equal strides only the difference of the two indices matters, so tiles take constant time.
  const bool in_step = split.stride == other.stride;
  const byte_layout& target = in_step ? other.inner : b;
  if (in_step) {
    offset -= (other.count - 1) * split.stride;
    split.count += other.count - 1;
  }
  const std::intptr_t first = std::max<std::intptr_t>(0, (-offset - span(split.inner)) / split.stride);
  for (std::intptr_t i = first; i < split.count && offset + i * split.stride < span(target); ++i) {
    if (share_a_byte(split.inner, offset + i * split.stride, target)) return true;
  }
  return false;
}

}  // namespace

std::size_t span_of(const byte_layout& layout) {
  std::size_t span = layout.run;
  for (std::size_t d = 0; d < max_rank; ++d) span += (layout.counts[d] - 1) * layout.strides[d];
  return span;
}

bool share_a_byte(const byte_layout& a, const byte_layout& b) {
  return share_a_byte(a, reinterpret_cast<std::intptr_t>(a.address) - reinterpret_cast<std::intptr_t>(b.address), b);
}

byte_layout layout_of(void* address, std::size_t element_size, const dimensions& extents, const dimensions& strides) {
  byte_layout layout = contiguous_bytes(address, element_size);
  std::size_t repeats = 0;
  for (std::size_t d = 0; d < max_rank; ++d) {
    if (extents[d] == 1) continue;
    const std::size_t stride = strides[d] * element_size;
    if (repeats == 0 && stride == layout.run) {
      layout.run *= extents[d];
    } else {
      layout.counts[repeats] = extents[d];
      layout.strides[repeats++] = stride;
    }
  }
  return layout;
}

std::optional<row_copy> as_rows(const byte_layout& from, const byte_layout& to) {
  constexpr std::size_t shortest_row = 512;
  constexpr std::size_t longest_pitch = (std::size_t{1} << 31) - 1;
  const std::size_t width = std::min(from.run, to.run);
  const auto pitch_of = [width](const byte_layout& side) { return side.is_contiguous() ? width : side.strides[0]; };
  const auto fits = [&](const byte_layout& side) {
    return side.is_contiguous() ||
           (side.run == width && side.counts[1] == 1 && side.strides[0] >= width && side.strides[0] <= longest_pitch);
  };
  const std::size_t rows = std::max(from.counts[0], to.counts[0]);
  if (!fits(from) || !fits(to) || (rows > 1 && width < shortest_row)) return std::nullopt;
  return row_copy{width, rows, pitch_of(from), pitch_of(to)};
}

dimensions packed_strides(const dimensions& extents) {
  dimensions strides{1};
  for (std::size_t d = 1; d < max_rank; ++d) strides[d] = strides[d - 1] * (extents[d - 1] > 0 ? extents[d - 1] : 1);
  return strides;
}

}  // namespace sluice::detail

#include "plan/byte_layout.hpp"

namespace sluice::detail {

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

dimensions packed_strides(const dimensions& extents) {
  dimensions strides{1};
  for (std::size_t d = 1; d < max_rank; ++d) strides[d] = strides[d - 1] * (extents[d - 1] > 0 ? extents[d - 1] : 1);
  return strides;
}

}  // namespace sluice::detail

// Slices as the views that other libraries take. These work on the host and on the GPU.
#pragma once

#include <cstddef>
#include <cstdio>
#include <cuda/std/array>
#include <cuda/std/span>
#include <sluice/error.hpp>
#include <sluice/slice.hpp>

namespace sluice {
namespace detail {

template <class T, class Extents>
using strided = ::cuda::std::mdspan<T, Extents, ::cuda::std::layout_stride>;

template <class T, class Extents>
SLUICE_HOST_DEVICE void require_packed(const strided<T, Extents>& array) {
  bool is_packed = true;
  std::size_t before = 1;
  for (std::size_t d = 0; d < Extents::rank(); ++d) {
    is_packed = is_packed && (array.extent(d) == 1 || array.stride(d) == before);
    before *= array.extent(d);
  }
  if (is_packed || before == 0) return;
  constexpr const char* problem =
      "the slice is not packed in column-major order, as a tile within a larger array may not be. Use its strides.";
#ifdef __CUDA_ARCH__
  printf("sluice: %s\n", problem);
  __trap();
#else
  throw usage_error(problem);
#endif
}

}  // namespace detail

/// All elements, in column-major order. Throws usage_error if there are gaps between them.
template <class T, class Extents>
SLUICE_HOST_DEVICE cuda::std::span<T> as_span(const detail::strided<T, Extents>& array) {
  detail::require_packed(array);
  return {array.data_handle(), array.size()};
}

template <class T>
SLUICE_HOST_DEVICE cuda::std::span<T, 1> as_span(scalar_view<T> scalar) {
  return cuda::std::span<T, 1>(scalar.addr, 1);
}

/// The same indices with `layout_left`. Throws usage_error if there are gaps between the elements.
template <class T, class Extents>
SLUICE_HOST_DEVICE cuda::std::mdspan<T, Extents, cuda::std::layout_left> as_mdspan(
    const detail::strided<T, Extents>& array) {
  detail::require_packed(array);
  return {array.data_handle(), array.extents()};
}

/// The same memory with the indices reversed. A row-major array becomes a slice that tasks can use in place.
template <class T, class Extents, class Layout>
SLUICE_HOST_DEVICE slice<T, Extents::rank()> transposed(const cuda::std::mdspan<T, Extents, Layout>& array) {
  constexpr std::size_t rank = Extents::rank();
  cuda::std::array<std::size_t, rank> extents{};
  cuda::std::array<std::size_t, rank> strides{};
  for (std::size_t d = 0; d < rank; ++d) {
    extents[d] = static_cast<std::size_t>(array.extent(rank - 1 - d));
    strides[d] = static_cast<std::size_t>(array.stride(rank - 1 - d));
  }
  using result = slice<T, rank>;
  return result(array.data_handle(), typename result::mapping_type(typename result::extents_type(extents), strides));
}

/// The transpose, with `layout_right`. Throws usage_error if there are gaps between the elements.
template <class T, class Extents>
SLUICE_HOST_DEVICE cuda::std::mdspan<T, Extents> as_row_major(const detail::strided<T, Extents>& array) {
  detail::require_packed(array);
  return {array.data_handle(), transposed(array).extents()};
}

}  // namespace sluice

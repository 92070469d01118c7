// The views through which tasks see their data.
#pragma once

#include <concepts>
#include <cstddef>
#include <cuda/std/array>
#include <cuda/std/mdspan>
#include <sluice/compiler.hpp>
#include <sluice/detail/extent.hpp>
#include <tuple>
#include <type_traits>

#if defined(SLUICE_CHECK_BOUNDS) && !defined(SLUICE_NO_BOUNDS_CHECKS)
#include <sluice/detail/checked_slice.hpp>
#endif

namespace sluice {

/// A column-major view of 1 to 4 dimensions. Within a task, `stride(0)` is always 1.
template <class T, std::size_t Rank = 1>
using slice = cuda::std::mdspan<T, cuda::std::dextents<std::size_t, Rank>, cuda::std::layout_stride>;

/// A view of one value.
template <class T>
struct scalar_view {
  T* addr = nullptr;  // CUDASTF's name

  scalar_view() = default;
  SLUICE_HOST_DEVICE constexpr explicit scalar_view(T* address) : addr(address) {}
  template <class U>
    requires std::same_as<const U, T>
  SLUICE_HOST_DEVICE constexpr scalar_view(scalar_view<U> other) : addr(other.addr) {}

  SLUICE_HOST_DEVICE constexpr T& operator*() const { return *addr; }
  SLUICE_HOST_DEVICE constexpr T* operator->() const { return addr; }
};

/// The view of a token, which has no content.
struct void_interface {};

/// A view of `data` with the given extents. Strides count elements. Give none for packed data, one for each
/// dimension after the first if the first is contiguous, or one for every dimension.
template <class T, std::integral... Extents, std::integral... Strides>
slice<T, sizeof...(Extents)> make_slice(T* data, const std::tuple<Extents...>& extents, Strides... strides) {
  constexpr std::size_t rank = sizeof...(Extents);
  constexpr std::size_t given = sizeof...(Strides);
  static_assert(given == 0 || given == rank - 1 || given == rank,
                "sluice: make_slice takes no strides, one fewer than the dimensions, or one for each dimension");
  using sizes = cuda::std::array<std::size_t, rank>;
  const sizes lengths = std::apply([](auto... each) { return sizes{detail::to_extent(each)...}; }, extents);
  sizes steps{1};
  if constexpr (given == rank) {
    steps = {detail::to_extent(strides)...};
  } else if constexpr (given > 0) {
    steps = {1, detail::to_extent(strides)...};
  } else {
    for (std::size_t d = 1; d < rank; ++d) steps[d] = steps[d - 1] * (lengths[d - 1] > 0 ? lengths[d - 1] : 1);
  }
  using result = slice<T, rank>;
  return result(data, typename result::mapping_type(typename result::extents_type(lengths), steps));
}

/// A view of packed data.
template <class T, std::integral... Extents>
  requires(sizeof...(Extents) > 0)
slice<T, sizeof...(Extents)> make_slice(T* data, Extents... extents) {
  return make_slice(data, std::tuple{extents...});
}

}  // namespace sluice

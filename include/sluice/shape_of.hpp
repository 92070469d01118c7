// The size of a datum, without its content.
#pragma once

#include <concepts>
#include <cstddef>
#include <sluice/slice.hpp>

namespace sluice {

template <class View>
class shape_of;

template <class T, class Extents>
class shape_of<cuda::std::mdspan<T, Extents, cuda::std::layout_stride>> {
 public:
  static constexpr std::size_t rank = Extents::rank();
  static_assert(rank >= 1 && rank <= 4, "sluice: a slice has 1 to 4 dimensions");

  shape_of() = default;
  template <std::integral... Lengths>
    requires(sizeof...(Lengths) == rank)
  constexpr explicit shape_of(Lengths... lengths) : extents_{detail::to_extent(lengths)...} {}
  SLUICE_HOST_DEVICE constexpr explicit shape_of(const slice<T, rank>& view) {
    for (std::size_t d = 0; d < rank; ++d) extents_[d] = view.extent(d);
  }
  /// The same extents with another element type.
  template <class U>
  SLUICE_HOST_DEVICE constexpr explicit shape_of(
      const shape_of<cuda::std::mdspan<U, Extents, cuda::std::layout_stride>>& other) {
    for (std::size_t d = 0; d < rank; ++d) extents_[d] = other.extent(d);
  }

  [[nodiscard]] SLUICE_HOST_DEVICE constexpr std::size_t extent(std::size_t d) const { return extents_[d]; }
  [[nodiscard]] SLUICE_HOST_DEVICE constexpr std::size_t size() const {
    std::size_t product = 1;
    for (const std::size_t length : extents_) product *= length;
    return product;
  }

  friend constexpr bool operator==(const shape_of&, const shape_of&) = default;

 private:
  std::size_t extents_[rank] = {};
};

template <class T>
class shape_of<scalar_view<T>> {
 public:
  [[nodiscard]] SLUICE_HOST_DEVICE static constexpr std::size_t size() { return 1; }
  friend constexpr bool operator==(shape_of, shape_of) = default;
};

template <>
class shape_of<void_interface> {};

}  // namespace sluice

// Index spaces for parallel_for.
#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <sluice/compiler.hpp>
#include <sluice/detail/data_description.hpp>
#include <sluice/error.hpp>
#include <sluice/index_walk.hpp>

namespace sluice {

/// The indices `[begin, end)` of one dimension; empty if `end <= begin`.
struct interval {
  std::ptrdiff_t begin = 0;
  std::ptrdiff_t end = 0;

  interval() = default;
  template <std::integral End>
  SLUICE_HOST_DEVICE constexpr interval(End last) : end(static_cast<std::ptrdiff_t>(last)) {}
  template <std::integral Begin, std::integral End>
  SLUICE_HOST_DEVICE constexpr interval(Begin first, End last)
      : begin(static_cast<std::ptrdiff_t>(first)), end(static_cast<std::ptrdiff_t>(last)) {}
};

/// A rectangular index space. Each dimension is an extent or a pair of bounds:
/// `box(n)`, `box({1, n})`, `box<2>({m, n})`, `box<2>({1, m}, {1, n})`.
template <std::size_t Rank = 1>
class box {
  static_assert(Rank >= 1 && Rank <= 4, "sluice: a box has 1 to 4 dimensions");

 public:
  static constexpr std::size_t rank = Rank;

  box() = default;
  SLUICE_HOST_DEVICE constexpr explicit box(interval x)
    requires(Rank == 1)
      : bounds_{x} {}
  SLUICE_HOST_DEVICE constexpr box(interval x, interval y)
    requires(Rank == 2)
      : bounds_{x, y} {}
  SLUICE_HOST_DEVICE constexpr box(interval x, interval y, interval z)
    requires(Rank == 3)
      : bounds_{x, y, z} {}
  SLUICE_HOST_DEVICE constexpr box(interval x, interval y, interval z, interval w)
    requires(Rank == 4)
      : bounds_{x, y, z, w} {}

  box(std::initializer_list<interval> list) {
    const interval* given = list.begin();
    if (Rank == 1 && list.size() == 2 && given[0].begin == 0 && given[1].begin == 0) {
      bounds_[0] = {given[0].end, given[1].end};
      return;
    }
    if (list.size() != Rank) {
      throw usage_error(
          "box: the list needs one extent or one pair of bounds for each dimension. Name the number "
          "of dimensions, as in box<3>({l, m, n}).");
    }
    for (std::size_t d = 0; d < Rank; ++d) bounds_[d] = given[d];
  }

  [[nodiscard]] SLUICE_HOST_DEVICE constexpr std::ptrdiff_t get_begin(std::size_t d) const { return bounds_[d].begin; }
  [[nodiscard]] SLUICE_HOST_DEVICE constexpr std::ptrdiff_t get_end(std::size_t d) const { return bounds_[d].end; }
  [[nodiscard]] SLUICE_HOST_DEVICE constexpr std::size_t extent(std::size_t d) const {
    return get_end(d) > get_begin(d) ? static_cast<std::size_t>(get_end(d) - get_begin(d)) : 0;
  }
  [[nodiscard]] SLUICE_HOST_DEVICE constexpr std::size_t size() const {
    std::size_t product = 1;
    for (std::size_t d = 0; d < Rank; ++d) product *= extent(d);
    return product;
  }

  [[nodiscard]] SLUICE_HOST_DEVICE constexpr index_walk<Rank> begin() const { return {*this, 0, size(), 1}; }
  [[nodiscard]] SLUICE_HOST_DEVICE constexpr typename index_walk<Rank>::end_marker end() const { return {}; }

  SLUICE_HOST_DEVICE constexpr interval& operator[](std::size_t d) { return bounds_[d]; }

 private:
  interval bounds_[Rank];
};

box(interval) -> box<1>;
box(std::initializer_list<interval>) -> box<1>;
box(interval, interval) -> box<2>;
box(interval, interval, interval) -> box<3>;
box(interval, interval, interval, interval) -> box<4>;

/// Anything with a rank and an extent in each dimension: a box, or the shape of a slice.
template <class S>
concept index_space = requires(const S& space) {
  { S::rank } -> std::convertible_to<std::size_t>;
  { space.extent(0) } -> std::same_as<std::size_t>;
};

/// A shape of the user's own, which numbers its indices. `index_to_coords` gives a tuple or an array of them.
template <class S>
concept numbered_space = !index_space<S> && requires(const S& space) {
  typename S::coords_t;
  { space.size() } -> std::convertible_to<std::size_t>;
  &S::index_to_coords;
};

namespace detail {
/// `Space` is an index_space or a slice.
template <class Space>
SLUICE_HOST_DEVICE constexpr auto to_box(const Space& space) {
  if constexpr (requires { space.get_begin(0); }) {
    return space;
  } else {
    constexpr std::size_t rank = [] {
      if constexpr (index_space<Space>) {
        return Space::rank;
      } else {
        return Space::rank();
      }
    }();
    box<rank> result;
    for (std::size_t d = 0; d < rank; ++d) result[d] = space.extent(d);
    return result;
  }
}

template <index_space Space>
constexpr index_range to_range(const Space& space) {
  const auto bounds = to_box(space);
  index_range range{.rank = Space::rank};
  for (std::size_t d = 0; d < Space::rank; ++d) {
    range.begin[d] = bounds.get_begin(d);
    range.extents[d] = bounds.extent(d);
  }
  return range;
}
}  // namespace detail

/// `space` without a border of `Width` on every side.
template <std::size_t Width, index_space Space>
SLUICE_HOST_DEVICE constexpr box<Space::rank> inner(const Space& space) {
  auto result = detail::to_box(space);
  for (std::size_t d = 0; d < Space::rank; ++d) {
    result[d].begin += static_cast<std::ptrdiff_t>(Width);
    result[d].end -= static_cast<std::ptrdiff_t>(Width);
  }
  return result;
}

}  // namespace sluice

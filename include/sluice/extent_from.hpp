// A parallel_for whose extent an earlier task computes.
#pragma once

#include <concepts>
#include <cstddef>
#include <sluice/logical_data.hpp>

namespace sluice {

/// It is ordered like a read of the scalar, and like a token gives the body no argument.
template <std::integral Count>
struct computed_extent {
  using view = void_interface;
  using argument = void_interface;
  using count = Count;
  static constexpr bool reduces = false;

  detail::access access;
};

/// In place of a shape: the indices from 0 to below the value that `count` has when the task runs.
template <std::integral Count>
computed_extent<Count> extent_from(const logical_data<scalar_view<Count>>& count) {
  return {count.read().access};
}

namespace detail {

template <class Dependency>
inline constexpr bool is_computed_extent = false;
template <class Count>
inline constexpr bool is_computed_extent<computed_extent<Count>> = true;

/// Where a loop finds its extent.
template <class Count, std::size_t Access>
struct extent_source {
  static constexpr std::size_t access = Access;

  SLUICE_HOST_DEVICE static std::size_t read(const void* scalar) {
    const Count count = *static_cast<const Count*>(scalar);
    return count > 0 ? static_cast<std::size_t>(count) : 0;
  }
};

using fixed_extent = extent_source<std::size_t, no_access>;

template <std::size_t Access, class... Dependencies>
struct find_extent {
  using type = fixed_extent;
};
template <std::size_t Access, class Next, class... Rest>
struct find_extent<Access, Next, Rest...> : find_extent<Access + view_traits<typename Next::view>::accesses, Rest...> {
};
template <std::size_t Access, class Count, class... Rest>
struct find_extent<Access, computed_extent<Count>, Rest...> {
  using type = extent_source<Count, Access>;
};

}  // namespace detail
}  // namespace sluice

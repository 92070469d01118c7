// Turns what a user may wrap into a slice or a scalar_view.
#pragma once

#include <cstddef>
#include <ranges>
#include <sluice/detail/view_traits.hpp>
#include <tuple>
#include <type_traits>
#include <utility>

namespace sluice::detail {

template <class T>
scalar_view<T> view_of(scalar_view<T> scalar) {
  return scalar;
}

template <class T, class Extents, class Layout>
slice<T, Extents::rank()> view_of(const ::cuda::std::mdspan<T, Extents, Layout>& array) {
  return [&]<std::size_t... D>(std::index_sequence<D...>) {
    return make_slice(array.data_handle(), std::tuple{array.extent(D)...}, array.stride(D)...);
  }(std::make_index_sequence<Extents::rank()>{});
}

/// A built-in array of several dimensions keeps its memory order: `a[j][i]` is element `(i, j)`.
template <std::ranges::contiguous_range Range>
  requires std::ranges::sized_range<Range>
auto view_of(Range& range) {
  if constexpr (std::rank_v<Range> > 1) {
    return [&]<std::size_t... D>(std::index_sequence<D...>) {
      auto* first = reinterpret_cast<std::remove_all_extents_t<Range>*>(&range);
      return make_slice(first, std::extent_v<Range, std::rank_v<Range> - 1 - D>...);
    }(std::make_index_sequence<std::rank_v<Range>>{});
  } else {
    return make_slice(std::ranges::data(range), std::ranges::size(range));
  }
}

/// Such as thrust::device_vector, whose data() wraps the pointer.
template <class T>
concept fancy_vector = !std::ranges::contiguous_range<T> && requires(T& vector) {
  requires std::is_pointer_v<decltype(vector.data().get())>;
  vector.size();
};

template <fancy_vector Vector>
auto view_of(Vector& vector) {
  return make_slice(vector.data().get(), vector.size());
}

template <class T>
  requires std::is_arithmetic_v<T>
scalar_view<T> view_of(T& value) {
  return scalar_view<T>(&value);
}

template <class T>
concept viewable = requires(T& object) { detail::view_of(object); };

/// Whether the elements outlive the expression that names them.
template <class T>
concept outlives_call = std::is_lvalue_reference_v<T> || std::ranges::borrowed_range<T> ||
                        !(std::ranges::range<T> || fancy_vector<T> || std::is_arithmetic_v<T>);

template <class View>
shape_of<View> shape_of_view([[maybe_unused]] const View& data) {
  if constexpr (view_traits<View>::rank == 0) {
    return {};
  } else {
    return shape_of<View>(data);
  }
}

template <class View>
data_description describe_user_data(const View& data, data_place where) {
  using element = typename view_traits<View>::element;
  data_description description = describe(shape_of_view(data));
  user_array array{nullptr, {1, 1, 1, 1}, where.get(), !std::is_const_v<element>};
  if constexpr (view_traits<View>::rank == 0) {
    array.address = const_cast<std::remove_const_t<element>*>(data.addr);
  } else {
    array.address = const_cast<std::remove_const_t<element>*>(data.data_handle());
    for (std::size_t d = 0; d < View::rank(); ++d) array.strides[d] = data.stride(d);
  }
  description.array = array;
  return description;
}

}  // namespace sluice::detail

namespace sluice {

/// A contiguous range, a Thrust vector, a strided mdspan, a scalar_view or a number, and not a temporary that owns its
/// elements.
template <class T>
concept wrappable = detail::viewable<std::remove_reference_t<T>> && detail::outlives_call<T>;

}  // namespace sluice

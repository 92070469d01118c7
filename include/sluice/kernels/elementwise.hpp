// Bodies of the tasks that the context itself submits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <sluice/box.hpp>
#include <sluice/detail/body_traits.hpp>
#include <sluice/detail/view_traits.hpp>
#include <utility>

namespace sluice::detail {

// Data that only Sluice has allocated is packed, whatever its rank. So is any scalar.
template <class T>
struct fill_elements {
  T value;

  template <class View>
  SLUICE_HOST_DEVICE void operator()([[maybe_unused]] std::size_t i, const View& data) const {
    if constexpr (view_traits<View>::rank == 0) {
      *data = value;
    } else {
      data.data_handle()[i] = value;
    }
  }
};

struct add_one {
  SLUICE_HOST_DEVICE void operator()(std::size_t /*index*/, scalar_view<std::uint64_t> count) const { ++*count; }
};

/// Negative counts become 0.
template <class Count>
struct copy_count {
  SLUICE_HOST_DEVICE void operator()(std::size_t /*index*/, scalar_view<std::uint64_t> to,
                                     scalar_view<const Count> from) const {
    *to = *from > 0 ? static_cast<std::uint64_t>(*from) : 0;
  }
};

template <class T>
struct is_not_zero {
  SLUICE_HOST_DEVICE bool operator()(scalar_view<T> value) const { return *value != 0; }
};

struct take_one {
  SLUICE_HOST_DEVICE bool operator()(scalar_view<std::uint64_t> left) const {
    if (*left == 0) return false;
    --*left;
    return true;
  }
};

/// Calls `Action::apply_op` with the elements of two data at each index. A scalar's loop has one index.
template <class View, class Action, class Dimensions = std::make_index_sequence<view_traits<View>::rank>>
struct for_each_pair;

template <class View, class Action, std::size_t... D>
struct for_each_pair<View, Action, std::index_sequence<D...>> {
  template <class Other>
  SLUICE_HOST_DEVICE void operator()(typename index_of<D>::type... indices, const View& a, const Other& b) const {
    Action::apply_op(a(indices...), b(indices...));
  }
};

template <class View, class Action>
struct for_each_pair<View, Action, std::index_sequence<>> {
  template <class Other>
  SLUICE_HOST_DEVICE void operator()(std::size_t /*index*/, const View& a, const Other& b) const {
    Action::apply_op(*a, *b);
  }
};

struct exchange_values {
  template <class T>
  SLUICE_HOST_DEVICE static void apply_op(T& a, T& b) {
    const T first = a;
    a = b;
    b = first;
  }
};

struct assign_value {
  template <class T>
  SLUICE_HOST_DEVICE static void apply_op(T& into, const T& from) {
    into = from;
  }
};

/// A private copy is packed.
template <class Reducer>
struct make_neutral {
  template <class View>
  SLUICE_HOST_DEVICE void operator()([[maybe_unused]] std::size_t i, const View& data) const {
    if constexpr (view_traits<View>::rank == 0) {
      Reducer::init_op(*data);
    } else {
      Reducer::init_op(data.data_handle()[i]);
    }
  }
};

}  // namespace sluice::detail

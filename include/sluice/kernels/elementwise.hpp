// Bodies of the tasks that the context itself submits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <sluice/box.hpp>
#include <sluice/detail/view_traits.hpp>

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

struct take_one {
  SLUICE_HOST_DEVICE bool operator()(scalar_view<std::uint64_t> left) const {
    if (*left == 0) return false;
    --*left;
    return true;
  }
};

template <class View>
struct swap_elements {
  using index = std::size_t;

  SLUICE_HOST_DEVICE void operator()([[maybe_unused]] index i, const View& a, const View& b) const {
    if constexpr (view_traits<View>::rank == 0) {
      exchange(*a, *b);
    } else {
      at(a, b, i);
    }
  }
  SLUICE_HOST_DEVICE void operator()(index i, index j, const View& a, const View& b) const { at(a, b, i, j); }
  SLUICE_HOST_DEVICE void operator()(index i, index j, index k, const View& a, const View& b) const {
    at(a, b, i, j, k);
  }
  SLUICE_HOST_DEVICE void operator()(index i, index j, index k, index l, const View& a, const View& b) const {
    at(a, b, i, j, k, l);
  }

 private:
  template <class... Indices>
  SLUICE_HOST_DEVICE static void at(const View& a, const View& b, Indices... indices) {
    exchange(a(indices...), b(indices...));
  }

  template <class T>
  SLUICE_HOST_DEVICE static void exchange(T& a, T& b) {
    const T first = a;
    a = b;
    b = first;
  }
};

}  // namespace sluice::detail

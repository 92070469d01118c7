// What loops and branches take.
#pragma once

#include <concepts>
#include <cstdint>
#include <sluice/logical_data.hpp>
#include <sluice/tasks/condition.hpp>

namespace sluice {

/// A loop's body may take one of these. Its tasks can then read the number of the pass, from 0.
using pass_number = logical_data<scalar_view<const std::uint64_t>>;

using conditional_handle = logical_data<scalar_view<unsigned>>;

namespace detail {
template <class T>
inline constexpr bool is_integer_scalar = false;
template <std::integral T>
inline constexpr bool is_integer_scalar<logical_data<scalar_view<T>>> = true;
}  // namespace detail

template <class Body>
concept loop_body = std::invocable<Body> || std::invocable<Body, const pass_number&>;

/// A condition, or a logical scalar of an integer type or bool.
template <class Test>
concept flow_test = std::same_as<Test, loop_test> || detail::is_integer_scalar<Test>;

/// An integer of the host, or a logical scalar.
template <class Number>
concept flow_number = std::integral<Number> || detail::is_integer_scalar<Number>;

/// What switch_case takes first. It also notes the place of the call, which cannot follow the bodies.
struct case_index {
  template <std::integral Number>
  case_index(Number number, detail::source_site where = detail::source_site::current())
      : on_host(static_cast<std::uint64_t>(number)), site(where) {}
  template <std::integral Number>
  case_index(const logical_data<scalar_view<Number>>& number,
             detail::source_site where = detail::source_site::current())
      : is_scalar(true), scalar(number.untyped()), site(where) {}

  bool is_scalar = false;
  detail::datum_ref scalar;
  std::uint64_t on_host = 0;
  detail::source_site site;
};

}  // namespace sluice

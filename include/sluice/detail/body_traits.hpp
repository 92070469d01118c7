// Which processors a body was compiled for, and whether its signature fits.
#pragma once

#include <cstddef>
#include <sluice/detail/slots.hpp>
#include <sluice/detail/task_request.hpp>
#include <string_view>
#include <type_traits>
#include <utility>

namespace sluice::detail {
inline namespace SLUICE_COMPILER {

#ifdef __NVCC__
/// C++ has no trait for closure types, so this reads the type's name: as nvcc's front end spells it, and as the
/// host compiler behind it does.
template <class T>
constexpr bool is_lambda() {
  constexpr std::string_view name = __PRETTY_FUNCTION__;
  constexpr auto npos = std::string_view::npos;
  return name.find("T = lambda [") != npos || name.find("T = (lambda at ") != npos ||
         (name.find("<lambda(") != npos && name.ends_with(")>]"));
}

template <class Body>
constexpr body_target target_of() {
  if constexpr (__nv_is_extended_device_lambda_closure_type(Body)) {
    return body_target::gpu;
  } else if constexpr (__nv_is_extended_host_device_lambda_closure_type(Body)) {
    return body_target::both;
  } else {
    return std::is_class_v<Body> && !is_lambda<Body>() ? body_target::both : body_target::cpu;
  }
}
#else
template <class Body>
constexpr body_target target_of() {
  return body_target::cpu;
}
#endif

}  // namespace SLUICE_COMPILER

/// Repeats std::size_t for a pack of dimensions. nvcc would expand a plain alias too early.
template <std::size_t>
struct index_of {
  using type = std::size_t;
};

/// Checks a parallel_for body. For a `__device__` lambda this works only in nvcc's device pass.
template <class Body, class Indices, class Slots>
struct loop_signature;

template <class Body, std::size_t... Dimensions, std::size_t A, std::size_t W, std::size_t P, class... Slots>
struct loop_signature<Body, std::index_sequence<Dimensions...>, slot_list<A, W, P, Slots...>> {
  template <class Slot, class Probed>
  using probe = std::conditional_t<std::is_same_v<Slot, Probed>, typename Slot::argument, typename Slot::argument&>;

  // A body that takes a temporary would accumulate into its own copy.
  template <class Probed>
  static constexpr bool loses_result() {
    if constexpr (Probed::reduces) {
      return std::is_invocable_v<const Body&, typename index_of<Dimensions>::type..., probe<Slots, Probed>...>;
    } else {
      return false;
    }
  }

  static constexpr bool fits =
      std::is_invocable_v<const Body&, typename index_of<Dimensions>::type..., typename Slots::argument&...>;
  static_assert(fits,
                "sluice: a parallel_for body takes one index for each dimension, then one argument for each "
                "dependency that is not a token (read() gives a view of const elements, reduce() a T&), and is not "
                "mutable");
  static_assert(!fits || !(loses_result<Slots>() || ...),
                "sluice: a parallel_for body must take the argument of reduce() as T& or auto&");
};

/// Checks a condition's body, under the same terms.
template <class Body, class... Views>
constexpr bool check_condition_signature() {
  constexpr bool fits = std::is_invocable_v<const Body&, Views&...>;
  static_assert(fits, "sluice: a condition takes one argument for each dependency that is not a token, and no index");
  if constexpr (fits) {
    constexpr bool decides =
        std::is_constructible_v<bool, decltype(std::declval<const Body&>()(std::declval<Views&>()...))>;
    static_assert(decides, "sluice: a condition must return a bool");
    return decides;
  } else {
    return false;
  }
}

}  // namespace sluice::detail

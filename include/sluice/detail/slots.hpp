// Maps a task's dependencies to the arguments of its body.
#pragma once

#include <cstddef>
#include <sluice/detail/view_traits.hpp>
#include <type_traits>

namespace sluice::detail {

inline constexpr std::size_t partial_alignment = 16;

/// One argument of a body, and where its parts are found.
template <class Dependency, std::size_t Access, std::size_t Pointer, std::size_t Word, std::size_t Partial>
struct slot {
  using dependency = Dependency;
  using view = typename Dependency::view;
  using argument = typename Dependency::argument;
  static constexpr bool reduces = Dependency::reduces;
  static constexpr std::size_t access = Access;    ///< Among the task's accesses.
  static constexpr std::size_t pointer = Pointer;  ///< Among a kernel's pointers.
  static constexpr std::size_t word = Word;        ///< Among a kernel's extents and strides.
  static constexpr std::size_t partial = Partial;  ///< In bytes, within one partial result.

  static_assert(!reduces || alignof(argument) <= partial_alignment,
                "sluice: a reduced value may be aligned to at most 16 bytes");
};

template <std::size_t Accesses, std::size_t Words, std::size_t PartialSize, class... Slots>
struct slot_list {
  static constexpr std::size_t accesses = Accesses;
  static constexpr std::size_t pointers = (view_traits<typename Slots::view>::accesses + ... + 0);
  static constexpr std::size_t words = Words;
  static constexpr std::size_t partial_size = PartialSize;
};

template <bool WithTokens, class List, class... Dependencies>
struct lay_out {
  using type = List;
};

template <bool WithTokens, std::size_t Accesses, std::size_t Words, std::size_t Partial, class... Slots, class Next,
          class... Rest>
struct lay_out<WithTokens, slot_list<Accesses, Words, Partial, Slots...>, Next, Rest...> {
  using traits = view_traits<typename Next::view>;
  static constexpr std::size_t pointer = slot_list<Accesses, Words, Partial, Slots...>::pointers;
  static constexpr std::size_t partial =
      Next::reduces ? round_up(sizeof(typename Next::argument), partial_alignment) : 0;
  using added = slot_list<Accesses + traits::accesses, Words + traits::words, Partial + partial, Slots...,
                          slot<Next, Accesses, pointer, Words, Partial>>;
  using skipped = slot_list<Accesses + 1, Words, Partial, Slots...>;
  using type =
      typename lay_out<WithTokens, std::conditional_t<WithTokens || traits::kind != data_kind::token, added, skipped>,
                       Rest...>::type;
};

template <class... Dependencies>
using slots_without_tokens = typename lay_out<false, slot_list<0, 0, 0>, Dependencies...>::type;

template <class... Dependencies>
using slots_with_tokens = typename lay_out<true, slot_list<0, 0, 0>, Dependencies...>::type;

template <class Slot>
struct argument_of {
  typename Slot::argument value;
};

/// The views and accumulators of one thread.
template <class... Slots>
struct arguments : argument_of<Slots>... {
  template <class Slot>
  SLUICE_HOST_DEVICE typename Slot::argument& get() {
    return static_cast<argument_of<Slot>&>(*this).value;
  }
};

template <class Body, class... Leading, std::size_t A, std::size_t W, std::size_t P, class... Slots>
constexpr bool is_callable_with(slot_list<A, W, P, Slots...> /*slots*/) {
  return std::is_invocable_v<Body&, Leading..., typename Slots::argument&...>;
}

/// Whether `Body` can be called with `Leading...` and then the slots' arguments. As a partial specialization, it would
/// make nvcc 13.0 crash on any error in a generic body.
template <class Body, class Slots, class... Leading>
inline constexpr bool accepts = is_callable_with<Body, Leading...>(Slots{});

template <class Body, std::size_t A, std::size_t W, std::size_t P, class... Slots, class... Leading>
decltype(auto) call_with_views(Body& body, slot_list<A, W, P, Slots...> /*slots*/, [[maybe_unused]] const view* views,
                               Leading... leading) {
  [[maybe_unused]] arguments<Slots...> typed{{make_view<typename Slots::view>(views[Slots::access])}...};
  return body(leading..., typed.template get<Slots>()...);
}

}  // namespace sluice::detail

// Lets a user's struct of views be a view itself. To the runtime, each member is a datum of its own.
#pragma once

#include <cstddef>
#include <cstring>
#include <sluice/detail/view_traits.hpp>
#include <tuple>
#include <type_traits>
#include <utility>

namespace sluice::detail {

template <class S>
concept declared_struct = requires(const S& value) { sluice_members_of(value); };

/// A member that is a plain number travels as the extent of a token.
template <class T>
struct constant_traits {
  static_assert((std::is_arithmetic_v<T> || std::is_enum_v<T>) && sizeof(T) <= sizeof(std::size_t),
                "sluice: the members of a SLUICE_VIEW struct are slices, scalar_views and numbers");

  using element = const T;
  static constexpr data_kind kind = data_kind::token;
  static constexpr std::size_t rank = 1;
  static constexpr std::size_t words = 1;
  static const data_type* type() { return &data_type_of<T, kind, rank>; }

  static data_description describe(T value) {
    data_description description{.type = type(), .extents = {0, 1, 1, 1}};
    std::memcpy(description.extents.data(), &value, sizeof value);
    return description;
  }

  SLUICE_HOST_DEVICE static T make(void* /*address*/, const std::size_t* extents, const std::size_t* /*strides*/) {
    T value;
    memcpy(&value, extents, sizeof value);
    return value;
  }
};

template <class Member>
inline constexpr bool is_view_member = requires { view_traits<Member>::rank; };

template <class Member>
using member_traits = std::conditional_t<is_view_member<Member>, view_traits<Member>, constant_traits<Member>>;

template <class S, class Members, class Indices>
struct struct_traits;

template <class S, class... Members, std::size_t... I>
struct struct_traits<S, std::tuple<Members...>, std::index_sequence<I...>> {
  static_assert(!(declared_struct<Members> || ...), "sluice: a SLUICE_VIEW struct cannot hold another");

  using members = std::tuple<Members...>;
  using element = std::byte;
  using read_only = S;
  static constexpr data_kind kind = data_kind::structure;
  static constexpr std::size_t accesses = sizeof...(Members);
  static constexpr std::size_t words = (member_traits<Members>::words + ...);

  static S make(const view* views) {
    return S{member_traits<Members>::make(views[I].address, views[I].extents.data(), views[I].strides.data() + 1)...};
  }

  SLUICE_HOST_DEVICE static S make(void* const* pointers, const std::size_t* all_words) {
    return S{member_traits<Members>::make(pointers[I], all_words + words_before<I>,
                                          all_words + words_before<I> + member_traits<Members>::rank)...};
  }

 private:
  template <std::size_t Index>
  static constexpr std::size_t words_before = ((I < Index ? member_traits<Members>::words : 0) + ...);
};

template <class S>
using members_of = decltype(sluice_members_of(std::declval<const S&>()));

template <declared_struct S>
struct view_traits<S> : struct_traits<S, members_of<S>, std::make_index_sequence<std::tuple_size_v<members_of<S>>>> {};

}  // namespace sluice::detail

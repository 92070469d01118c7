// The numbers that make up an element. Dumps and checks need them to skip padding, apply tolerances and find NaN.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): CUDA's spellings
struct __half;
struct __nv_bfloat16;
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

/// Declares the members of a struct, once, in the struct's namespace: `SLUICE_FIELDS(particle, position, mass);`
/// Members may be numbers, arrays, `complex`, CUDA's vector types and other declared structs. Those left out are
/// neither dumped nor checked. Give a template's instance a name with `using` first.
#define SLUICE_FIELDS(type, ...)                                                                                  \
  [[maybe_unused]] inline void sluice_list_fields(::std::type_identity<type>, ::sluice::detail::field_list& list, \
                                                  const ::std::string& name, ::std::size_t offset) {              \
    SLUICE_EXPAND(SLUICE_EACH_FIELD(type, __VA_ARGS__))                                                           \
  }                                                                                                               \
  static_assert(::std::is_class_v<type>, "sluice: SLUICE_FIELDS takes a struct, and then the names of its members")

#define SLUICE_EACH_FIELD(type, member, ...)                                                          \
  list.add<decltype(type::member)>(list.member_name(name, #member), offset + offsetof(type, member)); \
  __VA_OPT__(SLUICE_EACH_FIELD_AGAIN SLUICE_PARENTHESES(type, __VA_ARGS__))
#define SLUICE_EACH_FIELD_AGAIN() SLUICE_EACH_FIELD
#define SLUICE_PARENTHESES ()
// Each scan of the arguments expands one more member.
#define SLUICE_EXPAND(...) SLUICE_EXPAND_16(SLUICE_EXPAND_16(SLUICE_EXPAND_16(SLUICE_EXPAND_16(__VA_ARGS__))))
#define SLUICE_EXPAND_16(...) SLUICE_EXPAND_4(SLUICE_EXPAND_4(SLUICE_EXPAND_4(SLUICE_EXPAND_4(__VA_ARGS__))))
#define SLUICE_EXPAND_4(...) SLUICE_EXPAND_1(SLUICE_EXPAND_1(SLUICE_EXPAND_1(SLUICE_EXPAND_1(__VA_ARGS__))))
#define SLUICE_EXPAND_1(...) __VA_ARGS__

namespace sluice::detail {

enum class number_kind : std::uint8_t { boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64 };

/// `count` numbers of one kind, side by side.
struct field {
  std::string name;  ///< Empty if the element is a plain number.
  number_kind kind;
  std::size_t offset;
  std::size_t count;
};

template <class T>
concept plain_number = (std::is_arithmetic_v<T> && sizeof(T) <= 8 && (std::integral<T> || sizeof(T) >= 4)) ||
                       std::is_enum_v<T> || std::same_as<T, __half> || std::same_as<T, __nv_bfloat16>;

template <plain_number T>
constexpr number_kind kind_of() {
  if constexpr (std::same_as<T, bool>) {
    return number_kind::boolean;
  } else if constexpr (std::is_enum_v<T>) {
    return kind_of<std::underlying_type_t<T>>();
  } else if constexpr (std::is_class_v<T>) {
    return std::same_as<T, __half> ? number_kind::f16 : number_kind::bf16;
  } else if constexpr (std::floating_point<T>) {
    return sizeof(T) == 4 ? number_kind::f32 : number_kind::f64;
  } else {
    const number_kind smallest = std::is_signed_v<T> ? number_kind::i8 : number_kind::u8;
    return static_cast<number_kind>(static_cast<int>(smallest) + std::countr_zero(sizeof(T)));
  }
}

template <class T>
concept complex_like = requires(const T& z) { z.real() + z.imag(); } && sizeof(T) == 2 * sizeof(typename T::value_type);

template <class T>
concept array_like = requires(T& array) {
  { array.data() } -> std::same_as<typename T::value_type*>;
  requires sizeof(T) == T{}.size() * sizeof(typename T::value_type);
};

/// How many of the members x, y, z and w a type like `float3` has, if they are all that it has. Otherwise 0.
template <class T>
constexpr std::size_t vector_length() {
  if constexpr (requires { requires plain_number<decltype(T::x)> && std::is_standard_layout_v<T>; }) {
    using number = decltype(T::x);
    constexpr bool y = requires { requires std::same_as<decltype(T::y), number> && offsetof(T, y) == sizeof(number); };
    constexpr bool z = y && requires { requires std::same_as<decltype(T::z), number>; };
    constexpr bool w =
        z && requires { requires std::same_as<decltype(T::w), number> && offsetof(T, w) > offsetof(T, z); };
    constexpr std::size_t length = std::size_t{1} + y + z + w;
    return sizeof(T) == length * sizeof(number) && offsetof(T, x) == 0 ? length : 0;
  } else {
    return 0;
  }
}

struct field_list {
  std::vector<field> fields;
  bool complete = true;     ///< No part was of an unknown type.
  bool is_complex = false;  ///< The whole element is one complex number.

  static std::string member_name(const std::string& outer, const char* member);
  static std::string element_name(const std::string& outer, std::size_t index);
  void add_numbers(const std::string& name, number_kind kind, std::size_t offset, std::size_t count);

  template <class Declared>
  void add([[maybe_unused]] const std::string& name, [[maybe_unused]] std::size_t offset) {
    using type = std::remove_cv_t<Declared>;
    if constexpr (requires { sluice_list_fields(std::type_identity<type>{}, *this, name, offset); }) {
      sluice_list_fields(std::type_identity<type>{}, *this, name, offset);
    } else if constexpr (plain_number<type>) {
      add_numbers(name, kind_of<type>(), offset, 1);
    } else if constexpr (std::is_bounded_array_v<type>) {
      add_array<std::remove_cv_t<std::remove_extent_t<type>>>(name, offset, std::extent_v<type>);
    } else if constexpr (array_like<type>) {
      add_array<typename type::value_type>(name, offset, type{}.size());
    } else if constexpr (complex_like<type>) {
      is_complex = name.empty();
      add<typename type::value_type>(member_name(name, "real"), offset);
      add<typename type::value_type>(member_name(name, "imag"), offset + sizeof(type) / 2);
    } else if constexpr (vector_length<type>() > 0) {
      constexpr const char* names[] = {"x", "y", "z", "w"};
      for (std::size_t i = 0; i < vector_length<type>(); ++i) {
        add<decltype(type::x)>(member_name(name, names[i]), offset + i * sizeof(type::x));
      }
    } else {
      complete = false;
    }
  }

  template <class Element>
  void add_array(const std::string& name, std::size_t offset, std::size_t count) {
    if constexpr (plain_number<Element>) {
      add_numbers(name, kind_of<Element>(), offset, count);
    } else {
      for (std::size_t i = 0; i < count; ++i) add<Element>(element_name(name, i), offset + i * sizeof(Element));
    }
  }
};

template <class T>
void list_fields_of(field_list& list) {
  list.add<T>({}, 0);
}

}  // namespace sluice::detail

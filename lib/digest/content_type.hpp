// The type and shape of a datum, in terms that a file can hold.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <sluice/fields.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "digest/words.hpp"

namespace sluice::detail {

struct element_type {
  std::string name;
  /// At their offsets in a dump, where nothing lies between them. Empty if the type is not covered.
  std::vector<field> fields;
  bool is_complex = false;

  [[nodiscard]] std::size_t packed_size() const;
  [[nodiscard]] std::size_t numbers() const;
  /// Appends a field after the last.
  void add(std::string field_name, number_kind kind, std::size_t count);
};

struct content_type {
  element_type element;
  std::vector<std::size_t> shape;  ///< Empty for a scalar.

  [[nodiscard]] std::size_t elements() const;
  [[nodiscard]] std::size_t packed_bytes() const { return elements() * element.packed_size(); }
  /// Equal for the same kinds of number and the same shape, whatever their names.
  [[nodiscard]] std::uint64_t signature() const;
  /// The hash of a value whose words have this sum.
  [[nodiscard]] std::uint64_t hash_from(std::uint64_t sum) const { return chained(signature(), sum); }
  /// The hash of a packed value.
  [[nodiscard]] std::uint64_t hash_of(const std::byte* packed) const;

  /// Of a position among the numbers: the element's indices, and the member as in `.mass` or `.v[2]`.
  [[nodiscard]] std::vector<std::size_t> coordinates_of(std::size_t number) const;
  [[nodiscard]] std::string member_of(std::size_t number) const;
};

/// `float[64, 64]`
std::string describe(const content_type& type);
/// `(3, 4).mass`, to follow a datum's name.
std::string describe_position(const content_type& type, std::size_t number);

/// NumPy's code, such as `f4`; `bf2` for bfloat16.
std::string_view code_of(number_kind kind);
std::optional<number_kind> kind_from_code(std::string_view code);

/// Nothing if there are no fields, or more runs of them than a map holds.
std::optional<element_map> map_of(const std::vector<field>& fields, std::size_t element_size);
word_array words_of(const element_map& element, void* address, const dimensions& extents, const dimensions& strides);

}  // namespace sluice::detail

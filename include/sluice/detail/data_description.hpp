// Data with its type erased.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <sluice/places.hpp>
#include <typeinfo>

namespace sluice::detail {

inline constexpr std::size_t max_rank = 4;
inline constexpr std::size_t max_alignment = 256;

/// Extents or strides, in elements. Dimensions past the rank have extent 1.
using dimensions = std::array<std::size_t, max_rank>;

enum class data_kind : std::uint8_t { array, scalar, token, structure };

struct field_list;

/// There is one of these for each type of view.
struct data_type {
  data_kind kind;
  std::size_t rank;
  std::size_t element_size;
  const std::type_info* element;
  void (*list_fields)(field_list&) = nullptr;
};

/// One copy of a datum, as a task sees it.
struct view {
  const data_type* type;
  void* address;
  dimensions extents;
  dimensions strides;
};

struct index_range {
  std::size_t rank = 1;
  std::array<std::ptrdiff_t, max_rank> begin{};
  dimensions extents{1, 1, 1, 1};
};

struct part_description {
  index_range bounds;
  index_range with_halo;
};

struct user_array {
  void* address;
  dimensions strides;
  place where;
  bool writable;
};

struct data_description {
  const data_type* type;
  dimensions extents{1, 1, 1, 1};
  std::optional<user_array> array = std::nullopt;
};

}  // namespace sluice::detail

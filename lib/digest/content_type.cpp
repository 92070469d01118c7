#include "digest/content_type.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <numeric>
#include <sluice/detail/extent.hpp>
#include <utility>

#include "digest/digest.hpp"

namespace sluice::detail {
namespace {

constexpr std::array<std::string_view, 13> number_codes{"b1", "i1", "i2", "i4",  "i8", "u1", "u2",
                                                        "u4", "u8", "f2", "bf2", "f4", "f8"};

std::string joined(const std::vector<std::size_t>& numbers) {
  std::string text;
  for (const std::size_t number : numbers) text += (text.empty() ? "" : ", ") + std::to_string(number);
  return text;
}

}  // namespace

std::string field_list::member_name(const std::string& outer, const char* member) {
  return outer.empty() ? member : outer + "." + member;
}

std::string field_list::element_name(const std::string& outer, std::size_t index) {
  return outer + "[" + std::to_string(index) + "]";
}

void field_list::add_numbers(const std::string& name, number_kind kind, std::size_t offset, std::size_t count) {
  fields.push_back({name, kind, offset, count});
}

std::size_t element_type::packed_size() const {
  return fields.empty() ? 0 : fields.back().offset + fields.back().count * size_of(fields.back().kind);
}

std::size_t element_type::numbers() const {
  return std::transform_reduce(fields.begin(), fields.end(), std::size_t{0}, std::plus{}, std::mem_fn(&field::count));
}

void element_type::add(std::string field_name, number_kind kind, std::size_t count) {
  fields.push_back({std::move(field_name), kind, packed_size(), count});
}

std::size_t content_type::elements() const {
  return std::reduce(shape.begin(), shape.end(), std::size_t{1}, std::multiplies{});
}

std::uint64_t content_type::signature() const {
  std::uint64_t hash = chained(element.is_complex ? 1 : 0, shape.size());
  for (const std::size_t extent : shape) hash = chained(hash, extent);
  for (auto run = element.fields.begin(); run != element.fields.end();) {
    const number_kind kind = run->kind;
    std::size_t count = 0;
    for (; run != element.fields.end() && run->kind == kind; ++run) count += run->count;
    hash = chained(chained(hash, static_cast<std::uint64_t>(kind)), count);
  }
  return hash;
}

std::uint64_t content_type::hash_of(const std::byte* packed) const {
  const std::optional<element_map> map = map_of(element.fields, element.packed_size());
  if (!map) return hash_from(0);
  const word_array array = words_of(*map, const_cast<std::byte*>(packed), {elements(), 1, 1, 1}, {1, 1, 1, 1});
  return hash_from(sum_words(array, {0, array.words}));
}

std::vector<std::size_t> content_type::coordinates_of(std::size_t number) const {
  std::size_t rest = number / std::max<std::size_t>(element.numbers(), 1);
  std::vector<std::size_t> coordinates;
  coordinates.reserve(shape.size());
  for (const std::size_t extent : shape) coordinates.push_back(std::exchange(rest, rest / extent) % extent);
  return coordinates;
}

std::string content_type::member_of(std::size_t number) const {
  std::size_t within = number % std::max<std::size_t>(element.numbers(), 1);
  for (const field& each : element.fields) {
    if (within < each.count) {
      const std::string name = each.count > 1 ? field_list::element_name(each.name, within) : each.name;
      return name.empty() || name.starts_with('[') ? name : "." + name;
    }
    within -= each.count;
  }
  return "";
}

std::string describe(const content_type& type) {
  return type.element.name + (type.shape.empty() ? "" : "[" + joined(type.shape) + "]");
}

std::string describe_position(const content_type& type, std::size_t number) {
  return (type.shape.empty() ? "" : "(" + joined(type.coordinates_of(number)) + ")") + type.member_of(number);
}

std::string_view code_of(number_kind kind) { return number_codes.at(static_cast<std::size_t>(kind)); }

std::optional<number_kind> kind_from_code(std::string_view code) {
  const auto* const found = std::ranges::find(number_codes, code);
  if (found == number_codes.end()) return std::nullopt;
  return static_cast<number_kind>(found - number_codes.begin());
}

std::optional<element_map> map_of(const std::vector<field>& fields, std::size_t element_size) {
  if (fields.empty() || element_size > std::numeric_limits<std::uint32_t>::max()) return std::nullopt;
  element_map map;
  map.size = static_cast<std::uint32_t>(element_size);
  number_run* last = nullptr;
  for (const field& each : fields) {
    if (last == nullptr || last->kind != each.kind || last->offset + last->count * size_of(each.kind) != each.offset) {
      if (map.run_count == element_map::most_runs) return std::nullopt;
      last = &map.runs[map.run_count++];
      *last = {static_cast<std::uint32_t>(each.offset), 0, each.kind};
    }
    last->count += static_cast<std::uint32_t>(each.count);
    map.numbers += static_cast<std::uint32_t>(each.count);
  }
  const number_kind first = fields.front().kind;
  if (std::ranges::all_of(fields, [first](const field& each) { return each.kind == first; })) {
    map.numbers_per_word = 8 / size_of(first);
  }
  return map;
}

word_array words_of(const element_map& element, void* address, const dimensions& extents, const dimensions& strides) {
  word_array array;
  array.address = static_cast<std::byte*>(address);
  array.element = element;
  std::size_t elements = 1;
  for (std::size_t d = 0; d < max_rank; ++d) {
    array.packed = array.packed && (extents[d] == 1 || strides[d] == elements);
    array.extents[d] = extents[d];
    array.strides[d] = strides[d];
    elements *= extents[d];
  }
  array.numbers = elements * element.numbers;
  array.words = divide_up(array.numbers, element.numbers_per_word);
  const bool gapless = element.run_count == 1 && element.numbers * size_of(element.runs[0].kind) == element.size;
  if (array.packed && gapless && reinterpret_cast<std::uintptr_t>(address) % sizeof(std::uint64_t) == 0) {
    array.whole_words = array.numbers / element.numbers_per_word;
  }
  return array;
}

}  // namespace sluice::detail

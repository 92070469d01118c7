#include "compare/value_difference.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <sluice/detail/extent.hpp>
#include <span>

#include "digest/digest.hpp"

namespace sluice::detail {
namespace {

constexpr double infinite = std::numeric_limits<double>::infinity();
constexpr std::size_t most_cells_across = 96;

constexpr bool is_signed(number_kind kind) { return kind >= number_kind::i8 && kind <= number_kind::i64; }

struct number {
  std::uint64_t bits = 0;
  number_kind kind;

  number(const std::byte* address, number_kind of_kind) : kind(of_kind) {
    switch (size_of(kind)) {
      case 8: std::memcpy(&bits, address, 8); break;
      case 4: std::memcpy(&bits, address, 4); break;
      default: bits = load({const_cast<std::byte*>(address), kind});
    }
  }

  [[nodiscard]] bool is_negative() const { return bits != magnitude_of(bits, kind); }
  [[nodiscard]] std::int64_t as_signed() const {
    return static_cast<std::int64_t>(is_negative() ? bits | ~mask_of(kind) : bits);
  }

  [[nodiscard]] double value() const {
    switch (kind) {
      case number_kind::f64: return std::bit_cast<double>(bits);
      case number_kind::f32: return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
      case number_kind::bf16: return std::bit_cast<float>(static_cast<std::uint32_t>(bits << 16));
      case number_kind::f16: return is_negative() ? -half_magnitude() : half_magnitude();
      default: return is_signed(kind) ? static_cast<double>(as_signed()) : static_cast<double>(bits);
    }
  }

  [[nodiscard]] double half_magnitude() const {
    const auto exponent = static_cast<int>(bits >> 10 & 0x1F);
    const auto fraction = static_cast<double>(bits & 0x3FF);
    if (exponent == 0x1F) return fraction == 0 ? infinite : std::nan("");
    return exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  }

  /// Neighbouring numbers have neighbouring ranks, and the two zeros the same.
  [[nodiscard]] std::uint64_t rank() const {
    constexpr std::uint64_t middle = std::uint64_t{1} << 63;
    if (is_floating(kind)) return is_negative() ? middle - magnitude_of(bits, kind) : middle + bits;
    return is_signed(kind) ? middle + static_cast<std::uint64_t>(as_signed()) : bits;
  }

  [[nodiscard]] std::string text() const {
    if (!is_floating(kind)) return is_signed(kind) ? std::to_string(as_signed()) : std::to_string(bits);
    if (std::isnan(value())) return "nan";
    std::array<char, 32> digits{};
    char* const end = digits.data() + digits.size();
    return {digits.data(), kind == number_kind::f64
                               ? std::to_chars(digits.data(), end, value()).ptr
                               : std::to_chars(digits.data(), end, static_cast<float>(value())).ptr};
  }
};

struct number_pair {
  number reference;
  number candidate;

  [[nodiscard]] bool is_equal() const {
    return canonical(reference.bits, reference.kind) == canonical(candidate.bits, candidate.kind);
  }
  [[nodiscard]] bool are_finite() const {
    return is_finite(reference.bits, reference.kind) && is_finite(candidate.bits, candidate.kind);
  }
  [[nodiscard]] std::uint64_t ulps() const {
    return std::max(reference.rank(), candidate.rank()) - std::min(reference.rank(), candidate.rank());
  }
  [[nodiscard]] double absolute() const {
    if (!are_finite()) return infinite;
    // Large integers that differ may be equal as doubles.
    return is_floating(reference.kind) ? std::abs(reference.value() - candidate.value()) : static_cast<double>(ulps());
  }
};

/// Calls `visit(element, field, number, pair)` with the positions of each number of the elements `[first, last)`.
template <class Visit>
void for_each_match(const element_type& type, const std::byte* reference, const std::byte* candidate, std::size_t first,
                    std::size_t last, Visit visit) {
  std::size_t position = first * type.numbers();
  const std::size_t size = type.packed_size();
  for (std::size_t element = first; element < last; ++element) {
    for (std::size_t f = 0; f < type.fields.size(); ++f) {
      const field& member = type.fields[f];
      for (std::size_t i = 0; i < member.count; ++i) {
        const std::size_t offset = element * size + member.offset + i * size_of(member.kind);
        visit(element, f, position++,
              number_pair{{reference + offset, member.kind}, {candidate + offset, member.kind}});
      }
    }
  }
}

// The parts of a complex number are judged against its modulus.
double modulus_at(const element_type& type, const std::byte* values, std::size_t element) {
  const std::byte* const start = values + element * type.packed_size();
  const field& last = type.fields.back();
  return std::hypot(number(start, type.fields[0].kind).value(),
                    number(start + type.packed_size() - size_of(last.kind), last.kind).value());
}

std::string text_of(const element_type& type, number shown, std::size_t position) {
  const std::size_t lanes = map_of(type.fields, type.packed_size()).value_or(element_map{}).numbers_per_word;
  const word filler{filler_at(position / lanes), shown.kind, 0};
  const bool is_filler = shown.bits == filler.number(static_cast<unsigned>(position % lanes));
  return shown.text() + (is_filler && size_of(shown.kind) >= 4 ? " (left unwritten)" : "");
}

/// What one member's errors are measured against: its largest magnitude, leaving out those that dwarf all that differs.
/// Such values are sentinels, and would make any error look small.
class magnitudes {
 public:
  void add(double magnitude, bool differs) {
    if (magnitude == 0) return;
    const std::size_t index = std::bit_cast<std::uint64_t>(magnitude) >> bits_below_class;
    classes_[index].largest = std::max(classes_[index].largest, magnitude);
    ++classes_[index].count;
    ++count_;
    if (differs) highest_differing_ = std::max(highest_differing_, index);
  }

  [[nodiscard]] double scale() const {
    // A lone difference near zero is measured against the ordinary values.
    std::size_t quartile = 0;
    for (std::size_t below = classes_[0].count; 4 * below < count_;) below += classes_[++quartile].count;
    const std::size_t end = std::min(std::max(quartile, highest_differing_) + classes_above + 1, classes_.size());
    return std::ranges::max(std::span(classes_).first(end), {}, &size_class::largest).largest;
  }

 private:
  /// A class spans a factor of 256.
  static constexpr unsigned bits_below_class = 55;
  static constexpr std::size_t classes_above = 2;

  struct size_class {
    double largest = 0;
    std::size_t count = 0;
  };

  std::array<size_class, 256> classes_{};
  std::size_t count_ = 0;
  std::size_t highest_differing_ = 0;
};

}  // namespace

value_difference difference_between(const content_type& type, const std::byte* reference, const std::byte* candidate,
                                    const tolerance& allowed) {
  const element_type& element_kind = type.element;
  value_difference found;
  std::vector<magnitudes> scales(element_kind.fields.size());
  std::vector<double> largest_error(element_kind.fields.size());
  std::size_t last_counted = 0;
  const auto compare = [&](std::size_t element, std::size_t member, std::size_t position, const number_pair& pair) {
    double magnitude = std::abs(pair.reference.value());
    if (element_kind.is_complex && std::isfinite(modulus_at(element_kind, reference, element))) {
      magnitude = modulus_at(element_kind, reference, element);
    }
    if (magnitude < infinite) scales[member].add(magnitude, !pair.is_equal());
    if (pair.is_equal()) return;

    const double error = pair.absolute();
    largest_error[member] = std::max(largest_error[member], error);
    if (pair.are_finite()) {
      const bool is_close = error <= allowed.atol + allowed.rtol * magnitude || pair.ulps() <= allowed.ulps;
      if (is_floating(pair.reference.kind) && !allowed.is_exact() && is_close) return;
      found.absolute = std::max(found.absolute, error);
      if (error > 0) found.relative = std::max(found.relative, error / magnitude);
      found.ulps = std::max(found.ulps, pair.ulps());
    } else {
      ++found.not_finite;
    }
    if (found.elements == 0) {
      found.first = position;
      found.first_reference = text_of(element_kind, pair.reference, position);
      found.first_candidate = text_of(element_kind, pair.candidate, position);
    }
    if (std::exchange(last_counted, element + 1) != element + 1) ++found.elements;
  };
  for_each_match(element_kind, reference, candidate, 0, type.elements(), compare);

  for (std::size_t member = 0; member < largest_error.size(); ++member) {
    const double error = largest_error[member];
    // Against a reference of zeros, any error is total.
    if (error > 0)
      found.scaled =
          std::max(found.scaled, error == infinite ? error : error / std::max(scales[member].scale(), error));
  }
  return found;
}

double rounding_unit(const element_type& element) {
  double coarsest = 0;
  for (const field& member : element.fields) {
    if (!is_floating(member.kind)) continue;
    coarsest = std::max(coarsest, std::ldexp(1.0, -std::countr_zero(infinity_of(member.kind))));
  }
  return coarsest;
}

error_map map_errors(const content_type& type, const std::byte* reference, const std::byte* candidate,
                     std::size_t first) {
  error_map map;
  const std::size_t plane = type.shape.size() < 2 ? type.elements() : type.shape[0] * type.shape[1];
  map.width =
      type.shape.size() < 2 ? std::bit_ceil(static_cast<std::size_t>(std::ceil(std::sqrt(plane)))) : type.shape[0];
  map.height = divide_up(plane, map.width);
  map.cell_width = divide_up(map.width, most_cells_across);
  map.cell_height = divide_up(map.height, most_cells_across);
  map.columns = divide_up(map.width, map.cell_width);
  map.cells.assign(map.columns * divide_up(map.height, map.cell_height), -1);

  const std::size_t start = first / type.element.numbers() / plane * plane;
  for_each_match(type.element, reference, candidate, start, start + plane,
                 [&](std::size_t element, std::size_t /*member*/, std::size_t position, const number_pair& pair) {
                   if (pair.is_equal()) return;
                   const std::size_t within = element - start;
                   const std::size_t cell =
                       within / map.width / map.cell_height * map.columns + within % map.width / map.cell_width;
                   map.cells[cell] = std::max(map.cells[cell], pair.absolute());
                   if (position == first) map.first_cell = cell;
                 });
  return map;
}

}  // namespace sluice::detail

// Compares two values of one type, number by number.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "digest/content_type.hpp"

namespace sluice::detail {

/// Two floating-point numbers agree if `|a - b| <= atol + rtol * |reference|`, or if they are at most `ulps` apart.
/// Integers must be equal. NaN equals NaN. The two zeros differ only if there is no tolerance.
struct tolerance {
  double rtol = 0;
  double atol = 0;
  std::uint64_t ulps = 0;

  [[nodiscard]] bool is_exact() const { return rtol == 0 && atol == 0 && ulps == 0; }
};

struct value_difference {
  std::uint64_t elements = 0;  ///< Those with a number beyond the tolerance.
  std::size_t first = 0;       ///< The first such number.
  std::string first_reference;
  std::string first_candidate;
  /// Those numbers that are NaN or infinite on a side. The errors below leave them out.
  std::uint64_t not_finite = 0;
  double absolute = 0;
  double relative = 0;
  std::uint64_t ulps = 0;
  /// The largest error of any number, over the largest magnitude in its field. Noise and growth are measured in it.
  double scaled = 0;
};

value_difference difference_between(const content_type& type, const std::byte* reference, const std::byte* candidate,
                                    const tolerance& allowed);

/// The relative spacing of the type's coarsest floating-point numbers, or 0 if it has none.
double rounding_unit(const element_type& element);

/// The absolute errors of one plane of an array, each cell holding the largest of a block of elements.
/// A 1-D array is cut into rows.
struct error_map {
  std::size_t width = 0;  ///< In elements.
  std::size_t height = 0;
  std::size_t cell_width = 1;
  std::size_t cell_height = 1;
  std::size_t columns = 0;  ///< In cells.
  std::size_t first_cell = 0;
  std::vector<double> cells;  ///< Row by row. Negative where all is equal, and infinite for a NaN or an infinity.
};

/// The plane is the one that holds the number `first`.
error_map map_errors(const content_type& type, const std::byte* reference, const std::byte* candidate,
                     std::size_t first);

}  // namespace sluice::detail

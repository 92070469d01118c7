#include "sparse/suitability.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>
#include <string>

namespace sparse {
namespace {

// The two triangles of an assembled matrix often differ by rounding.
constexpr double symmetry_tolerance = 1e-12;

std::string describe(const coordinate_matrix& a, index i, index j) {
  std::ostringstream text;
  text << std::setprecision(15) << "A(" << i + 1 << ", " << j + 1 << ") = " << a.at(i, j);
  const auto stored = std::ranges::find(a.entries, std::pair{i, j}, &entry::position);
  if (stored != a.entries.end()) text << " (line " << stored->line << ")";
  return text.str();
}

void check_symmetric(const coordinate_matrix& a) {
  for (const auto& [i, j, value, line] : a.entries) {
    const double difference = std::abs(value - a.at(j, i));
    if (difference == 0) continue;
    const double scale = std::sqrt(std::abs(a.at(i, i))) * std::sqrt(std::abs(a.at(j, j)));
    if (difference > symmetry_tolerance * scale) {
      throw matrix_error("the matrix is not symmetric: " + describe(a, i, j) + ", but " + describe(a, j, i));
    }
  }
}

void check_minors(const coordinate_matrix& a) {
  const std::string verdict = "the matrix is singular or not positive definite: ";
  std::vector<double> diagonal;
  for (index i = 0; i < a.rows; ++i) {
    diagonal.push_back(a.at(i, i));
    if (diagonal.back() <= 0) throw matrix_error(verdict + "the diagonal has " + describe(a, i, i));
  }
  for (const auto& [i, j, value, line] : a.entries) {
    // Quotients stay in range where the determinant's products would not.
    if (i > j && (value / diagonal[i]) * (value / diagonal[j]) >= 1) {
      throw matrix_error(verdict + describe(a, i, j) + " is too large for " + describe(a, j, j) + " and " +
                         describe(a, i, i));
    }
  }
}

}  // namespace

void check_suitable_for_cg(const coordinate_matrix& a) {
  if (a.rows != a.columns) {
    throw matrix_error("the matrix is not square: it is " + std::to_string(a.rows) + " x " + std::to_string(a.columns));
  }
  check_symmetric(a);
  check_minors(a);
}

}  // namespace sparse

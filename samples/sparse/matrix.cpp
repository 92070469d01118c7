#include "sparse/matrix.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sparse {

double coordinate_matrix::at(index row, index column) const {
  const std::pair wanted{row, column};
  const auto found = std::ranges::lower_bound(entries, wanted, {}, &entry::position);
  return found != entries.end() && found->position() == wanted ? found->value : 0;
}

csr_matrix compress(const coordinate_matrix& a) {
  csr_matrix result;
  result.starts.resize(std::size_t{a.rows} + 1);
  result.columns.reserve(a.entries.size());
  result.values.reserve(a.entries.size());
  for (const entry& each : a.entries) {
    ++result.starts[std::size_t{each.row} + 1];
    result.columns.push_back(each.column);
    result.values.push_back(each.value);
  }
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  return result;
}

coordinate_matrix poisson(index side) {
  const index n = side * side;
  coordinate_matrix a{n, n, {}};
  for (index i = 0; i < n; ++i) {
    if (i >= side) a.entries.push_back({i, i - side, -1});
    if (i % side > 0) a.entries.push_back({i, i - 1, -1});
    a.entries.push_back({i, i, 4});
    if (i % side < side - 1) a.entries.push_back({i, i + 1, -1});
    if (i + side < n) a.entries.push_back({i, i + side, -1});
  }
  return a;
}

double norm(const std::vector<double>& x) {
  // A sum of squares would overflow or vanish long before the norm does.
  return std::accumulate(x.begin(), x.end(), 0.0, [](double so_far, double next) { return std::hypot(so_far, next); });
}

double relative_residual(const csr_matrix& a, const std::vector<double>& x, const std::vector<double>& b) {
  std::vector<double> residual = b;
  for (std::size_t i = 0; i < a.rows(); ++i) {
    for (std::size_t j = a.starts[i]; j < a.starts[i + 1]; ++j) residual[i] -= a.values[j] * x[a.columns[j]];
  }
  return norm(residual) / norm(b);
}

}  // namespace sparse

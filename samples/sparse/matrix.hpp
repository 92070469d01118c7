// Sparse matrices on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <utility>
#include <vector>

namespace sparse {

/// A matrix cannot be read or used. Messages count rows, columns and lines from 1.
class matrix_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

using index = std::uint32_t;

struct entry {
  index row;
  index column;
  double value;
  std::size_t line = 0;  ///< Where a file gave it, for messages.

  [[nodiscard]] std::pair<index, index> position() const { return {row, column}; }
};

/// Takes no memory for an empty row, so its size can be checked before anything is allocated for it.
struct coordinate_matrix {
  index rows = 0;
  index columns = 0;
  std::vector<entry> entries;  ///< Sorted by position, with no position twice.

  /// Zero where there is no entry.
  [[nodiscard]] double at(index row, index column) const;
};

/// Compressed sparse rows: row i has the entries from `starts[i]` up to `starts[i + 1]`.
struct csr_matrix {
  std::vector<std::size_t> starts;
  std::vector<index> columns;
  std::vector<double> values;

  [[nodiscard]] std::size_t rows() const { return starts.size() - 1; }
};

csr_matrix compress(const coordinate_matrix& a);

/// The five-point Laplacian on a square grid, with zeros around it.
coordinate_matrix poisson(index side);

/// The 2-norm.
double norm(const std::vector<double>& x);

/// |b - Ax| / |b|
double relative_residual(const csr_matrix& a, const std::vector<double>& x, const std::vector<double>& b);

}  // namespace sparse

// How each datum's error develops over a run, in bounded memory.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "compare/history.hpp"

namespace sluice::detail {

/// Stands for `stride` consecutive writes.
struct error_point {
  std::uint64_t number;     ///< Of the first of them, in the reference.
  std::uint64_t iteration;  ///< Of that same write.
  double error;             ///< The largest, as value_difference::scaled.
};

/// The errors of one datum. Temporaries made at one place count as one.
struct error_series {
  std::string name;
  std::vector<error_point> points;
  std::uint64_t stride = 1;
  std::uint64_t writes = 0;
  double largest = 0;
  bool has_unmeasured = false;  ///< Some writes differed that had no values to measure.
};

class error_growth {
 public:
  void add(const write& reference, double error);
  void add_unmeasured(const write& reference);

  /// Null if none of that datum's writes was compared.
  [[nodiscard]] const error_series* find(const write& reference) const;
  /// The largest error up to this write and a few after it, since noise does not start at the same write every time.
  [[nodiscard]] double level_at(const write& reference) const;
  /// The series that have any error, the first to have one first.
  [[nodiscard]] std::vector<error_series> with_errors() const;

 private:
  error_series& series_of(const write& reference);

  std::map<std::uint64_t, error_series> series_;
};

}  // namespace sluice::detail

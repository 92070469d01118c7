#pragma once

#include <algorithm>
#include <cstddef>
#include <sluice/detail/data_description.hpp>
#include <string>

namespace sluice::detail {

/// A rectangle of a datum's elements. With rank 0 it stands for all of them, whatever the datum's extents.
struct region {
  std::size_t rank = 0;
  dimensions begin{};
  dimensions end{1, 1, 1, 1};

  [[nodiscard]] dimensions extents() const {
    return {end[0] - begin[0], end[1] - begin[1], end[2] - begin[2], end[3] - begin[3]};
  }
  [[nodiscard]] std::size_t size() const {
    const dimensions lengths = extents();
    return lengths[0] * lengths[1] * lengths[2] * lengths[3];
  }
  [[nodiscard]] bool contains(const region& other) const {
    for (std::size_t d = 0; d < rank; ++d) {
      if (other.begin[d] < begin[d] || other.end[d] > end[d]) return false;
    }
    return true;
  }
  [[nodiscard]] bool overlaps(const region& other) const {
    for (std::size_t d = 0; d < std::min(rank, other.rank); ++d) {
      if (other.end[d] <= begin[d] || other.begin[d] >= end[d]) return false;
    }
    return true;
  }
  /// Grows just enough to contain `other`.
  void include(const region& other) {
    for (std::size_t d = 0; d < rank; ++d) {
      begin[d] = std::min(begin[d], other.begin[d]);
      end[d] = std::max(end[d], other.end[d]);
    }
  }

  friend bool operator==(const region&, const region&) = default;
};

inline constexpr region everywhere;

/// `[0:64, 64:128]`
inline std::string describe(const region& bounds) {
  std::string text = "[";
  for (std::size_t d = 0; d < bounds.rank; ++d)
    text += (d == 0 ? "" : ", ") + std::to_string(bounds.begin[d]) + ":" + std::to_string(bounds.end[d]);
  return text + "]";
}

}  // namespace sluice::detail

// Rectangles of elements, and sets of them.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

namespace random_programs {

using sizes = std::array<std::size_t, 3>;

struct region {
  sizes begin{};
  sizes extents{1, 1, 1};

  [[nodiscard]] std::size_t end(std::size_t d) const { return begin[d] + extents[d]; }
  [[nodiscard]] std::size_t size() const { return extents[0] * extents[1] * extents[2]; }
  void set(std::size_t d, std::size_t first, std::size_t last) {
    begin[d] = first;
    extents[d] = std::max(first, last) - first;
  }

  /// Calls `visit` with each element's column-major position in an array of the extents `outer`.
  template <class Visit>
  void for_each_position(const sizes& outer, const Visit& visit) const {
    for (std::size_t k = begin[2]; k < end(2); ++k) {
      for (std::size_t j = begin[1]; j < end(1); ++j) {
        for (std::size_t i = begin[0]; i < end(0); ++i) visit(i + outer[0] * (j + outer[1] * k));
      }
    }
  }
};

inline region intersection(region a, const region& b) {
  for (std::size_t d = 0; d < 3; ++d) a.set(d, std::max(a.begin[d], b.begin[d]), std::min(a.end(d), b.end(d)));
  return a;
}

/// The smallest rectangle around both.
inline region hull(region a, const region& b) {
  for (std::size_t d = 0; d < 3; ++d) a.set(d, std::min(a.begin[d], b.begin[d]), std::max(a.end(d), b.end(d)));
  return a;
}

class region_set {
 public:
  [[nodiscard]] const std::vector<region>& pieces() const { return pieces_; }
  [[nodiscard]] bool touches(const region& bounds) const {
    return std::ranges::any_of(pieces_, [&](const region& each) { return intersection(each, bounds).size() > 0; });
  }

  void add(const region& bounds) {
    remove(bounds);
    pieces_.push_back(bounds);
  }

  void remove(const region& bounds) {
    std::vector<region> left;
    for (region each : pieces_) {
      const region common = intersection(each, bounds);
      if (common.size() == 0) left.push_back(each);
      for (std::size_t d = 0; d < 3 && common.size() > 0; ++d) {
        left.emplace_back(each).set(d, each.begin[d], common.begin[d]);
        left.emplace_back(each).set(d, common.end(d), each.end(d));
        each.set(d, common.begin[d], common.end(d));
      }
    }
    std::erase_if(left, [](const region& each) { return each.size() == 0; });
    pieces_ = left;
  }

 private:
  std::vector<region> pieces_;
};

}  // namespace random_programs

#pragma once

#include <algorithm>
#include <cstddef>
#include <random>
#include <vector>

#include "support/backends.hpp"
#include "support/checks.hpp"

namespace sluice::test {

using key_array = logical_data<slice<unsigned>>;

inline std::vector<unsigned> random_keys(std::size_t count, unsigned seed = 1) {
  std::mt19937 dice(seed);
  std::vector<unsigned> keys(count);
  for (unsigned& each : keys) each = static_cast<unsigned>(dice());
  return keys;
}

inline std::vector<unsigned> sorted(std::vector<unsigned> keys) {
  std::sort(keys.begin(), keys.end());
  return keys;
}

/// The result depends on the order, so a sort that went wrong in any pass shows at the end.
struct scramble {
  SLUICE_HOST_DEVICE void operator()(std::size_t i, slice<unsigned> keys) const {
    keys(i) = keys(i) * 2654435761U + static_cast<unsigned>(i);
  }
};

inline std::vector<unsigned> scrambled_and_sorted(std::vector<unsigned> keys, int passes) {
  for (int pass = 0; pass < passes; ++pass) {
    const slice<unsigned> view = make_slice(keys.data(), keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i) scramble{}(i, view);
    keys = sorted(std::move(keys));
  }
  return keys;
}

}  // namespace sluice::test

#pragma once

#include <cstdint>

namespace random_programs {

/// Both ends are included.
struct seed_range {
  std::uint64_t first;
  std::uint64_t last;

  friend bool operator==(const seed_range&, const seed_range&) = default;
};

inline constexpr seed_range default_seeds{1, 100};

/// From SLUICE_TEST_SEEDS, which is one seed or `first-last`. Throws for anything else.
seed_range chosen_seeds();

}  // namespace random_programs

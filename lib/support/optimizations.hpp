#pragma once

#include <sluice/options.hpp>

namespace sluice::detail {

struct optimizations {
  optimization disabled = optimization::none;

  [[nodiscard]] constexpr bool has(optimization wanted) const { return (disabled | wanted) != disabled; }
};

}  // namespace sluice::detail

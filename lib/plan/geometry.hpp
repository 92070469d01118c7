#pragma once

#include <cstdint>
#include <sluice/detail/task_request.hpp>

#include "graph/task.hpp"

namespace sluice::detail {

struct geometry {
  launch_shape shape;
  std::uint8_t items = 1;
  std::uint16_t lead = 0;  ///< As in launch_header.
  bool is_large = false;   ///< It gains more from issuing its loads together than from starting early.
};

/// The launch of a generated kernel. It depends on nothing but the arguments, not even on the GPU's size, because
/// it fixes the order of a reduction.
geometry geometry_for(const index_range& range, bool reduces);

}  // namespace sluice::detail

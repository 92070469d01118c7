#pragma once

#include <cstdint>
#include <sluice/detail/task_request.hpp>

#include "graph/task.hpp"

namespace sluice::detail {

struct geometry {
  launch_shape shape;
  std::uint32_t items = 1;
};

/// The launch of a generated kernel. It depends on nothing but the arguments, not even on the GPU's size, because
/// it fixes the order of a reduction.
geometry geometry_for(const index_range& range, bool reduces);

}  // namespace sluice::detail

// A probe on a GPU sends its id, and then its digest: all of it with `checks`, and otherwise only the sum.
#pragma once

#include <cstdint>

#include "digest/digest.hpp"
#include "support/message_ring.hpp"

namespace sluice::detail {

/// Names a probe, from 1. One in a device-side loop reports once for each pass.
enum class probe_id : std::uint64_t { none = 0 };

/// The closure of the kernels that probe and fill; the second uses only `array`. Any one-dimensional range serves them.
struct probe_body {
  word_array array;
  ring_address log = {};
  probe_id probe = probe_id::none;
  bool checks = false;
};

}  // namespace sluice::detail

// How digests travel from a GPU to the host: through a ring in mapped host memory, which a kernel appends to.
#pragma once

#include <cstddef>
#include <cstdint>
#include <sluice/detail/task_request.hpp>

#include "digest/digest.hpp"
#include "support/utility.hpp"

namespace sluice::detail {

/// Names a probe, from 1. One in a device-side loop reports once for each pass.
enum class probe_id : std::uint64_t { none = 0 };

/// The host clears an entry once it has read it, and a kernel sets `probe` last.
struct alignas(64) log_entry {
  digest found;
  probe_id probe;
};

struct log_ring {
  static constexpr std::size_t capacity = 16384;

  log_entry entries[capacity];
  alignas(64) std::uint64_t consumed;  ///< A kernel that finds the ring full waits for this to grow.
};

/// In device memory, where atomics are quick.
struct log_cursor {
  unsigned long long appended;
  std::uint64_t consumed;  ///< As last seen.
};

/// The closure of both kernels. The one that fills uses only `array`.
struct probe_body {
  word_array array;
  log_ring* ring = nullptr;
  log_cursor* cursor = nullptr;
  probe_id probe = probe_id::none;
  bool checks = false;
};

/// One GPU's log, and the kernels that use it. Any one-dimensional range serves them.
class device_log : immovable {
 public:
  virtual ~device_log() = default;

  log_ring* ring = nullptr;
  log_cursor* cursor = nullptr;
  const generated_kernel* probe_kernel = nullptr;
  const generated_kernel* fill_kernel = nullptr;
};

}  // namespace sluice::detail

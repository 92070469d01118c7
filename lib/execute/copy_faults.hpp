// Makes copies fail, for tests of what happens then. A user's memory resource can do the same for allocations.
#pragma once

#include <atomic>
#include <cstdint>
#include <sluice/error.hpp>

namespace sluice::detail {

/// If it is not 0, the copy of that number from now fails, in whichever context.
inline std::atomic<std::uint64_t> copies_until_fault{0};

inline void fail_copy_if_due() {
  for (std::uint64_t left = copies_until_fault.load(std::memory_order_relaxed); left > 0;) {
    if (!copies_until_fault.compare_exchange_weak(left, left - 1)) continue;
    if (left == 1) throw error("a copy was made to fail.");
    return;
  }
}

}  // namespace sluice::detail

// The closures of tasks that the runtime adds to recordings. Each runs on one thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <sluice/detail/slots.hpp>
#include <sluice/logical_data.hpp>

#include "support/message_ring.hpp"

namespace sluice::detail {

/// A log inside a graph. It sends its tag, and then each scalar.
struct log_body {
  static constexpr std::size_t most_scalars = 24;

  struct scalar {
    const std::byte* address;
    std::size_t size;
  };

  ring_address log;
  std::uint32_t tag = 0;
  std::uint32_t count = 0;
  scalar scalars[most_scalars] = {};
};

/// The bookkeeping of a loop that leaves the device for a branch; see plan/interruptible_loop.hpp.
struct loop_bookkeeping {
  enum class action : std::uint8_t { start, stop, end_pass };

  using number = scalar_view<std::uint64_t>;
  using slots = slots_without_tokens<dependency<number>, dependency<number>, dependency<number>,
                                     dependency<scalar_view<const std::byte>>>;

  action does;
  std::uint64_t value;    ///< The passes done, the step to go on from, or the loop's count.
  std::size_t flag_size;  ///< 0 for a counted loop.

  SLUICE_HOST_DEVICE void operator()(std::size_t /*index*/, number stopped_at, number passes, number goes_on,
                                     scalar_view<const std::byte> flag) const {
    if (does == action::start) {
      *stopped_at = *goes_on = 0;
      *passes = value;
    } else if (does == action::stop) {
      *stopped_at = value + 1;
    } else {
      if (*stopped_at == 0) ++*passes;
      bool is_set = flag_size == 0 && *passes < value;
      for (std::size_t i = 0; i < flag_size; ++i) is_set = is_set || flag.addr[i] != std::byte{0};
      *goes_on = *stopped_at == 0 && is_set ? 1 : 0;
    }
  }
};

}  // namespace sluice::detail

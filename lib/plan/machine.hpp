#pragma once

#include <cstddef>

#include "support/ids.hpp"

namespace sluice::detail {

/// All that the planner knows of the hardware, so that a test can invent it.
struct machine {
  int devices = 1;
  bool gpus = false;               ///< The devices are GPUs, rather than parts of the CPU.
  bool separate_memories = false;  ///< If not, the one device works in the host's memory.
  bool peer_copies = false;        ///< If not, data goes from device to device through the host.
  std::size_t host_threads = 1;

  [[nodiscard]] std::size_t memories() const { return separate_memories ? static_cast<std::size_t>(devices) + 1 : 1; }

  [[nodiscard]] memory_id memory_of(device_id device) const {
    return separate_memories ? static_cast<memory_id>(index_of_id(device) + 1) : memory_id::host;
  }
};

}  // namespace sluice::detail

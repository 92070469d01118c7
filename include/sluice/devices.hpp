// What the machine has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace sluice {

enum class device_kind : std::uint8_t { gpu, cpu };

struct device_info {
  device_kind kind = device_kind::cpu;
  int ordinal = -1;  ///< As exec_place::device takes it; -1 for the CPU.
  std::string name;
  int compute_major = 0;
  int compute_minor = 0;
  std::size_t free_memory = 0;
  std::size_t total_memory = 0;
  std::string pci_bus_id;
  int multiprocessors = 0;  ///< For the CPU, the threads that oneTBB would use.
  bool supports_conditional_nodes = false;
  std::string why_no_gpu;  ///< Only for the CPU, and only if there is no GPU.

  /// `id` is a `cudaDeviceAttr`. Throws usage_error for the CPU, and cuda_error for an id that CUDA does not know.
  [[nodiscard]] int attribute(int id) const;
};

/// The GPUs by ordinal, and then the CPU. A missing driver is no error.
std::vector<device_info> devices();

/// Throws usage_error if there is no such GPU.
device_info gpu_info(int ordinal);

}  // namespace sluice

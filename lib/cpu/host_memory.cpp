#include "cpu/host_memory.hpp"

#include <sys/sysinfo.h>

#include <new>
#include <sluice/detail/data_description.hpp>

namespace sluice::detail {
namespace {

std::size_t memory_and_swap() {
  struct sysinfo machine{};
  sysinfo(&machine);
  return (machine.totalram + machine.totalswap) * machine.mem_unit;
}

}  // namespace

void* allocate_on_host(std::size_t bytes) noexcept {
  // A system that overcommits would grant more, and kill the process when a task touches it.
  static const std::size_t limit = memory_and_swap();
  return bytes > limit ? nullptr : ::operator new(bytes, std::align_val_t{max_alignment}, std::nothrow);
}

void free_on_host(void* address) noexcept { ::operator delete(address, std::align_val_t{max_alignment}); }

}  // namespace sluice::detail

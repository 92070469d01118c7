#include "cpu/host_memory.hpp"

#include <sys/sysinfo.h>

#include <new>
#include <sluice/detail/data_description.hpp>

namespace sluice::detail {
namespace {

const struct sysinfo& this_machine() {
  static const struct sysinfo found = [] {
    struct sysinfo asked{};
    sysinfo(&asked);
    return asked;
  }();
  return found;
}

}  // namespace

std::size_t physical_memory() noexcept { return this_machine().totalram * this_machine().mem_unit; }

void* allocate_on_host(std::size_t bytes) noexcept {
  // A system that overcommits would grant more, and kill the process when a task touches it.
  const std::size_t limit = physical_memory() + this_machine().totalswap * this_machine().mem_unit;
  return bytes > limit ? nullptr : ::operator new(bytes, std::align_val_t{max_alignment}, std::nothrow);
}

void free_on_host(void* address) noexcept { ::operator delete(address, std::align_val_t{max_alignment}); }

}  // namespace sluice::detail

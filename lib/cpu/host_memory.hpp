#pragma once

#include <cstddef>

namespace sluice::detail {

/// Null if the machine does not have that much.
void* allocate_on_host(std::size_t bytes) noexcept;
void free_on_host(void* address) noexcept;

std::size_t physical_memory() noexcept;

}  // namespace sluice::detail

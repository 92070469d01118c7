#include "execute/allocator.hpp"

#include <cstring>
#include <sluice/error.hpp>
#include <utility>

#include "cpu/host_memory.hpp"

namespace sluice::detail {
namespace {

constexpr int stale_byte = 0xA5;

}  // namespace

bool allocator::allocate(block& wanted, effort made) {
  if (wanted.is_managed) {
    wanted.address = gpu_->allocate_managed(wanted.size);
  } else if (const std::optional<memory_resource>& resource = resource_for(wanted)) {
    allocate_from(*resource, wanted);
  } else if (is_cudas(wanted)) {
    wanted.address = gpu_->allocate(wanted.memory, wanted.size, made);
    wanted.pinned = wanted.for_eviction;
  } else {
    wanted.address = allocate_on_host(wanted.size);
  }
  if (wanted.address == nullptr) return false;
  // On a virtual device, a missed copy must not pass by luck.
  if (gpu_ == nullptr && wanted.memory != memory_id::host) std::memset(wanted.address, stale_byte, wanted.size);
  return true;
}

void allocator::allocate_from(const memory_resource& resource, block& wanted) {
  try {
    at_place_of(wanted, [&] { wanted.address = resource.allocate(wanted.size, max_alignment); });
  } catch (...) {
    last_refusal_ = describe(std::current_exception());
  }
  if (wanted.address == nullptr) return;
  if (gpu_ != nullptr && wanted.memory != memory_id::host) return;
  if (is_device_memory(wanted.address)) {
    resource.deallocate(std::exchange(wanted.address, nullptr), wanted.size, max_alignment);
    throw setting_error(
        std::string(wanted.memory == memory_id::host ? "options.host_memory" : "options.device_memory") +
        " gave a GPU's memory, but the CPU has to use it. Give a resource of host memory.");
  }
  wanted.pinned = gpu_ != nullptr && gpu_->admit(wanted.address).pinned;
}

void allocator::deallocate(const block& storage) noexcept {
  if (storage.is_managed) {
    gpu_->free_managed(storage.address);
  } else if (const std::optional<memory_resource>& resource = resource_for(storage)) {
    at_place_of(storage, [&] { resource->deallocate(storage.address, storage.size, max_alignment); });
  } else if (is_cudas(storage)) {
    gpu_->deallocate(storage.memory, storage.address, storage.size);
  } else {
    free_on_host(storage.address);
  }
}

void allocator::at_place_of(const block& storage, function_ref<void()> call) {
  gpu_ != nullptr&& storage.memory != memory_id::host ? gpu_->with_current(device_of(storage.memory), call) : call();
}

}  // namespace sluice::detail

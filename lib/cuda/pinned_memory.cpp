#include "cuda/pinned_memory.hpp"

#include <atomic>
#include <new>
#include <sluice/detail/data_description.hpp>
#include <sluice/detail/extent.hpp>
#include <sluice/detail/function_ref.hpp>

#include "cpu/host_memory.hpp"
#include "cuda/api.hpp"

namespace sluice::detail::cuda {
namespace {

std::atomic<std::size_t> pinned_bytes{0};

bool within_budget(std::size_t bytes, function_ref<cudaError_t()> pin_them) {
  const relaxed_capture relaxed;
  if (pinned_bytes.fetch_add(bytes) + bytes <= physical_memory() / 2 && succeeds(pin_them())) return true;
  pinned_bytes -= bytes;
  return false;
}

}  // namespace

bool pin(void* address, std::size_t bytes) noexcept {
  return within_budget(bytes, [&] { return cudaHostRegister(address, bytes, cudaHostRegisterPortable); });
}

void unpin(void* address, std::size_t bytes) noexcept {
  const relaxed_capture relaxed;
  succeeds(cudaHostUnregister(address));
  pinned_bytes -= bytes;
}

void* pinned_heap::source::do_allocate(std::size_t bytes, std::size_t /*alignment*/) {
  void* address = nullptr;
  if (within_budget(bytes, [&] { return cudaHostAlloc(&address, bytes, cudaHostAllocPortable); })) return address;
  throw std::bad_alloc();
}

void pinned_heap::source::do_deallocate(void* address, std::size_t bytes, std::size_t /*alignment*/) {
  const relaxed_capture relaxed;
  succeeds(cudaFreeHost(address));
  pinned_bytes -= bytes;
}

void* pinned_heap::allocate(std::size_t bytes) noexcept {
  try {
    if (!pool_) pool_.emplace(small_blocks, &source_);
    void* const address = pool_->allocate(round_up(bytes, max_alignment), max_alignment);
    ++blocks_;
    return address;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void pinned_heap::deallocate(void* address, std::size_t bytes) noexcept {
  pool_->deallocate(address, round_up(bytes, max_alignment), max_alignment);
  if (--blocks_ == 0) pool_.reset();
}

}  // namespace sluice::detail::cuda

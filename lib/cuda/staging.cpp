#include "cuda/staging.hpp"

namespace sluice::detail::cuda {

void staging_pool::returner::operator()(buffer* used) const noexcept {
  const std::lock_guard lock(to->mutex_);
  to->classes_.at(used->size_class).returned.emplace_back(used);
}

staging_pool::lease staging_pool::borrow(std::size_t bytes) {
  const std::size_t index = bytes <= classes_[0].size ? 0 : 1;
  size_class& chosen = classes_.at(index);
  std::unique_lock lock(mutex_);
  auto& returned = chosen.returned;
  const bool idle = !returned.empty() && has_happened(returned.front()->last_use.get());
  if (idle || returned.size() >= chosen.most) {
    lease oldest(returned.front().release(), {this});
    returned.pop_front();
    lock.unlock();
    if (!idle) check(cudaEventSynchronize(oldest->last_use.get()), "cudaEventSynchronize");
    return oldest;
  }
  lock.unlock();

  auto added = std::make_unique<buffer>(buffer{nullptr, make_event(), index});
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, chosen.size, cudaHostAllocPortable | cudaHostAllocMapped), "cudaHostAlloc");
  added->memory.reset(memory);
  return lease(added.release(), {this});
}

}  // namespace sluice::detail::cuda

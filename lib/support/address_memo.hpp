#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <unordered_map>
#include <utility>

namespace sluice::detail {

/// Facts about addresses, each computed once. Any thread may ask, and a repeated question takes no lock.
template <class Value>
class address_memo {
 public:
  template <class Compute>
  const Value& find_or_add(const void* address, Compute compute) {
    auto& recent = recent_[reinterpret_cast<std::uintptr_t>(address) % recent_.size()];
    const entry* found = recent.load(std::memory_order_acquire);
    if (found == nullptr || found->first != address) {
      const std::lock_guard lock(mutex_);
      const auto known = all_.find(address);
      found = known != all_.end() ? &*known : &*all_.emplace(address, compute()).first;
      recent.store(found, std::memory_order_release);
    }
    return found->second;
  }

 private:
  using entry = std::pair<const void* const, Value>;

  std::array<std::atomic<const entry*>, 251> recent_{};
  std::mutex mutex_;
  std::unordered_map<const void*, Value> all_;
};

}  // namespace sluice::detail

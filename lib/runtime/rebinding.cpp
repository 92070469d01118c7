#include "runtime/rebinding.hpp"

#include <atomic>
#include <utility>

#include "runtime/runtime.hpp"

namespace sluice::detail {
namespace {

std::atomic<std::uint64_t> recordings{0};
thread_local rebinding_watch* innermost = nullptr;

}  // namespace

rebinding_watch::rebinding_watch(const runtime* owner)
    : owner_(owner), number_(++recordings), outer_(std::exchange(innermost, this)) {}

rebinding_watch::~rebinding_watch() {
  // Scopes of different contexts may end in any order.
  rebinding_watch** link = &innermost;
  while (*link != nullptr && *link != this) link = &(*link)->outer_;
  if (*link == this) *link = outer_;
}

const std::string* rebinding_watch::rebound_to() const {
  // A handle that was empty had no data for a later pass to miss.
  for (const auto& [handle, rebound] : changes_) {
    if (rebound.original_serial != 0) return &rebound.target;
  }
  return nullptr;
}

std::uint64_t rebinding_watch::recordings_begun() noexcept { return recordings.load(std::memory_order_relaxed); }

void rebinding_watch::note(const void* handle, std::uint64_t recordings_before, std::uint64_t old_serial,
                           const datum_owner& target) {
  for (rebinding_watch* watch = innermost; watch != nullptr && watch->number_ > recordings_before;
       watch = watch->outer_) {
    if (watch->owner_ != &target.owner()) continue;
    const auto entry = watch->changes_.try_emplace(handle, change{old_serial, {}}).first;
    if (entry->second.original_serial == target.serial()) {
      watch->changes_.erase(entry);
    } else {
      entry->second.target = describe(target.data()->label);
    }
  }
}

}  // namespace sluice::detail

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <utility>
#include <vector>

#include "plan/operation.hpp"

namespace sluice::detail {

/// Keeps what the planner emits, and runs none of it. Its addresses point nowhere.
class recording_sink final : public plan_sink {
 public:
  bool allocate(block& wanted, effort /*made*/) override {
    if (wanted.memory != memory_id::host && wanted.size > device_capacity - used[wanted.memory]) return false;
    used[wanted.memory] += wanted.size;
    wanted.pinned = wanted.for_eviction;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    wanted.address = reinterpret_cast<void*>(std::exchange(next_address_, next_address_ + wanted.size));
    return true;
  }

  void submit(operation& next) override {
    if (const auto* const freed = std::get_if<release>(&next.work))
      used[freed->storage->memory] -= freed->storage->size;
    operations.push_back(std::move(next));
  }

  std::shared_ptr<failure> await(operation& next) override {
    submit(next);
    return nullptr;
  }

  [[nodiscard]] op_id horizon() const override { return reported_horizon; }

  [[nodiscard]] const operation& operator[](op_id id) const { return operations.at(index_of_id(id) - 1); }
  [[nodiscard]] op_id last() const { return operations.back().id; }

  /// Whether a path of edges leads from `earlier` to `later`.
  [[nodiscard]] bool orders(op_id earlier, op_id later) const {
    return std::ranges::any_of((*this)[later].predecessors, [&](op_id between) {
      return between == earlier || (between > earlier && orders(earlier, between));
    });
  }

  template <class Work>
  [[nodiscard]] std::vector<op_id> all_of_kind() const {
    std::vector<op_id> found;
    for (const operation& each : operations) {
      if (std::holds_alternative<Work>(each.work)) found.push_back(each.id);
    }
    return found;
  }

  std::vector<operation> operations;
  std::map<memory_id, std::size_t> used;
  std::size_t device_capacity = std::numeric_limits<std::size_t>::max();
  op_id reported_horizon = op_id::none;

 private:
  std::uintptr_t next_address_ = 0x10000;
};

}  // namespace sluice::detail

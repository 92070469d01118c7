#include "inspect/probe_results.hpp"

namespace sluice::detail {
namespace {

void release_for_good(log_ring& ring) { std::atomic_ref(ring.consumed).store(std::uint64_t{1} << 62); }

}  // namespace

void probe_results::deliver(probe_id probe, probe_result result) {
  const std::lock_guard lock(mutex_);
  if (is_closed_) return;
  bytes_held_ += result.bytes;
  delivered_.emplace_back(probe, std::move(result));
}

device_log& probe_results::log_of(int ordinal, function_ref<std::unique_ptr<device_log>()> make) {
  std::unique_lock lock(mutex_);
  if (const auto found = logs_.find(ordinal); found != logs_.end()) return *found->second;
  // CUDA may wait for a kernel that waits for room in another log.
  lock.unlock();
  std::unique_ptr<device_log> made = make();
  lock.lock();
  device_log& log = *logs_.try_emplace(ordinal, std::move(made)).first->second;
  if (is_closed_) release_for_good(*log.ring);
  lock.unlock();
  return log;
}

std::optional<probe_result> probe_results::take(probe_id probe) {
  auto found = arrived_.lower_bound(probe);
  if (found == arrived_.end() || found->first != probe) {
    fetch_arrivals();
    found = arrived_.lower_bound(probe);
    if (found == arrived_.end() || found->first != probe) return std::nullopt;
  }
  bytes_held_ -= found->second.bytes;
  return std::move(arrived_.extract(found).mapped());
}

void probe_results::fetch_arrivals() {
  const std::lock_guard lock(mutex_);
  for (auto& each : delivered_) arrived_.insert(std::move(each));
  delivered_.clear();
  for (const auto& [ordinal, log] : logs_) {
    log_ring& ring = *log->ring;
    std::uint64_t position = ring.consumed;
    for (;; ++position) {
      log_entry& entry = ring.entries[position % log_ring::capacity];
      const probe_id probe = std::atomic_ref(entry.probe).load(std::memory_order_acquire);
      if (probe == probe_id::none) break;
      arrived_.emplace(probe, probe_result{entry.found, nullptr, 0});
      entry = {};
    }
    std::atomic_ref(ring.consumed).store(position, std::memory_order_release);
  }
}

void probe_results::close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  for (const auto& [ordinal, log] : logs_) release_for_good(*log->ring);
}

}  // namespace sluice::detail

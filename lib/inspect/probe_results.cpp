#include "inspect/probe_results.hpp"

namespace sluice::detail {
namespace {

constexpr std::size_t most_taken_at_once = 4096;

}  // namespace

void probe_results::deliver(probe_id probe, probe_result result) {
  const std::lock_guard lock(mutex_);
  if (is_closed_) return;
  bytes_held_ += result.bytes;
  delivered_.emplace_back(probe, std::move(result));
}

ring_address probe_results::log_of(int ordinal, function_ref<std::unique_ptr<message_log>()> make) {
  std::unique_lock lock(mutex_);
  if (const auto found = logs_.find(ordinal); found != logs_.end()) return found->second->address;
  // CUDA may wait for a kernel that waits for room in another log.
  lock.unlock();
  std::unique_ptr<message_log> made = make();
  lock.lock();
  const ring_address log = logs_.try_emplace(ordinal, std::move(made)).first->second->address;
  if (is_closed_) log.ring->abandon();
  lock.unlock();
  return log;
}

std::optional<probe_result> probe_results::take(probe_id probe) {
  auto found = arrived_.lower_bound(probe);
  for (; found == arrived_.end() || found->first != probe; found = arrived_.lower_bound(probe)) {
    const std::size_t known = arrived_.size();
    fetch_arrivals();
    if (arrived_.size() == known) return std::nullopt;
  }
  bytes_held_ -= found->second.bytes;
  return std::move(arrived_.extract(found).mapped());
}

void probe_results::fetch_arrivals() {
  const std::lock_guard lock(mutex_);
  for (auto& each : delivered_) arrived_.insert(std::move(each));
  delivered_.clear();
  if (is_closed_) return;
  for (const auto& [ordinal, log] : logs_) {
    // A bound, because the GPU may send as fast as this takes.
    for (std::size_t taken = 0; taken < most_taken_at_once && log->address.ring->take(message_); ++taken) {
      probe_result result;
      std::memcpy(static_cast<void*>(&result.found), message_.data() + sizeof(probe_id),
                  message_.size() - sizeof(probe_id));
      arrived_.emplace(message_part<probe_id>(message_, 0), std::move(result));
    }
  }
}

void probe_results::close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  for (const auto& [ordinal, log] : logs_) log->address.ring->abandon();
}

}  // namespace sluice::detail

#include "cuda/stale_watch.hpp"

#include <chrono>
#include <utility>

namespace sluice::detail::cuda {
namespace {

/// A window is stale at its second look.
constexpr std::chrono::microseconds time_between_looks{350};
/// Until then it polls, which spares the submitting thread a system call for each window.
constexpr int looks_until_asleep = 64;

}  // namespace

std::uint64_t stale_watch::opened() {
  const std::uint64_t number = ++latest_;
  if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
  if (is_asleep_) {
    const std::lock_guard lock(mutex_);
    woken_.notify_one();
  }
  return number;
}

void stale_watch::watch(const std::stop_token& stop) {
  std::uint64_t seen = 0;
  for (int looks = 0; !stop.stop_requested();) {
    const std::uint64_t latest = latest_;
    looks = std::exchange(seen, latest) == latest ? looks + 1 : 0;
    if (looks == 1) launch_(seen);
    std::unique_lock lock(mutex_);
    if (looks < looks_until_asleep) {
      woken_.wait_for(lock, stop, time_between_looks, [] { return false; });
    } else {
      is_asleep_ = true;
      woken_.wait(lock, stop, [&] { return latest_ != seen; });
      is_asleep_ = false;
    }
  }
}

}  // namespace sluice::detail::cuda

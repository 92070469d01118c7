#include "execute/device_thread.hpp"

namespace sluice::detail {

device_thread::~device_thread() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    arrived_.notify_one();
  }
  if (thread_.joinable()) thread_.join();
}

void device_thread::add(job& waiting) {
  const std::lock_guard lock(mutex_);
  if (!thread_.joinable()) thread_ = std::thread([this] { serve(); });
  arrivals_.push_back(&waiting);
  arrived_.notify_one();
}

void device_thread::serve() {
  std::vector<job*> waiting;
  backoff idle;
  for (;;) {
    {
      std::unique_lock lock(mutex_);
      if (waiting.empty() && idle.is_long()) arrived_.wait(lock, [this] { return stopping_ || !arrivals_.empty(); });
      if (stopping_) return;
      waiting.insert(waiting.end(), arrivals_.begin(), arrivals_.end());
      arrivals_.clear();
    }
    if (std::erase_if(waiting, [this](job* each) { return advance_(*each); }) > 0) {
      idle = {};
    } else {
      idle.pause();
      if (!waiting.empty()) queue_->poll();
    }
  }
}

}  // namespace sluice::detail

#include "cpu/worker_pool.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <map>
#include <optional>

namespace sluice::detail {

struct worker_pool::shared_loop {
  const job* owner;
  std::size_t pieces;
  function_ref<void(std::size_t)> run_piece;
  std::atomic<std::size_t> next{0};
  std::atomic<int> helpers{0};

  [[nodiscard]] bool has_pieces() const { return next.load(std::memory_order_relaxed) < pieces; }

  void run() {
    for (std::size_t piece = next++; piece < pieces; piece = next++) run_piece(piece);
  }
};

/// An arena lasts as long as the process, so that a new context starts no threads.
struct worker_pool::arena {
  /// Pools wait here rather than inside oneTBB's tasks, where one that has ended would still take its turn, and
  /// would look like a leak at exit.
  struct shared_threads {
    explicit shared_threads(int workers) : tasks(workers, 0) {}

    void lend_one_to(std::weak_ptr<worker_pool> pool) {
      {
        const std::lock_guard lock(mutex);
        waiting.push_back(std::move(pool));
      }
      tasks.enqueue([this] {
        if (const std::shared_ptr<worker_pool> next = take_next()) next->work_until_idle();
      });
    }

    std::shared_ptr<worker_pool> take_next() {
      const std::lock_guard lock(mutex);
      std::shared_ptr<worker_pool> next = waiting.front().lock();
      waiting.pop_front();
      return next;
    }

    tbb::task_arena tasks;
    std::mutex mutex;
    std::deque<std::weak_ptr<worker_pool>> waiting;
  };

  explicit arena(int workers) : threads(shared_arena(workers)) {
    if (workers >= tbb::info::default_concurrency() && workers > 1) {
      oversubscription.emplace(tbb::global_control::max_allowed_parallelism, static_cast<std::size_t>(workers) + 1);
    }
  }

  static shared_threads& shared_arena(int workers) {
    struct registry {
      std::mutex mutex;
      std::map<int, shared_threads> arenas;
    };
    auto& all = immortal<registry>();
    const std::lock_guard lock(all.mutex);
    return all.arenas.try_emplace(workers, workers).first->second;
  }

  shared_threads& threads;
  std::optional<tbb::global_control> oversubscription;
};

worker_pool::worker_pool(int workers) {
  if (workers == 0) workers = std::max(1, tbb::info::default_concurrency() - 1);
  arena_ = std::make_shared<arena>(workers);
  workers_ = static_cast<std::size_t>(workers);
}

worker_pool::~worker_pool() = default;

int worker_pool::hardware_threads() { return tbb::info::default_concurrency(); }

void worker_pool::push(job& ready) {
  std::unique_lock lock(lock_);
  ready_.push_back(&ready);
  announce(lock, ready_.size());
}

void worker_pool::share(const job* owner, std::size_t pieces, function_ref<void(std::size_t)> run_piece) {
  shared_loop loop{owner, pieces, run_piece};
  std::unique_lock lock(lock_);
  loops_.push_back(&loop);
  announce(lock, ready_.size() + pieces - 1);
  loop.run();
  lock.lock();
  std::erase(loops_, &loop);
  lock.unlock();
  for (backoff wait; loop.helpers.load(std::memory_order_acquire) > 0;) wait.pause();
}

// Unlocks, and starts workers until `takers` are idle. enqueue() is the one call that starts work even on one core.
void worker_pool::announce(std::unique_lock<spin_lock>& lock, std::size_t takers) {
  const std::size_t wanted = std::min(workers_, busy_ + takers);
  const std::size_t missing = wanted > started_ ? wanted - started_ : 0;
  started_ += missing;
  ++version_;
  lock.unlock();
  for (std::size_t i = 0; i < missing; ++i) arena_->threads.lend_one_to(weak_from_this());
  notify_waiter();
}

bool worker_pool::work_once(wait_id only) {
  const bool is_worker = only == wait_id::none;
  const auto wanted = [&](const job* candidate) {
    return is_worker || (candidate != nullptr && candidate->needed_by == only);
  };

  std::unique_lock lock(lock_);
  if (const auto found = std::ranges::find_if(ready_, wanted); found != ready_.end()) {
    job* next = *found;
    ready_.erase(found);
    if (is_worker) ++busy_;
    lock.unlock();
    while (next != nullptr) {
      next = next->run(only);
      notify_waiter();
    }
  } else {
    const auto open = std::ranges::find_if(
        loops_, [&](const shared_loop* loop) { return loop->has_pieces() && wanted(loop->owner); });
    if (open == loops_.end()) return false;
    shared_loop& loop = **open;
    ++loop.helpers;
    if (is_worker) ++busy_;
    lock.unlock();
    loop.run();
    loop.helpers.fetch_sub(1, std::memory_order_release);
  }
  if (is_worker) {
    lock.lock();
    --busy_;
  }
  return true;
}

// A worker lingers, because the next job usually comes sooner than oneTBB could hand it a thread again.
void worker_pool::work_until_idle() {
  for (;;) {
    const std::uint64_t seen = version_.load();
    if (work_once(wait_id::none)) continue;
    for (backoff wait; version_.load(std::memory_order_relaxed) == seen && !wait.is_long();) wait.pause();
    if (version_.load(std::memory_order_relaxed) != seen) continue;
    const std::lock_guard lock(lock_);
    if (version_.load() == seen) {
      --started_;
      return;
    }
  }
}

void worker_pool::help_until(wait_id wait, function_ref<bool()> done) {
  while (!done()) {
    const std::uint64_t seen = version_.load();
    if (work_once(wait)) continue;
    const auto nothing_new = [&] { return version_.load() == seen && !done(); };
    for (backoff idle; nothing_new() && !idle.is_long();) idle.pause();
    if (!nothing_new()) continue;
    std::unique_lock lock(sleep_mutex_);
    waiter_asleep_ = true;
    if (nothing_new()) wake_.wait(lock);
    waiter_asleep_ = false;
  }
}

void worker_pool::notify_waiter() {
  if (!waiter_asleep_.load() || !waiter_asleep_.exchange(false)) return;
  const std::lock_guard lock(sleep_mutex_);
  wake_.notify_one();
}

}  // namespace sluice::detail

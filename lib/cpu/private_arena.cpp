#include "cpu/private_arena.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <exception>
#include <map>
#include <mutex>

#include "support/utility.hpp"

namespace sluice::detail {

void run_in_private_arena(std::size_t threads, function_ref<void()> body) {
  using arenas = std::multimap<std::size_t, tbb::task_arena>;
  struct registry {
    std::mutex mutex;
    arenas idle;
  };
  // oneTBB prints a warning if it is asked for more.
  threads = std::min(threads, tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
  auto& all = immortal<registry>();
  std::unique_lock lock(all.mutex);
  if (!all.idle.contains(threads)) all.idle.emplace(threads, static_cast<int>(threads));
  arenas::node_type taken = all.idle.extract(threads);
  lock.unlock();

  std::exception_ptr thrown;
  taken.mapped().execute([&] {
    try {
      body();
    } catch (...) {
      thrown = std::current_exception();
    }
  });
  lock.lock();
  all.idle.insert(std::move(taken));
  if (thrown) std::rethrow_exception(thrown);
}

}  // namespace sluice::detail

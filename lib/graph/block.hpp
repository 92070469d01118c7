#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "graph/region_map.hpp"
#include "graph/tracker.hpp"
#include "support/ids.hpp"

namespace sluice::detail {

struct datum;
struct failure;
struct partial_copy;

/// Holds for as long as a token from take() is alive.
class claim {
 public:
  using token = std::shared_ptr<void>;

  [[nodiscard]] token take() {
    token shared = tokens_.lock();
    if (!shared) tokens_ = shared = std::make_shared<char>();
    return shared;
  }
  explicit operator bool() const { return !tokens_.expired(); }

 private:
  std::weak_ptr<void> tokens_;
};

/// A piece of memory. Its history stays with it in the pool, so that its next user follows its last one.
struct block : std::enable_shared_from_this<block> {
  void* address = nullptr;
  std::uint64_t last_use = 0;  ///< These two count tasks. The second is a forecast.
  std::uint64_t next_use = 0;
  region_map<access_history> history;
  /// Why the content is unusable. Like the content, only running operations touch it.
  region_map<std::shared_ptr<failure>> failed;

  std::size_t size = 0;  ///< 0 unless it is from a pool.
  memory_id memory = memory_id::host;
  bool pinned = false;        ///< Host memory that a GPU can reach.
  bool for_eviction = false;  ///< Host memory that is pinned if possible.
  bool is_managed = false;    ///< Device memory that the host can reach.

  datum* owner = nullptr;         ///< Null while it is idle. Never a part.
  partial_copy* holds = nullptr;  ///< Set if the owner has parts.
  std::size_t position = 0;       ///< Among its pool's blocks in use.
  std::uint64_t arrival = 0;      ///< How many blocks had been given to data before it.
  claim kept;                     ///< Recorded work has its address, so it may be lent out but not freed.
  claim lent;                     ///< Code outside tasks has its address, so its content must stay.
};

/// Where a datum's elements are in one memory.
struct instance {
  std::shared_ptr<block> storage;
  std::byte* address = nullptr;
  dimensions strides{};
};

}  // namespace sluice::detail

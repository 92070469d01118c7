// What a datum shares with its parts: their copies, and which elements are up to date in which.
#pragma once

#include <cstdint>
#include <list>
#include <memory>

#include "graph/block.hpp"

namespace sluice::detail {

/// A copy of a rectangle of the whole. Copies may overlap, even in one memory.
struct partial_copy {
  region covers;
  instance at;  ///< Of its first element.
  std::list<partial_copy>::iterator position{};

  [[nodiscard]] memory_id memory() const { return at.storage->memory; }
  /// Tasks are promised a first stride of 1, which a user's array may lack.
  [[nodiscard]] bool serves_tasks() const { return at.strides[0] == 1; }
};

struct holding {
  partial_copy* in;
  bool is_valid;

  friend bool operator==(const holding&, const holding&) = default;
};

using holding_list = small_vector<holding, 3>;

struct family {
  datum* whole = nullptr;
  std::list<partial_copy> copies;
  region_map<holding_list> holdings;  ///< The copies that cover each element.
  partial_copy* home = nullptr;       ///< The user's array.
  /// Changes whenever any element gets another valid copy, or loses one. A steady program soon stops changing it.
  std::uint64_t version = 1;
};

/// What a datum has if it is a part, or has ever had parts.
struct membership {
  std::shared_ptr<family> in;
  std::shared_ptr<datum> whole;  ///< Null for the whole itself.
  region bounds;
  region with_halo;  ///< What to allocate for it, so that one copy serves it with its halo and without.

  /// What a member's last use has shown: all of it is valid in the copy that it points into, and maybe nowhere else.
  /// Until the family's version changes, that spares its next use every search.
  struct {
    std::uint64_t version = 0;
    memory_id memory{};
    bool is_only_copy = false;
  } known;

  [[nodiscard]] bool is_known_valid() const { return known.version == in->version; }
  [[nodiscard]] bool is_ready_in(memory_id memory, bool to_write) const {
    return is_known_valid() && known.memory == memory && (known.is_only_copy || !to_write);
  }
};

}  // namespace sluice::detail

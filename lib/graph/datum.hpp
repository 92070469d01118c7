// Logical data and its copies.
#pragma once

#include <bitset>
#include <cstddef>
#include <memory>
#include <optional>
#include <sluice/detail/data_description.hpp>
#include <vector>

#include "graph/labels.hpp"
#include "graph/tracker.hpp"
#include "support/ids.hpp"

namespace sluice::detail {

inline constexpr int max_devices = 32;

struct failure;

/// A piece of memory. Its history stays with it in the pool, so that its next user follows its last one.
struct block {
  void* address = nullptr;
  std::size_t size = 0;
  memory_id memory = memory_id::host;
  bool pinned = false;  ///< Host memory that a GPU can reach.
  access_history history;
  /// Why the content is unusable. Like the content, only running operations touch it.
  std::shared_ptr<failure> failed;
};

/// One copy of a datum.
struct instance {
  std::unique_ptr<block> storage;
  dimensions strides{};
};

struct datum {
  datum_label label;
  std::uint64_t serial = 0;  ///< Unique in the process, and never 0.
  const data_type* type = nullptr;
  dimensions extents{};
  std::size_t bytes = 0;
  bool read_only = false;
  bool wraps_array = false;  ///< It began as a user's array.
  bool is_inspected = true;
  std::size_t last_position = 0;  ///< Among the uses of the last task; it spares merged_uses a search.
  producer_id producer{};         ///< For the bottleneck_finder.
  bool has_handle = true;         ///< If not, only recordings keep it.

  /// One slot for each memory, and a last one for a user's array that tasks cannot use in place.
  std::vector<instance> instances;
  /// The slots that hold the value that the datum has at this point of the program.
  std::bitset<max_devices + 2> valid;
  /// The slot of the user's array.
  std::optional<std::size_t> home;

  /// Tokens and empty arrays have one instance, always valid, that serves every memory.
  [[nodiscard]] bool has_content() const { return bytes > 0; }
  [[nodiscard]] std::size_t slot_in(memory_id memory) const { return has_content() ? index_of_id(memory) : 0; }
  [[nodiscard]] std::size_t spare_slot() const { return instances.size() - 1; }
};

}  // namespace sluice::detail

#pragma once

#include <cstdint>
#include <map>

#include "graph/datum.hpp"
#include "plan/byte_layout.hpp"

namespace sluice::detail {

/// Throws usage_error unless the description is of data that can exist. Returns its size in bytes.
std::size_t checked_size(const data_description& description);

/// Finds memory that is wrapped twice, which would give two data that change each other unseen.
/// Of a strided array it knows only the first contiguous run, since tiles of one matrix rightly interleave.
class user_arrays {
 public:
  /// Throws usage_error if the array overlaps another and either can be written.
  void add(const datum& data, const byte_layout& layout, bool writable);
  void remove(const datum& data, const void* address);

 private:
  struct wrapped {
    std::uintptr_t end;
    const datum* data;
  };
  using by_start = std::multimap<std::uintptr_t, wrapped>;

  by_start writable_;  ///< Disjoint.
  by_start constant_;
};

}  // namespace sluice::detail

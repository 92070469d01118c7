#pragma once

#include <cstdint>
#include <map>

#include "graph/datum.hpp"
#include "plan/byte_layout.hpp"

namespace sluice::detail {

/// Throws usage_error unless the description is of data that can exist. Returns its size in bytes.
std::size_t checked_size(const data_description& description);

/// Finds memory that is wrapped twice, which would give two data that change each other unseen.
class user_arrays {
 public:
  /// Throws usage_error if the array shares a byte with another, and either can be written.
  void add(const datum& data, const byte_layout& layout, bool writable);
  void remove(const datum& data, const void* address);

 private:
  struct wrapped {
    byte_layout layout;
    const datum* data;
    bool writable;
  };

  /// By the number of bits in their span, which bounds how far back a search must look, and then by start.
  std::map<int, std::multimap<std::uintptr_t, wrapped>> arrays_;
};

}  // namespace sluice::detail

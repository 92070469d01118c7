// The shape of a graph: which operations share a launch, and which edges are needed.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "plan/operation.hpp"
#include "support/optimizations.hpp"

namespace sluice::detail {

/// A larger launch fills enough of a GPU by itself.
inline constexpr std::size_t most_blocks_batched = 64;

/// One operation, or several independent ones that are launched as a batch.
struct group {
  small_vector<const operation*, 4> members;
  small_vector<std::uint32_t, 4> predecessors;  ///< Earlier groups.
  bool has_successor = false;
};

/// The operations are numbered from 1 among themselves. With `last_follows_all`, the last one ends the sequence.
std::vector<group> group_operations(std::span<const operation> operations, bool last_follows_all,
                                    optimizations enabled);

}  // namespace sluice::detail

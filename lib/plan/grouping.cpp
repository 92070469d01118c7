#include "plan/grouping.hpp"

#include <algorithm>
#include <numeric>

namespace sluice::detail {
namespace {

/// How far back to look for a batch with room.
constexpr std::size_t batches_searched = 8;

const generated_launch* launch_of(const operation& candidate) { return std::get_if<generated_launch>(&candidate.work); }

bool can_join(const group& batch, const operation& candidate) {
  const generated_launch* const first = launch_of(*batch.members[0]);
  const generated_launch* const next = launch_of(candidate);
  return first != nullptr && next != nullptr && first->kernel == next->kernel &&
         batch.members.size() < next->kernel->batch_capacity && first->shape == next->shape &&
         next->shape.grid.volume() <= most_blocks_batched;
}

// The length of the longest path to each operation. Operations of one level are independent.
std::vector<std::uint32_t> levels_of(std::span<const operation> operations, bool last_follows_all) {
  std::vector<std::uint32_t> levels(operations.size());
  for (std::size_t i = 0; i < operations.size(); ++i) {
    for (const op_id before : operations[i].predecessors) {
      levels[i] = std::max(levels[i], levels[index_of_id(before) - 1] + 1);
    }
  }
  if (last_follows_all && levels.size() > 1) levels.back() = *std::max_element(levels.begin(), levels.end() - 1) + 1;
  return levels;
}

std::vector<std::uint32_t> sorted_by_level(const std::vector<std::uint32_t>& levels, std::size_t depth) {
  std::vector<std::uint32_t> starts(depth + 1);
  for (const std::uint32_t level : levels) ++starts[level + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::uint32_t> sorted(levels.size());
  for (std::uint32_t i = 0; i < levels.size(); ++i) sorted[starts[levels[i]]++] = i;
  return sorted;
}

// Only a kernel with a single predecessor can start early, which gains more than a little width does.
bool is_nearly_a_chain(const std::vector<group>& groups, std::size_t depth) {
  return 3 * groups.size() <= 4 * depth &&
         std::ranges::all_of(groups, [](const group& each) { return launch_of(*each.members[0]) != nullptr; });
}

// Drops the edges that a path through the 64 preceding groups implies.
void drop_implied_edges(std::vector<group>& groups) {
  constexpr std::size_t reach = 64;
  std::vector<std::uint64_t> ancestors(groups.size());  // Bit n is the group n + 1 places earlier.
  for (std::size_t i = 0; i < groups.size(); ++i) {
    auto& predecessors = groups[i].predecessors;
    predecessors.sort_and_deduplicate();
    std::ranges::reverse(predecessors);
    std::size_t kept = 0;
    for (const std::uint32_t before : predecessors) {
      const std::size_t distance = i - before;
      if (distance <= reach) {
        const std::uint64_t bit = std::uint64_t{1} << (distance - 1);
        if ((ancestors[i] & bit) != 0) continue;
        ancestors[i] |= bit | (distance < reach ? ancestors[before] << distance : 0);
      }
      predecessors[kept++] = before;
      groups[before].has_successor = true;
    }
    predecessors.resize(kept);
  }
}

}  // namespace

std::vector<group> group_operations(std::span<const operation> operations, bool last_follows_all,
                                    optimizations enabled) {
  if (operations.empty()) return {};
  const std::vector<std::uint32_t> levels = levels_of(operations, last_follows_all);
  const std::size_t depth = *std::ranges::max_element(levels) + std::size_t{1};

  std::vector<group> groups;
  groups.reserve(depth);
  std::vector<std::uint32_t> group_of(operations.size());
  const std::size_t searched = enabled.has(optimization::batching) ? batches_searched : 0;
  std::size_t level_start = 0;
  std::uint32_t level = 0;
  for (const std::uint32_t i : sorted_by_level(levels, depth)) {
    if (std::exchange(level, levels[i]) != levels[i]) level_start = groups.size();
    std::size_t chosen = groups.size() - std::min(groups.size() - level_start, searched);
    while (chosen < groups.size() && !can_join(groups[chosen], operations[i])) ++chosen;
    group& joined = chosen < groups.size() ? groups[chosen] : groups.emplace_back();
    joined.members.push_back(&operations[i]);
    group_of[i] = static_cast<std::uint32_t>(chosen);
    for (const op_id before : operations[i].predecessors) {
      const std::uint32_t earlier = group_of[index_of_id(before) - 1];
      if (joined.predecessors.empty() || joined.predecessors.back() != earlier) joined.predecessors.push_back(earlier);
    }
  }

  if (enabled.has(optimization::dependent_launch) && is_nearly_a_chain(groups, depth)) {
    for (std::uint32_t i = 1; i < groups.size(); ++i) groups[i].predecessors = {i - 1};
  } else if (last_follows_all) {
    for (std::uint32_t i = 0; i + 1 < groups.size(); ++i) groups.back().predecessors.push_back(i);
  }
  drop_implied_edges(groups);
  return groups;
}

}  // namespace sluice::detail

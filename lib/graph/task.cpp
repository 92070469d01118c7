#include "graph/task.hpp"

#include <algorithm>
#include <unordered_map>

namespace sluice::detail {

small_vector<datum_use, 6> merged_uses(const task& of) {
  small_vector<datum_use, 6> uses;
  const auto merge = [&uses](std::size_t position, const task_access& access) {
    if (position == uses.size()) uses.emplace_back(access.data, false, false);
    uses[position].reads |= reads(access.mode);
    uses[position].writes |= writes(access.mode);
  };

  constexpr std::size_t longest_searched = 32;
  if (of.accesses.size() <= longest_searched) {
    for (const task_access& access : of.accesses) {
      merge(static_cast<std::size_t>(std::ranges::find(uses, access.data, &datum_use::data) - uses.begin()), access);
    }
  } else {
    std::unordered_map<const datum*, std::size_t> positions;
    for (const task_access& access : of.accesses) {
      merge(positions.try_emplace(access.data, uses.size()).first->second, access);
    }
  }
  return uses;
}

}  // namespace sluice::detail

#include "memory_needs.hpp"

#include <algorithm>
#include <set>

namespace random_programs {
namespace {

/// A task's own, and those that the library adds for loops and for reductions on all devices.
constexpr std::size_t most_scalars_at_once = 8;

std::size_t elements_of(const task& action, const std::vector<datum>& data) {
  const datum& target = data[action.target];
  const std::size_t with_private_copy = action.relaxed ? 2 * target.size() : 0;
  if (!action.from) return std::max(with_private_copy, target.size());
  const datum& source = data[action.from->source];
  const bool share_a_copy = overlap(source, target) && !action.relaxed;
  return share_a_copy ? hull(source.bounds(), target.bounds()).size()
                      : std::max(with_private_copy, source.size() + target.size());
}

std::size_t elements_of(const statement& each, const std::vector<datum>& data) {
  if (const auto* const action = std::get_if<task>(&each.action)) return elements_of(*action, data);
  if (const auto* const swapped = std::get_if<swap_data>(&each.action)) return 2 * data[swapped->first].size();
  if (const auto* const fetched = std::get_if<prefetch>(&each.action)) return data[fetched->data].size();
  const auto* const made = std::get_if<create>(&each.action);
  return made != nullptr && data[made->data].made_from == origin::shape_and_value ? data[made->data].size() : 0;
}

std::size_t elements_kept_by(const program& measured) {
  std::set<data_id> used;
  std::size_t total = 0;
  const auto note = [&](const statement& each) {
    const auto* const action = std::get_if<task>(&each.action);
    if (action == nullptr || !action->is_cuda()) return;
    if (action->from) used.insert({action->from->source, action->from->factor});
    if (action->relaxed) {
      total += measured.data[action->target].size();
    } else {
      used.insert(action->target);
    }
  };
  for (const statement& outer : measured.statements)
    for_each_body(outer, [&note](const sequence& body) { for_each_statement(body, note); });
  // A part may lie in a copy of its whole.
  for (const data_id id : used) total += measured.data[measured.data[id].whole].size();
  return total;
}

}  // namespace

memory_needs memory_needs_of(const program& measured) {
  std::size_t most = 0;
  for_each_statement(measured.statements,
                     [&](const statement& each) { most = std::max(most, elements_of(each, measured.data)); });
  return {(most + most_scalars_at_once) * sizeof(word), elements_kept_by(measured) * sizeof(word)};
}

}  // namespace random_programs

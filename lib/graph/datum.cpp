#include "graph/datum.hpp"

#include <algorithm>

namespace sluice::detail {

const instance* datum::users_array() const {
  if (!member) return home ? &instances[*home] : nullptr;
  return !member->whole && member->in->home != nullptr ? &member->in->home->at : nullptr;
}

bool datum::has_value() const {
  if (!member) return valid.any();
  if (member->is_known_valid()) return true;
  bool found = false;
  member->in->holdings.look(member->bounds, [&found](const region& /*piece*/, const holding_list& holders) {
    found = found || std::ranges::any_of(holders, &holding::is_valid);
  });
  return found;
}

std::size_t datum::bytes_missing_in(memory_id memory) const {
  if (!member) return valid.none() || valid[slot_in(memory)] ? 0 : bytes;
  if (member->is_ready_in(memory, false)) return 0;
  std::size_t elements = 0;
  member->in->holdings.look(member->bounds, [&](const region& piece, const holding_list& holders) {
    const auto is_there = [memory](const holding& each) { return each.is_valid && each.in->memory() == memory; };
    if (std::ranges::any_of(holders, &holding::is_valid) && std::ranges::none_of(holders, is_there))
      elements += piece.size();
  });
  return elements * type->element_size;
}

}  // namespace sluice::detail

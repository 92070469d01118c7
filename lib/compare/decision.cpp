// How a comparison decides on one write of the candidate.
#include <algorithm>
#include <ranges>
#include <utility>

#include "compare/comparison.hpp"

namespace sluice::detail {
namespace {

/// How many writes ahead a value that is close, but not equal, is looked for.
constexpr int writes_tried_for_closeness = 4;

void join(const std::shared_ptr<datum_history>& a, const std::shared_ptr<datum_history>& b) {
  for (const auto& each : {a, b}) {
    if (const std::shared_ptr<datum_history> former = each->partner.lock()) former->partner.reset();
  }
  a->partner = b;
  b->partner = a;
}

void join_loops(const write& a, const write& b) {
  bool in_step = a.loops.size() == b.loops.size();
  for (std::size_t depth = 0; depth < std::min(a.loops.size(), b.loops.size()); ++depth) {
    in_step = in_step && a.loops[depth].pass == b.loops[depth].pass;
    a.loops[depth].loop->counterpart = in_step ? b.loops[depth].loop : nullptr;
    b.loops[depth].loop->counterpart = in_step ? a.loops[depth].loop : nullptr;
    b.loops[depth].loop->passes_in_step = in_step ? b.loops[depth].pass : 0;
  }
}

// Marks are the program's own word. Passes are trusted once they have gone in step for a while, which those of an
// unrolled or peeled loop do not.
std::optional<move> skip_earlier_step(const write& theirs, const write& ours) {
  const auto earlier = [](std::uint64_t a, std::uint64_t b) {
    return a < b ? move::skip_reference : move::skip_candidate;
  };
  for (const mark_count& mark : theirs.recorded.marks | std::views::reverse | std::views::take(1)) {
    const auto other = std::ranges::find(ours.recorded.marks, mark.name, &mark_count::name);
    if (other != ours.recorded.marks.end() && other->count != mark.count) return earlier(mark.count, other->count);
  }
  for (std::size_t depth = 0; depth < std::min(theirs.loops.size(), ours.loops.size()); ++depth) {
    const auto& [loop, pass] = ours.loops[depth];
    if (loop->passes_in_step < 2 || loop->counterpart.lock() != theirs.loops[depth].loop) break;
    if (theirs.loops[depth].pass != pass) return earlier(theirs.loops[depth].pass, pass);
  }
  return std::nullopt;
}

// Only the datum's own next write sees it, within one step.
bool is_intermediate(const write& each) { return each.is_read && !each.feeds_other_data && !ends_its_step(each); }

}  // namespace

bool comparison::advance(write& ours, bool in_lockstep) {
  datum_history* const partner = partner_of(ours, in_lockstep);
  write* const theirs = partner == nullptr ? nullptr : partner->first_pending;
  if (theirs == nullptr || partner->is_mismatched) {
    is_beyond_its_loop(ours, false);
    if (ours.datum->is_mismatched) ours.tainted = taint::broken;
    if (theirs != nullptr) {
      frontier_ = std::max(frontier_, theirs->number + 1);
      skip_reference(*theirs);
    }
    skip_candidate(ours);
    return true;
  }

  std::optional<measurement> measured;
  move chosen = move::pair;
  const bool is_twin = in_lockstep && theirs->number == ours.number;
  if (!is_twin && (!theirs->has_value_of(ours) || steps_conflict(*theirs, ours))) {
    // Equal values in other passes are a loop that was unrolled or peeled, unless they have stopped changing.
    const std::optional<move> by_step = skip_earlier_step(*theirs, ours);
    const bool moves_on = !by_step && theirs->has_value_of(ours) && partner->paired_hash != ours.recorded.hash;
    chosen = !moves_on && is_beyond_its_loop(*theirs, true) ? move::skip_reference
             : !moves_on && is_beyond_its_loop(ours, false) ? move::skip_candidate
             : moves_on                                     ? move::pair
             : by_step                                      ? *by_step
                                                            : choose(*theirs, ours);
    if (chosen == move::pair && !theirs->has_value_of(ours)) chosen = refine(*theirs, ours, measured);
  }
  switch (chosen) {
    case move::pair: pair(*theirs, ours, std::move(measured)); break;
    case move::skip_reference: skip_reference(*theirs); break;
    case move::skip_candidate: skip_candidate(ours);
  }
  return chosen != move::skip_reference;
}

datum_history* comparison::partner_of(write& ours, bool in_lockstep) {
  const std::shared_ptr<datum_history> known = ours.datum->partner.lock();
  if (known && !known->is_retired()) return known.get();
  const std::shared_ptr<datum_history> found = partners_.find(ours, in_lockstep ? ours.number : frontier_, in_lockstep);
  if (!found) return nullptr;
  partners_.withdraw(*found->first_pending);
  join(found, ours.datum);
  found->is_mismatched = ours.datum->is_mismatched = found->signature != ours.datum->signature;
  if (found->is_mismatched) judge_.mismatched(*found->first_pending, ours);
  return found.get();
}

bool comparison::is_beyond_its_loop(write& each, bool in_reference) {
  for (const auto& [loop, pass] : each.loops) {
    const std::shared_ptr<loop_run> other = loop->counterpart.lock();
    if (!other || !other->passes || pass < *other->passes) continue;
    judge_.outlasted(each, in_reference, *loop, *other);
    return true;
  }
  return false;
}

move comparison::choose(const write& theirs, const write& ours) const {
  const alignment best = align(reference_, *theirs.datum, candidate_, *ours.datum, tasks_);
  if (best.heals) {
    // Updates that were reordered or regrouped pass through other values on their way to the same one.
    const bool is_detour =
        best.first == move::pair && !theirs.has_value_of(ours) && is_intermediate(theirs) && is_intermediate(ours);
    return is_detour ? move::skip_reference : best.first;
  }
  // The reference's write follows one that is still to come here, so ours is one too many.
  const auto is_still_to_come = [this](const auto& input) {
    return input->state == fate::pending && tasks_.has_counterpart(*input, true);
  };
  if (reference_.has_all_of(*theirs.datum) && ours.datum->pending > theirs.datum->pending &&
      std::ranges::any_of(theirs.inputs, is_still_to_come)) {
    return move::skip_candidate;
  }
  // A task may have been split into more parts than an alignment looks at.
  if (!tasks_.are_same(theirs, ours) || !tasks_.has_counterpart(ours, false) || tasks_.is_harmless(ours, false)) {
    if (candidate_.find_value(theirs.recorded.hash) != nullptr && reaches_value(ours.next, theirs))
      return move::skip_candidate;
  }
  if (!tasks_.are_same(theirs, ours) || !tasks_.has_counterpart(theirs, true) || tasks_.is_harmless(theirs, true)) {
    if (reference_.find_value(ours.recorded.hash) != nullptr && reaches_value(theirs.next, ours))
      return move::skip_reference;
  }
  return best.first;
}

// Under a tolerance no hashes may ever be equal, so values that are close have to show what was split or merged.
move comparison::refine(const write& theirs, const write& ours, std::optional<measurement>& measured) {
  const bool is_known_pair = tasks_.are_same(theirs, ours) && tasks_.has_counterpart(ours, false);
  if (!judge_.is_lenient() || is_known_pair || !theirs.is_hashed() || !ours.is_hashed()) return move::pair;
  measured = judge_.measure(theirs, ours);
  if (!measured->difference || judge_.accepts(theirs, ours, *measured)) return move::pair;

  const auto agree = [this](const write* a, const write* b) {
    return a != nullptr && b != nullptr && a->is_hashed() && b->is_hashed() && !steps_conflict(*a, *b) &&
           judge_.accepts(*a, *b, judge_.measure(*a, *b));
  };
  const write* later_theirs = theirs.next;
  const write* later_ours = ours.next;
  for (int tried = 0; tried < writes_tried_for_closeness; ++tried) {
    if (agree(&theirs, later_ours)) return move::skip_candidate;
    if (agree(later_theirs, &ours)) return move::skip_reference;
    if (later_theirs != nullptr) later_theirs = later_theirs->next;
    if (later_ours != nullptr) later_ours = later_ours->next;
  }
  return move::pair;
}

void comparison::pair(write& theirs, write& ours, std::optional<measurement> measured) {
  has_left_lockstep_ |= theirs.number != ours.number;
  frontier_ = std::max(frontier_, theirs.number + 1);
  join_loops(theirs, ours);
  judge_.paired(theirs, ours, std::move(measured));
  partners_.withdraw(theirs);
  reference_.settle(theirs, fate::paired);
  candidate_.settle(ours, fate::paired);
}

void comparison::skip_reference(write& theirs) {
  has_left_lockstep_ = true;
  judge_.unpaired(theirs, true);
  partners_.withdraw(theirs);
  reference_.settle(theirs, fate::unpaired);
  partners_.offer(*theirs.datum);
}

void comparison::skip_candidate(write& ours) {
  has_left_lockstep_ = true;
  ours.counterpart = frontier_;
  judge_.unpaired(ours, false);
  candidate_.settle(ours, fate::unpaired);
}

}  // namespace sluice::detail

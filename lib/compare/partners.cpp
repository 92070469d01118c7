#include "compare/partners.hpp"

#include <algorithm>

#include "support/small_vector.hpp"

namespace sluice::detail {
namespace {

/// How many data on either side of the expected place are tried for each key.
constexpr int neighbours = 4;
constexpr int values_tried = 4;

constexpr int for_same_name = 1000;
constexpr int for_same_type = 500;
constexpr int for_same_sources = 6;
constexpr int for_same_origin = 4;
constexpr int for_same_place = 4;
constexpr int for_other_ownership = -4;

bool is_free(const datum_history& datum) {
  const std::shared_ptr<datum_history> partner = datum.partner.lock();
  return !partner || partner->is_retired();
}

bool have_same_name(const datum_history& a, const datum_history& b) {
  return !a.info.name.empty() && a.info.name == b.info.name;
}

bool have_same_sources(const write& reference, const write& candidate) {
  const auto is_read_by_reference = [&reference](const std::shared_ptr<write>& input) {
    const std::shared_ptr<datum_history> partner = input->datum->partner.lock();
    return std::ranges::any_of(reference.inputs, [&](const auto& other) { return other->datum == partner; });
  };
  return !candidate.inputs.empty() && reference.inputs.size() == candidate.inputs.size() &&
         std::ranges::all_of(candidate.inputs, is_read_by_reference);
}

bool have_same_values(const write* a, const write* b) {
  for (int i = 0; i < 64 && a != nullptr && b != nullptr; ++i, a = a->next, b = b->next) {
    if (!a->has_value_of(*b)) return false;
  }
  return true;
}

}  // namespace

void partner_search::offer(const datum_history& in_reference) {
  const write* const first = in_reference.first_pending;
  if (first == nullptr || !is_free(in_reference)) return;
  withdraw(*first);
  const key_list keys{hash_of_text(in_reference.info.name), first->recorded.hash, first->task->likeness,
                      in_reference.signature};
  for (const std::uint64_t key : keys) index_.emplace(key, first->number);
  keys_[first->number] = keys;
}

void partner_search::withdraw(const write& in_reference) {
  const auto found = keys_.find(in_reference.number);
  if (found == keys_.end()) return;
  for (const std::uint64_t key : found->second) index_.erase({key, in_reference.number});
  keys_.erase(found);
}

std::shared_ptr<datum_history> partner_search::find(const write& seeker, std::uint64_t near, bool in_lockstep) const {
  const datum_history& datum = *seeker.datum;
  if (in_lockstep && keys_.contains(near)) {
    const write& twin = *reference_->at(near);
    if (is_free(*twin.datum) && twin.datum->info.name == datum.info.name && have_same_values(&twin, &seeker)) {
      return twin.datum;
    }
  }

  small_vector<std::uint64_t, 64> numbers;
  const auto look_up = [&](std::uint64_t key) {
    auto entry = index_.lower_bound({key, near});
    for (int i = 0; i < neighbours && entry != index_.begin() && std::prev(entry)->first == key; ++i) --entry;
    for (int i = 0; i < 2 * neighbours && entry != index_.end() && entry->first == key; ++i, ++entry) {
      numbers.push_back(entry->second);
    }
  };
  if (!datum.info.name.empty()) look_up(hash_of_text(datum.info.name));
  look_up(tasks_->likeness_in_reference(seeker));
  look_up(datum.signature);
  const write* each = &seeker;
  for (int i = 0; i < values_tried && each != nullptr; ++i, each = each->next) look_up(each->recorded.hash);
  numbers.sort_and_deduplicate();

  std::shared_ptr<datum_history> best;
  int best_score = 0;
  for (const std::uint64_t number : numbers) {
    const std::shared_ptr<datum_history>& offered = reference_->at(number)->datum;
    if (!is_free(*offered) || !may_match(*offered, datum)) continue;
    const bool is_twin = in_lockstep && number == near;
    const int found = score(*offered, datum) + (is_twin ? for_same_place : 0);
    if (found <= best_score || (!is_twin && suits_another_better(*offered, datum))) continue;
    best = offered;
    best_score = found;
  }
  return best;
}

bool partner_search::may_match(const datum_history& offered, const datum_history& seeker) const {
  if (have_same_name(offered, seeker)) return true;
  if (!offered.info.name.empty() && candidate_->has_name(offered.info.name)) return false;
  if (!seeker.info.name.empty() && reference_->has_name(seeker.info.name)) return false;
  const write& theirs = *offered.first_pending;
  const write& ours = *seeker.first_pending;
  if (offered.signature != seeker.signature) {
    return offered.info.site.line == seeker.info.site.line && tasks_->are_same(theirs, ours);
  }
  // A temporary that only the candidate has must not take a datum just for its shape.
  return !tasks_->is_harmless(ours, false) || tasks_->has_counterpart(ours, false) || reaches_value(&ours, theirs);
}

int partner_search::score(const datum_history& offered, const datum_history& seeker) const {
  int total = align(*reference_, offered, *candidate_, seeker, *tasks_).score;
  if (offered.signature != seeker.signature) return have_same_name(offered, seeker) ? for_same_name + total : 1;
  // The writes that a short-lived datum leaves over may find another partner.
  if (offered.first_pending->has_value_of(*seeker.first_pending)) total = std::max(total, 1);
  if (have_same_name(offered, seeker)) total += for_same_name + for_same_type;
  if (have_same_sources(*offered.first_pending, *seeker.first_pending)) total += for_same_sources;
  if (offered.info.site.line == seeker.info.site.line) total += for_same_origin;
  if (offered.info.user_array != seeker.info.user_array) total += for_other_ownership;
  return total;
}

bool partner_search::suits_another_better(const datum_history& offered, const datum_history& seeker) const {
  const write* each = offered.first_pending;
  for (int i = 0; i < values_tried && each != nullptr; ++i, each = each->next) {
    const write* const equal = candidate_->find_value(each->recorded.hash);
    if (equal == nullptr || equal->state != fate::pending) continue;
    const datum_history& rival = *equal->datum;
    if (&rival != &seeker && is_free(rival) && may_match(offered, rival) &&
        score(offered, rival) > score(offered, seeker)) {
      return true;
    }
  }
  return false;
}

}  // namespace sluice::detail

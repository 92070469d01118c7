// The judge's work on pairs of writes.
#include "compare/judge.hpp"

#include <algorithm>
#include <exception>

#include "dump/wording.hpp"

namespace sluice::detail {
namespace {

/// An error is a jump if it is this many times larger than what came in.
constexpr double jump_factor = 10;
constexpr std::size_t most_reasons = 16;

template <class Value>
Value largest_among_inputs(const write& each, Value write::* member) {
  Value largest{};
  for (const std::shared_ptr<write>& input : each.inputs) largest = std::max(largest, (*input).*member);
  return largest;
}

void inherit(write& each) {
  each.tainted = largest_among_inputs(each, &write::tainted);
  each.error = largest_among_inputs(each, &write::error);
  each.excess = largest_among_inputs(each, &write::excess);
}

}  // namespace

measurement judge::measure(const write& reference, const write& candidate) {
  measurement measured;
  if (!reference.recorded.has_values || !candidate.recorded.has_values) return measured;
  const content_type& type = reference.datum->info.type;
  try {
    measured.reference = reference_values_.load_values(reference.recorded.hash, type);
    measured.candidate = candidate.recorded.values;
    if (!measured.candidate) measured.candidate = candidate_values_.load_values(candidate.recorded.hash, type);
  } catch (const std::exception& failure) {
    if (totals_.problems.empty())
      totals_.problems.push_back(printable(std::string("a dump is damaged: ") + failure.what()));
    return {};
  }
  measured.difference = difference_between(type, measured.reference.get(), measured.candidate.get(), rules_.allowed);
  return measured;
}

// A datum that is noisy at all, or made from noisy ones, may be off by a rounding anywhere.
double judge::noise_at(const write& reference, const write& candidate) const {
  if (!rules_.noise) return 0;
  const error_series* const series = rules_.noise->errors.find(reference);
  const bool is_noisy =
      (series != nullptr && series->largest > 0) || largest_among_inputs(candidate, &write::error) > 0;
  return is_noisy
             ? std::max(rules_.noise->errors.level_at(reference), rounding_unit(reference.datum->info.type.element))
             : 0;
}

bool judge::accepts(const write& reference, const write& candidate, const measurement& measured) const {
  if (!measured.difference) return false;
  const double noise = noise_at(reference, candidate);
  return measured.difference->elements == 0 || (noise > 0 && measured.difference->scaled <= noise_margin * noise);
}

void judge::paired(write& reference, write& candidate, std::optional<measurement> measured) {
  reference.counterpart = candidate.number;
  candidate.counterpart = reference.number;
  if (reference.has_value_of(candidate)) return agree(reference, candidate);

  const coverage theirs = reference.recorded.covered;
  const coverage ours = candidate.recorded.covered;
  if ((theirs == coverage::failed) != (ours == coverage::failed)) return differ(reference, candidate, {});
  if (!reference.is_hashed() || !candidate.is_hashed()) {
    has_unknown_type_ |= theirs == coverage::unknown_type || ours == coverage::unknown_type;
    return leave_unverified(reference, candidate, describe(candidate.is_hashed() ? theirs : ours));
  }

  if (!measured) measured = measure(reference, candidate);
  if (measured->difference) {
    candidate.error = measured->difference->scaled;
    const double noise = noise_at(reference, candidate);
    candidate.excess = candidate.error > 0 ? candidate.error / noise : 0;
    if (!accepts(reference, candidate, *measured)) return differ(reference, candidate, *measured);
    candidate.excess = std::min<double>(candidate.excess, noise_margin);
    ++totals_.inexact;
    return agree(reference, candidate);
  }

  growth_.add_unmeasured(reference);
  const error_series* const noise = rules_.noise ? rules_.noise->errors.find(reference) : nullptr;
  if (noise != nullptr && (noise->has_unmeasured || noise->largest > 0)) {
    has_unmeasured_noise_ = true;
    return leave_unverified(reference, candidate, "it is noisy, and measuring that needs values, not only hashes");
  }
  ++without_values_;
  differ(reference, candidate, {});
}

void judge::agree(write& reference, write& candidate) {
  ++totals_.matched;
  has_compared_an_output_ |= !candidate.is_input();
  growth_.add(reference, candidate.error);
  tasks_->note_agreement(reference, candidate);
  for (const write* const alone : unpaired_upstream_of(reference)) tasks_->note_harmless(*alone, true);
  for (const write* const alone : unpaired_upstream_of(candidate)) tasks_->note_harmless(*alone, false);
}

void judge::leave_unverified(write& reference, write& candidate, const std::string& reason) {
  inherit(candidate);
  reference.is_unverified = candidate.is_unverified = true;
  count_uncompared(describe(candidate.datum->info) + ": " + reason);
}

void judge::differ(write& reference, write& candidate, const measurement& measured) {
  ++totals_.different;
  if (measured.difference) growth_.add(reference, candidate.error);
  const taint inherited = largest_among_inputs(candidate, &write::tainted);
  const double input_error = largest_among_inputs(candidate, &write::error);
  const double noise = noise_at(reference, candidate);
  const bool jumps = !measured.difference ||
                     (noise > 0 ? candidate.excess > jump_factor * largest_among_inputs(candidate, &write::excess)
                                : candidate.error >= jump_factor * input_error);
  // Cancellation makes jumps too, and only a measure of the noise tells those from a fault.
  if (inherited == taint::broken || (inherited == taint::drift && !(jumps && rules_.noise))) {
    ++totals_.downstream;
    reference.tainted = candidate.tainted = inherited;
    return;
  }
  reference.tainted = candidate.tainted = jumps ? taint::broken : taint::drift;

  finding found;
  found.kind = !reference.is_hashed() || !candidate.is_hashed() ? finding_kind::failure
               : candidate.is_input() && reference.is_input()   ? finding_kind::input
               : jumps                                          ? finding_kind::values
                                                                : finding_kind::drift;
  found.order = reference.number;
  found.reference = occurrence_of(reference);
  found.candidate = occurrence_of(candidate);
  found.values = measured.difference;
  found.noise = noise;
  found.input_error = input_error;
  explain(found, reference, candidate);
  totals_.structure_differs |= is_structural(found.kind);
  if (!findings_.wants(found.kind, candidate, found.order)) return;
  if (measured.difference && noise > 0) {
    // The elements worth showing are those beyond the noise.
    const value_difference& all = *measured.difference;
    tolerance beyond = rules_.allowed;
    beyond.atol =
        std::max(beyond.atol, all.not_finite > 0 ? all.absolute : all.absolute / all.scaled * noise_margin * noise);
    value_difference faulty =
        difference_between(reference.datum->info.type, measured.reference.get(), measured.candidate.get(), beyond);
    if (faulty.elements > 0) found.values = std::move(faulty);
  }
  if (found.values) {
    found.map =
        map_errors(reference.datum->info.type, measured.reference.get(), measured.candidate.get(), found.values->first);
  }
  findings_.add(std::move(found), candidate);
}

void judge::explain(finding& found, const write& reference, const write& candidate) const {
  if (found.kind == finding_kind::failure) {
    found.remarks.emplace_back(candidate.recorded.covered == coverage::failed
                                   ? "it failed or was skipped here, but not in the reference"
                                   : "it failed or was skipped in the reference, but not here");
  }
  // Tasks that only one run has are the likely cause, unless they have been seen to do no harm.
  const auto list_unpaired = [this, &found](const write& last, bool in_reference, std::vector<occurrence>& into) {
    bool suspect = false;
    for (const write* const alone : unpaired_upstream_of(last)) {
      const std::shared_ptr<datum_history> partner = alone->datum->partner.lock();
      if (alone->state == fate::pending && partner && partner->first_pending != nullptr &&
          tasks_->are_same(*alone, *partner->first_pending) && !steps_conflict(*alone, *partner->first_pending)) {
        found.remarks.push_back("in the reference it follows " + describe(alone->task->info) + ", launch " +
                                std::to_string(alone->recorded.launch) + ", which comes later in this run");
        continue;
      }
      const bool is_suspect = !alone->is_input() && !tasks_->is_harmless(*alone, in_reference);
      // The earliest suspect comes first.
      into.insert(is_suspect ? into.begin() : into.end(), occurrence_of(*alone));
      suspect |= is_suspect;
    }
    return suspect;
  };
  const bool lacks_task = list_unpaired(reference, true, found.only_in_reference);
  const bool adds_task = list_unpaired(candidate, false, found.only_in_candidate);
  if (found.kind == finding_kind::values && lacks_task != adds_task) {
    found.kind = lacks_task ? finding_kind::missing_task : finding_kind::added_task;
  }

  for (const std::shared_ptr<write>& input : candidate.inputs) {
    if (input->is_unverified) {
      found.remarks.push_back("it reads " + describe(input->datum->info) + ", which was not compared");
    }
    const std::shared_ptr<datum_history> partner = input->datum->partner.lock();
    for (const std::shared_ptr<write>& theirs : reference.inputs) {
      if (theirs->datum != partner || input->state != fate::paired || theirs->state != fate::paired ||
          input->counterpart == theirs->number || input->has_value_of(*theirs)) {
        continue;
      }
      found.remarks.push_back("it reads " + describe(partner->info) + " at another point: in the reference, after " +
                              describe(theirs->task->info) + ", launch " + std::to_string(theirs->recorded.launch));
    }
  }
  if (candidate.has_unrecorded_input) {
    found.remarks.emplace_back("the filter left out some of its inputs, so the cause may be earlier");
  }
}

void judge::unpaired(write& alone, bool in_reference) {
  ++totals_.uncompared;
  ++(in_reference ? unpaired_in_reference_ : unpaired_in_candidate_);
  const taint own = alone.tainted;
  inherit(alone);
  alone.tainted = std::max(alone.tainted, own);
}

void judge::count_uncompared(const std::string& reason) {
  ++totals_.uncompared;
  ++uncompared_[uncompared_.size() < most_reasons || uncompared_.contains(reason) ? reason : "other data"];
}

comparison_report judge::report() const {
  comparison_report all = totals_;
  all.findings = findings_.in_order();
  all.growth = growth_.with_errors();
  for (const auto& [reason, count] : uncompared_) {
    all.notes.push_back("not compared (" + counted(count, "record") + "): " + reason);
  }
  if (unpaired_in_reference_ + unpaired_in_candidate_ > 0) {
    all.notes.push_back(
        "not compared: " + counted(unpaired_in_reference_, "record") + " of the reference and " +
        std::to_string(unpaired_in_candidate_) + " of this run have no counterpart" +
        (all.findings.empty() && are_both_whole_ ? ", as after a split or merged task or with a temporary" : ""));
  }
  all.notes.insert(all.notes.end(), remarks_.begin(), remarks_.end());
  if (without_values_ > 0 && is_lenient()) {
    all.notes.push_back(std::string("the ") + (rules_.allowed.is_exact() ? "noise" : "tolerance") +
                        " could not be applied to " + counted(without_values_, "record") +
                        " with only hashes on file; they count as different. Dump and compare with values.");
  }
  return all;
}

}  // namespace sluice::detail

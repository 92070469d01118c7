#include "compare/alignment.hpp"

#include <algorithm>
#include <array>
#include <optional>

namespace sluice::detail {
namespace {

constexpr std::size_t most_aligned = 12;
constexpr std::size_t most_searched = 1024;
/// A program may give each task a name of its own.
constexpr std::size_t most_relations = 1 << 16;

// Equal values count for most, but not for more than being in the same step.
constexpr int for_equal_values = 10;
constexpr int for_same_task = 4;
constexpr int for_same_flow = 2;
constexpr int for_same_step = 2;
constexpr int for_ending_same_step = 7;
constexpr int for_any_pair = -1;
constexpr int for_other_task = -4;
constexpr int for_other_step = -9;
constexpr int for_skipping = -2;
/// In a repeating pattern, one task too many in one run looks like one too few in the other. The totals tell.
constexpr int for_skipping_in_shorter_run = -3;

/// Nothing if their marks and loops cannot be compared.
std::optional<bool> in_same_step(const write& a, const write& b) {
  std::optional<bool> same;
  for (const mark_count& mark : a.recorded.marks) {
    const auto other = std::ranges::find(b.recorded.marks, mark.name, &mark_count::name);
    if (other != b.recorded.marks.end()) same = same.value_or(true) && other->count == mark.count;
  }
  if (!a.loops.empty() && a.loops.size() == b.loops.size()) {
    same = same.value_or(true) && std::ranges::equal(a.loops, b.loops, {}, &pass_of_loop::pass, &pass_of_loop::pass);
  }
  return same;
}

struct pending_writes {
  std::array<const write*, most_aligned> writes{};
  std::array<int, most_aligned> skip_scores{};
  std::array<bool, most_aligned> end_steps{};
  std::size_t count = 0;
  bool are_all = false;

  pending_writes(const history& run, const datum_history& datum, const task_relations& tasks, bool in_reference,
                 bool is_shorter) {
    const write* each = datum.first_pending;
    for (; each != nullptr && count < most_aligned; each = each->next, ++count) {
      writes[count] = each;
      skip_scores[count] = tasks.is_harmless(*each, in_reference) ? 0
                           : is_shorter                           ? for_skipping_in_shorter_run
                                                                  : for_skipping;
      end_steps[count] = each->next == nullptr ? run.has_all_of(datum) : ends_its_step(*each);
    }
    are_all = each == nullptr && run.has_all_of(datum);
  }
};

}  // namespace

void task_relations::note_agreement(const write& reference, const write& candidate) {
  // An input's task is merely the first to read it.
  if (reference.is_input() || candidate.is_input()) return;
  if (!pairs_.insert(chained(reference.task->identity, candidate.task->identity)).second) return;
  reference_.paired[reference.task->identity] = candidate.task->likeness;
  candidate_.paired[candidate.task->identity] = reference.task->likeness;
  stay_bounded();
}

void task_relations::note_harmless(const write& unpaired, bool in_reference) {
  if (unpaired.is_input()) return;
  (in_reference ? reference_ : candidate_).harmless.insert(unpaired.task->identity);
  stay_bounded();
}

void task_relations::stay_bounded() {
  if (pairs_.size() + reference_.harmless.size() + candidate_.harmless.size() > most_relations) *this = {};
}

bool task_relations::are_same(const write& reference, const write& candidate) const {
  if (reference.is_input() || candidate.is_input()) return reference.is_input() == candidate.is_input();
  if (pairs_.contains(chained(reference.task->identity, candidate.task->identity))) return true;
  return reference.task->likeness == candidate.task->likeness && !has_counterpart(reference, true) &&
         !has_counterpart(candidate, false);
}

std::uint64_t task_relations::likeness_in_reference(const write& candidate) const {
  const auto found = candidate_.paired.find(candidate.task->identity);
  return found == candidate_.paired.end() ? candidate.task->likeness : found->second;
}

bool steps_conflict(const write& a, const write& b) { return !in_same_step(a, b).value_or(true); }

bool ends_its_step(const write& pending) {
  return pending.next == nullptr || pending.loops.size() != pending.next->loops.size() ||
         steps_conflict(pending, *pending.next);
}

bool reaches_value(const write* from, const write& wanted) {
  for (std::size_t searched = 0; from != nullptr && searched < most_searched; from = from->next, ++searched) {
    if (from->has_value_of(wanted) && !steps_conflict(*from, wanted)) return true;
  }
  return false;
}

alignment align(const history& reference, const datum_history& in_reference, const history& candidate,
                const datum_history& in_candidate, const task_relations& tasks) {
  const bool are_counted = reference.has_all_of(in_reference) && candidate.has_all_of(in_candidate);
  const pending_writes a(reference, in_reference, tasks, true,
                         are_counted && in_reference.pending < in_candidate.pending);
  const pending_writes b(candidate, in_candidate, tasks, false,
                         are_counted && in_candidate.pending < in_reference.pending);

  const auto pair_score = [&](std::size_t i, std::size_t j) {
    const write& x = *a.writes[i];
    const write& y = *b.writes[j];
    int score = for_any_pair + (x.has_value_of(y) ? for_equal_values : 0) + (x.flow == y.flow ? for_same_flow : 0);
    if (tasks.are_same(x, y)) {
      score += for_same_task;
    } else if (tasks.has_counterpart(x, true) || tasks.has_counterpart(y, false)) {
      score += for_other_task;
    }
    if (const std::optional<bool> same = in_same_step(x, y)) {
      score += !*same ? for_other_step : a.end_steps[i] && b.end_steps[j] ? for_ending_same_step : for_same_step;
    }
    return score;
  };

  // The best alignment of the writes from i and j on. Writes left over cost nothing if more may come to match them.
  std::array<std::array<alignment, most_aligned + 1>, most_aligned + 1> best{};
  for (std::size_t i = a.count; b.are_all && i-- > 0;)
    best[i][b.count].score = best[i + 1][b.count].score + a.skip_scores[i];
  for (std::size_t j = b.count; a.are_all && j-- > 0;)
    best[a.count][j].score = best[a.count][j + 1].score + b.skip_scores[j];
  for (std::size_t i = a.count; i-- > 0;) {
    for (std::size_t j = b.count; j-- > 0;) {
      const alignment& rest = best[i + 1][j + 1];
      const std::array<alignment, 3> options{{
          {move::pair, rest.score + pair_score(i, j), rest.heals || a.writes[i]->has_value_of(*b.writes[j])},
          {move::skip_reference, best[i + 1][j].score + a.skip_scores[i], best[i + 1][j].heals},
          {move::skip_candidate, best[i][j + 1].score + b.skip_scores[j], best[i][j + 1].heals},
      }};
      best[i][j] = std::ranges::max(options, {}, &alignment::score);
    }
  }
  return best[0][0];
}

}  // namespace sluice::detail

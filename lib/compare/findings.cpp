#include "compare/findings.hpp"

#include <algorithm>
#include <utility>

namespace sluice::detail {
namespace {

constexpr std::size_t most_findings = 5;

// A jump explains more than the drift before it.
std::pair<bool, std::uint64_t> rank_of(finding_kind kind, std::uint64_t order) {
  return {kind == finding_kind::drift, order};
}

std::uint64_t key_of(finding_kind kind, const write& subject) {
  const bool is_about_datum = kind == finding_kind::input || kind == finding_kind::shape;
  const bool is_told_once = kind == finding_kind::drift || kind == finding_kind::iteration_count;
  return chained(static_cast<std::uint64_t>(kind), is_told_once     ? 0
                                                   : is_about_datum ? subject.datum->ordinal.value_or(0)
                                                                    : subject.task->identity);
}

}  // namespace

occurrence occurrence_of(const write& each) {
  occurrence found{each.task->info, {}, each.recorded.launch, {}, each.recorded.marks, each.is_input()};
  if (each.datum) found.datum = each.datum->info;
  for (const pass_of_loop& loop : each.loops) found.loops.push_back({loop.loop->info, loop.pass});
  return found;
}

bool is_structural(finding_kind kind) { return kind >= finding_kind::shape; }

bool finding_list::wants(finding_kind kind, const write& subject, std::uint64_t order) const {
  const auto same = std::ranges::find(entries_, key_of(kind, subject), &entry::key);
  if (same == entries_.end() && entries_.size() < most_findings) return true;
  const finding& displaced = (same != entries_.end() ? *same : entries_.back()).found;
  return rank_of(kind, order) < rank_of(displaced.kind, displaced.order);
}

void finding_list::add(finding found, const write& subject) {
  if (!wants(found.kind, subject, found.order)) return;
  const std::uint64_t key = key_of(found.kind, subject);
  std::erase_if(entries_, [key](const entry& each) { return each.key == key; });
  const auto place = std::ranges::upper_bound(entries_, rank_of(found.kind, found.order), {}, [](const entry& each) {
    return rank_of(each.found.kind, each.found.order);
  });
  entries_.insert(place, {std::move(found), key});
  if (entries_.size() > most_findings) entries_.pop_back();
}

std::vector<finding> finding_list::in_order() const {
  std::vector<finding> all;
  all.reserve(entries_.size());
  for (const entry& each : entries_) all.push_back(each.found);
  return all;
}

}  // namespace sluice::detail

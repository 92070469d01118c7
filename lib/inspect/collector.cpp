#include "inspect/collector.hpp"

#include <algorithm>
#include <utility>

#include "graph/recording.hpp"

namespace sluice::detail {

std::size_t collector::add(submission next) {
  const std::lock_guard lock(mutex_);
  added_.push_back(std::move(next));
  return added_.size();
}

bool collector::is_idle() {
  const std::lock_guard lock(mutex_);
  return added_.empty() && taken_.empty();
}

bool collector::advance() {
  for (bool moved = false;; moved = true) {
    if (taken_.empty()) {
      const std::lock_guard lock(mutex_);
      taken_.swap(added_);
      if (taken_.empty()) return moved;
    }
    if (!(frames_.empty() ? take_step(taken_.front().planned) : advance_in_loop())) return moved;
    if (frames_.empty()) {
      taken_.pop_front();
      met_skipped_probe_ = false;
    }
  }
}

bool collector::was_skipped(op_id carrier) const {
  context_track& track = *taken_.front().track;
  const std::lock_guard lock(track.mutex);
  track.skipped.erase(track.skipped.begin(), track.skipped.lower_bound(taken_.front().first_operation));
  return track.skipped.contains(carrier);
}

bool collector::fetch(planned_probe probe, std::optional<probe_result>& into) {
  if (probe.id == probe_id::none) return true;
  const submission& current = taken_.front();
  const bool has_ended = current.track->has_ended;
  into = results_->take(probe.id);
  if (into) return true;
  const bool skipped = was_skipped(probe.carrier == op_id::none ? current.loop_carrier : probe.carrier);
  has_lost_results_ |= has_ended && !skipped;
  met_skipped_probe_ |= has_ended || skipped;
  return has_ended || skipped;
}

bool collector::take_task(const task_step& task) {
  const std::size_t read_probes = 2 * task.reads.size();
  while (gathered_.size() < read_probes + task.writes.size()) {
    const std::size_t i = gathered_.size();
    const planned_probe probe = i >= read_probes ? task.writes[i - read_probes].probe
                                : i % 2 == 0     ? task.reads[i / 2].before
                                                 : task.reads[i / 2].after;
    std::optional<probe_result> result;
    if (!fetch(probe, result)) return false;
    gathered_.push_back(std::move(result));
  }
  observer_->task_ran({task, *taken_.front().track, gathered_});
  gathered_.clear();
  return true;
}

bool collector::take_step(const step& next) {
  if (const auto* const task = std::get_if<task_step>(&next.what)) return take_task(*task);
  context_track& track = *taken_.front().track;
  std::visit(overloaded{
                 [&](const loop_step& loop) {
                   frames_.push_back({&loop});
                   if (is_loop(loop.header.kind)) begin_loop(loop.header);
                 },
                 [&](const host_loop_began& loop) { begin_loop(loop.header); },
                 [&](const host_pass_ended& /*unused*/) { ++track.loops.back().pass; },
                 [&](const host_loop_ended& /*unused*/) { end_loop(); },
                 [&](const marks_changed& changed) { track.marks = changed.marks; },
                 [&](const datum_forgotten& gone) { observer_->datum_ends(gone.datum); },
                 [](const task_step& /*taken_above*/) {},
             },
             next.what);
  return true;
}

bool collector::advance_in_loop() {
  const std::size_t depth = frames_.size() - 1;
  const loop_step& loop = *frames_[depth].loop;
  if (frames_[depth].next < frames_[depth].end) {
    if (!take_step(loop.body[frames_[depth].next])) return false;
    ++frames_[depth].next;
    return true;
  }

  frame& current = frames_[depth];
  const control_kind kind = loop.header.kind;
  std::optional<probe_result> flag;
  if ((is_loop(kind) || current.passes == 0) && !fetch(loop.flag, flag)) return false;
  // A value that has no sum on the list comes out as one past the last.
  const auto value =
      flag ? static_cast<std::uint64_t>(std::ranges::find(loop.sums, flag->found.sum) - loop.sums.begin()) : 0;

  current.next = is_branch(kind) ? case_for(kind, value) : 0;
  current.end = is_branch(kind) ? std::min(current.next + 1, loop.body.size()) : loop.body.size();
  const bool goes_on = !is_loop(kind) ? current.passes == 0
                       : kind == control_kind::counted
                           ? current.passes < loop.header.count
                           : value != 0 || (kind == control_kind::post_test && current.passes == 0);
  if (is_loop(kind)) taken_.front().track->loops.back().pass = current.passes;
  if (goes_on && !met_skipped_probe_) {
    ++current.passes;
  } else {
    if (is_loop(kind)) end_loop();
    frames_.pop_back();
  }
  return true;
}

void collector::begin_loop(const control_header& header) {
  taken_.front().track->loops.push_back({observer_->loop_begins(header)});
}

void collector::end_loop() {
  std::vector<open_pass>& loops = taken_.front().track->loops;
  observer_->loop_ends(loops.back());
  loops.pop_back();
}

}  // namespace sluice::detail

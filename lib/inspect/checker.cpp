#include "inspect/checker.hpp"

#include <algorithm>
#include <cmath>

#include "compare/report_text.hpp"
#include "dump/wording.hpp"
#include "inspect/lineage.hpp"

namespace sluice::detail {
namespace {

constexpr std::size_t most_reports = 10;
constexpr double accepted_false_alarm = 1e-5;

// A narrow number may equal the filler by luck. Chernoff's bound says how likely it is that so many do.
bool is_beyond_luck(const digest& found) {
  const auto matches = static_cast<double>(found.still_filled.count);
  const double expected = std::ldexp(static_cast<double>(found.chance), -static_cast<int>(digest::chance_bits));
  return matches > expected &&
         matches - expected + matches * std::log(expected / matches) < std::log(accepted_false_alarm);
}

std::string describe_tally(const datum_info& datum, const tally& found) {
  const std::string position = describe_position(datum.type, found.first);
  return std::to_string(found.count) + " of " +
         counted(datum.type.elements() * datum.type.element.numbers(), "number") +
         (position.empty() ? "" : ", first at " + printable(datum.name + position));
}

}  // namespace

void checker::check(const observed_task& task, const task_info& info, std::uint64_t launch) {
  if (!checks_nan_ && !checks_access_) return;
  const suspect checked{task, info, launch};
  input_state inputs;
  for (std::size_t i = 0; i < task.planned.reads.size(); ++i) {
    for (const origin& each : origins_of(task.planned.reads[i].datum.watched)) {
      inputs.are_finite &= !each.written->holds_not_finite;
      inputs.are_numbers &= !each.written->explains_nan;
      inputs.are_written &= !each.written->holds_filler;
    }
    const std::optional<probe_result>& before = task.before(i);
    const std::optional<probe_result>& after = task.after(i);
    if (!before || !after) continue;
    ++checked_;
    if (before->found.sum != after->found.sum)
      fail(checked, "changed data that it declared read()", task.planned.reads[i].datum.watched->info, "");
  }
  for (std::size_t i = 0; i < task.planned.writes.size(); ++i) check_write(checked, i, inputs);
}

void checker::check_write(const suspect& checked, std::size_t index, input_state inputs) {
  const observed_write& written = checked.task.planned.writes[index];
  watched_datum& datum = *written.datum.watched;
  const std::optional<probe_result>& result = checked.task.of_write(index);
  if (!result) {
    if (written.covered == coverage::hashed) return;
    ++unchecked_;
    if (notes_.size() < most_reports)
      notes_.insert("not checked: " + describe(datum.info) + ": " + describe(written.covered));
    return;
  }
  ++checked_;
  const digest& found = result->found;
  datum.holds_not_finite = found.not_finite.count > 0;
  const bool is_given = checked.task.planned.is_input || checked.task.planned.label.stores_given_value;
  const bool holds_nan = found.not_a_number.count > 0;
  datum.explains_nan = holds_nan || (datum.holds_not_finite && !is_given && (inputs.are_finite || !inputs.are_numbers));
  datum.holds_filler = is_beyond_luck(found);
  if (checks_nan_ && datum.holds_not_finite) {
    if (is_given) {
      if (notes_.size() < most_reports) {
        notes_.insert("the input " + describe(datum.info) +
                      " already holds NaN or infinity: " + describe_tally(datum.info, found.not_finite));
      }
    } else if (inputs.are_finite) {
      fail(checked, "made a NaN or an infinity from finite input", datum.info,
           describe_tally(datum.info, found.not_finite));
    } else if (inputs.are_numbers && holds_nan) {
      fail(checked, "made a NaN from input that had none", datum.info, describe_tally(datum.info, found.not_a_number));
    }
  }
  // A task may have copied the filler from an input.
  if (checks_access_ && written.was_filled && datum.holds_filler && inputs.are_written) {
    fail(checked, "left part of a write() output unwritten", datum.info,
         describe_tally(datum.info, found.still_filled));
  }
}

void checker::fail(const suspect& checked, const std::string& deed, const datum_info& datum,
                   const std::string& detail) {
  ++failures_;
  const std::string headline = describe(checked.info) + " " + deed;
  if (reported_.size() == most_reports || !reported_.insert(headline).second) return;
  occurrence when{checked.info, datum, checked.launch, {}, checked.task.track.marks, false};
  for (const open_pass& each : checked.task.track.loops) when.loops.push_back({each.loop, each.pass});
  detail_list details{{"datum", describe(datum)}, {"when", describe_moment(when)}};
  if (!detail.empty()) details.emplace_back("affected", detail);
  print_("sluice: AUTO_CHECK: " + headline + "\n" + text_of(details));
}

std::string checker::summary() const {
  if (!checks_nan_ && !checks_access_) return "";
  std::string text;
  for (const std::string& note : notes_) text += "sluice: AUTO_CHECK: " + note + "\n";
  return text + "sluice: AUTO_CHECK: " + counted(failures_, "fault") + " in " + counted(checked_, "checked access") +
         ", " + std::to_string(unchecked_) + " unchecked\n";
}

}  // namespace sluice::detail

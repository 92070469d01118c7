#include "compare/report_text.hpp"

#include <array>
#include <charconv>

#include "dump/wording.hpp"

namespace sluice::detail {
namespace {

constexpr std::size_t label_width = 12;

std::string describe_write(const occurrence& each) {
  if (each.is_input) return "the input " + describe(each.datum);
  return describe(each.task) + ", which writes " + describe(each.datum) + " at " + describe_moment(each);
}

void add_values(const finding& found, const value_difference& values, detail_list& details) {
  const datum_info& datum = found.subject().datum;
  const std::string name = datum.name.empty() ? (datum.type.shape.empty() ? "value" : "element ") : datum.name;
  details.emplace_back("first", printable(name + describe_position(datum.type, values.first)) + " is " +
                                    values.first_candidate + ", and " + values.first_reference + " in the reference");
  details.emplace_back(
      "differing",
      std::to_string(values.elements) + " of " + counted(datum.type.elements(), "element") +
          (values.not_finite > 0 ? "; " + counted(values.not_finite, "number") + " with NaN or infinity" : ""));
  if (values.absolute > 0 || values.not_finite == 0) {
    details.emplace_back("largest", "absolute error " + short_number(values.absolute) + ", relative " +
                                        short_number(values.relative) + ", " + std::to_string(values.ulps) + " ULP" +
                                        (values.absolute == 0 ? " (only the sign of zero differs)" : ""));
  }
  if (found.noise > 0 || found.input_error > 0) {
    details.emplace_back("scale", "the error is " + short_number(values.scaled) +
                                      " of the datum's magnitude; its inputs' was " + short_number(found.input_error) +
                                      (found.noise > 0 ? ", and its noise is " + short_number(found.noise) : ""));
  }
}

}  // namespace

std::string short_number(double value) {
  std::array<char, 32> digits{};
  return {digits.data(),
          std::to_chars(digits.data(), digits.data() + digits.size(), value, std::chars_format::general, 3).ptr};
}

std::string describe_moment(const occurrence& when) {
  std::string text = "launch " + std::to_string(when.launch);
  for (const loop_position& each : when.loops) {
    text += ", iteration " + std::to_string(each.pass) + " of " + describe(each.loop);
  }
  for (const mark_count& mark : when.marks) text += ", " + describe(mark);
  return text;
}

std::string headline_of(const finding& found) {
  const occurrence& subject = found.subject();
  std::string task = describe(subject.task);
  const auto odd_one_out = [&task](const std::vector<occurrence>& upstream) {
    if (upstream.empty()) return task;
    return describe(upstream.front().task) + ", " + describe_moment(upstream.front()) + "; then " + task +
           " wrote different values";
  };
  switch (found.kind) {
    case finding_kind::values: {
      // What an uncompared task wrote can be checked only through its reader.
      const bool has_upstream = !found.only_in_candidate.empty();
      const bool inputs_agreed = !has_upstream && found.only_in_reference.empty() && found.remarks.empty();
      return task + (has_upstream ? ", or " + describe(found.only_in_candidate.front().task) + " before it," : "") +
             " wrote different values" +
             (found.noise > 0 ? ", a jump beyond the noise"
              : inputs_agreed ? " from inputs that agreed"
                              : "");
    }
    case finding_kind::input: {
      const std::string& theirs = found.reference->datum.name;
      if (theirs.empty() || subject.datum.name.empty() || theirs == subject.datum.name) {
        return "different input: an array already differed when " + task + " first read it";
      }
      return "different input: " + task + " reads " + in_quotes(subject.datum.name) + " where the reference reads " +
             in_quotes(theirs) + ", and they differ";
    }
    case finding_kind::drift:
      return "gradual drift: no task makes a jump, and the error creeps past the " +
             std::string(found.noise > 0 ? "noise" : "tolerance") + " at " + task;
    case finding_kind::failure: return task + " failed in only one of the runs";
    case finding_kind::shape: return "different structure: " + task + " has a datum of another type or shape";
    case finding_kind::missing_task:
      return "different structure: a task of the reference is missing: " + odd_one_out(found.only_in_reference);
    case finding_kind::added_task:
      return "different structure: the reference lacks a task of this run: " + odd_one_out(found.only_in_candidate);
    case finding_kind::iteration_count: return "different structure: another iteration count around " + task;
  }
  return "";
}

detail_list details_of(const finding& found) {
  const occurrence& subject = found.subject();
  detail_list details{{"datum", describe(subject.datum)}};
  if (!subject.is_input) details.emplace_back("when", describe_moment(subject));
  if (found.reference && found.candidate) {
    const occurrence& theirs = *found.reference;
    if (describe(theirs.task) != describe(subject.task) || theirs.launch != subject.launch ||
        describe(theirs.datum) != describe(subject.datum)) {
      details.emplace_back("reference", describe_write(theirs));
    }
    if (found.values) {
      add_values(found, *found.values, details);
    } else if (found.kind != finding_kind::shape && found.kind != finding_kind::failure) {
      details.emplace_back("values",
                           "only hashes are on file; dump with values, or use sluice bisect, to see elements");
    }
  }
  for (const occurrence& each : found.only_in_reference) {
    details.emplace_back("upstream", "only the reference has " + describe_write(each));
  }
  for (const occurrence& each : found.only_in_candidate) {
    details.emplace_back("upstream", "only this run has " + describe_write(each));
  }
  for (const std::string& remark : found.remarks) details.emplace_back("note", remark);
  return details;
}

std::string text_of(const detail_list& details) {
  std::string text;
  for (const auto& [label, detail] : details) {
    text.append("  ").append(label).append(":").append(label_width - label.size(), ' ').append(detail).append("\n");
  }
  return text;
}

std::string summary_of(const comparison_report& report) {
  constexpr std::array verdicts{"SAME", "DIFFERENT", "INCONCLUSIVE"};
  return verdicts.at(static_cast<std::size_t>(report.verdict)) + (": " + std::to_string(report.matched)) + " matched" +
         (report.inexact > 0 ? " (" + std::to_string(report.inexact) + " of them not bit for bit), " : ", ") +
         std::to_string(report.different) + " different, " + std::to_string(report.uncompared) + " uncompared" +
         (report.structure_differs ? "; the structure differs" : "");
}

std::string text_of(const comparison_report& report) {
  std::string text;
  for (const finding& found : report.findings) {
    if (!text.empty()) {
      text += "sluice: also: " + headline_of(found) + "; " + describe(found.subject().datum) + ", " +
              describe_moment(found.subject()) +
              (found.kind == finding_kind::iteration_count ? "; " + found.remarks.front() : "") + "\n";
      continue;
    }
    text = "sluice: first difference: " + headline_of(found) + "\n" + text_of(details_of(found));
  }
  if (report.downstream > 0) text += "sluice: " + counted(report.downstream, "more record") + " differed downstream\n";
  for (const std::string& note : report.notes) text += "sluice: " + note + "\n";
  for (const std::string& problem : report.problems) text += "sluice: " + problem + "\n";
  return text + "sluice: " + summary_of(report) + "\n";
}

}  // namespace sluice::detail

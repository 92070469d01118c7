// The result of a comparison, as plain data.
#pragma once

#include <cstdint>
#include <optional>
#include <sluice/inspection.hpp>
#include <string>
#include <vector>

#include "compare/growth.hpp"
#include "compare/value_difference.hpp"
#include "dump/events.hpp"

namespace sluice::detail {

struct loop_position {
  loop_began loop;
  std::uint64_t pass = 0;
};

/// One write of one run.
struct occurrence {
  task_info task;
  datum_info datum;
  std::uint64_t launch = 0;
  std::vector<loop_position> loops;
  std::vector<mark_count> marks;
  bool is_input = false;
};

enum class finding_kind : std::uint8_t {
  values,           ///< A task wrote other values.
  input,            ///< A user's array differed when it was first read.
  drift,            ///< The error crept past the tolerance or the noise.
  failure,          ///< A task failed in one run only.
  shape,            ///< A datum has another type or shape.
  missing_task,     ///< Only the reference has a task, or a launch of one.
  added_task,       ///< Only the candidate has.
  iteration_count,  ///< A loop made another number of passes.
};

/// A difference that no earlier one explains.
struct finding {
  finding_kind kind = finding_kind::values;
  std::uint64_t order = 0;  ///< The place in the reference.
  std::optional<occurrence> reference;
  std::optional<occurrence> candidate;

  std::optional<value_difference> values;
  std::optional<error_map> map;
  double noise = 0;        ///< The datum's noise there, as value_difference::scaled.
  double input_error = 0;  ///< The largest among its inputs, in the same measure.
  /// Writes upstream that the other run does not have. The cause may lie in them.
  std::vector<occurrence> only_in_reference;
  std::vector<occurrence> only_in_candidate;
  std::vector<std::string> remarks;

  /// The write that it is about: the candidate's, if that has one.
  [[nodiscard]] const occurrence& subject() const { return candidate ? *candidate : *reference; }  // NOLINT
};

struct comparison_report {
  sluice::verdict verdict = sluice::verdict::inconclusive;
  std::uint64_t matched = 0;
  std::uint64_t inexact = 0;  ///< The matched records that are only within the tolerance or the noise.
  std::uint64_t different = 0;
  std::uint64_t downstream = 0;  ///< The different records whose inputs differed.
  std::uint64_t uncompared = 0;
  std::vector<finding> findings;  ///< The cause first.
  std::vector<std::string> notes;
  std::vector<std::string> problems;  ///< What keeps it from being a pass, apart from differences.
  std::vector<error_series> growth;
  bool structure_differs = false;
};

occurrence occurrence_of(const write& each);
bool is_structural(finding_kind kind);

/// Keeps the earliest few findings, and only the first of a kind for each task.
class finding_list {
 public:
  /// Whether add() would keep such a finding, which may be costly to make.
  [[nodiscard]] bool wants(finding_kind kind, const write& subject, std::uint64_t order) const;
  void add(finding found, const write& subject);

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] std::vector<finding> in_order() const;

 private:
  struct entry {
    finding found;
    std::uint64_t key;
  };

  std::vector<entry> entries_;
};

}  // namespace sluice::detail

// Which write of one run stands for which of the other.
#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <unordered_set>

#include "compare/history.hpp"

namespace sluice::detail {

/// What equal values have shown about the two programs' tasks. Names and lines are only a first guess.
class task_relations {
 public:
  /// Two writes had one value.
  void note_agreement(const write& reference, const write& candidate);
  /// A write without a counterpart led to values that agree, as after a split, a merge or a new temporary.
  void note_harmless(const write& unpaired, bool in_reference);

  [[nodiscard]] bool are_same(const write& reference, const write& candidate) const;
  [[nodiscard]] bool has_counterpart(const write& each, bool in_reference) const {
    return (in_reference ? reference_ : candidate_).paired.contains(each.task->identity);
  }
  [[nodiscard]] bool is_harmless(const write& each, bool in_reference) const {
    return (in_reference ? reference_ : candidate_).harmless.contains(each.task->identity);
  }
  /// The likeness of the reference's task that last agreed with this one, or else its own.
  [[nodiscard]] std::uint64_t likeness_in_reference(const write& candidate) const;

 private:
  struct side {
    std::unordered_map<std::uint64_t, std::uint64_t> paired;  ///< To the other task's likeness.
    std::unordered_set<std::uint64_t> harmless;
  };

  void stay_bounded();

  side reference_;
  side candidate_;
  std::unordered_set<std::uint64_t> pairs_;
};

enum class move : std::uint8_t { pair, skip_reference, skip_candidate };

struct alignment {
  move first;
  int score;
  bool heals;  ///< Some later pair in it has equal values.
};

/// Aligns the pending writes of two data, as far as a few of each. Both must have one.
alignment align(const history& reference, const datum_history& in_reference, const history& candidate,
                const datum_history& in_candidate, const task_relations& tasks);

/// Whether the two are at different marks, or in different passes of loops nested alike.
bool steps_conflict(const write& a, const write& b);

/// Whether the datum's next write, if there is one, comes in another step.
bool ends_its_step(const write& pending);

/// Whether `from`, or a later pending write of its datum in the same step as `wanted`, has that one's value.
bool reaches_value(const write* from, const write& wanted);

}  // namespace sluice::detail

// Which datum of the reference stands for which of the candidate.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <set>
#include <unordered_map>
#include <utility>

#include "compare/alignment.hpp"

namespace sluice::detail {

/// Data match by name, and otherwise by type, shape, values and dataflow. A datum that outlives its partner takes
/// another, so one buffer may stand for many temporaries.
class partner_search {
 public:
  partner_search(const history& reference, const history& candidate, const task_relations& tasks)
      : reference_(&reference), candidate_(&candidate), tasks_(&tasks) {}

  /// Lets a datum of the reference be found, if it has pending writes and no partner that is still at work.
  void offer(const datum_history& in_reference);
  /// Call before settling a write of the reference.
  void withdraw(const write& in_reference);

  /// The partner for the datum of a candidate's write, or null. The search starts at the reference's write `near`,
  /// which `in_lockstep` says is at the same place of an identical program.
  [[nodiscard]] std::shared_ptr<datum_history> find(const write& seeker, std::uint64_t near, bool in_lockstep) const;

 private:
  using key_list = std::array<std::uint64_t, 4>;

  [[nodiscard]] bool may_match(const datum_history& offered, const datum_history& seeker) const;
  [[nodiscard]] int score(const datum_history& offered, const datum_history& seeker) const;
  [[nodiscard]] bool suits_another_better(const datum_history& offered, const datum_history& seeker) const;

  const history* reference_;
  const history* candidate_;
  const task_relations* tasks_;
  /// A key, and the number of an offered datum's first pending write.
  std::set<std::pair<std::uint64_t, std::uint64_t>> index_;
  std::unordered_map<std::uint64_t, key_list> keys_;
};

}  // namespace sluice::detail

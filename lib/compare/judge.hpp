// Decides what it means that two writes are paired, or that one is not.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "compare/alignment.hpp"
#include "compare/findings.hpp"
#include "dump/folder.hpp"

namespace sluice::detail {

/// By how many launches a task differed between two runs, and by how many passes a loop did. The keys are hashes.
using variation = std::unordered_map<std::uint64_t, std::uint64_t>;

/// Two runs are a small sample of the noise, so an error must be this many times larger to count.
inline constexpr unsigned noise_margin = 10;

/// How two runs of the reference differ from each other.
struct noise_profile {
  error_growth errors;
  variation varies;
};

struct comparison_rules {
  tolerance allowed;
  std::shared_ptr<const noise_profile> noise;
};

/// Two values, and how they differ. Without `difference`, a side has only a hash.
struct measurement {
  value_bytes reference;
  value_bytes candidate;
  std::optional<value_difference> difference;
};

/// Its work on writes without a counterpart is in judge_structure.cpp.
class judge {
 public:
  judge(comparison_rules rules, dump_folder reference_values, dump_folder candidate_values, task_relations& tasks)
      : rules_(std::move(rules)),
        reference_values_(std::move(reference_values)),
        candidate_values_(std::move(candidate_values)),
        tasks_(&tasks) {}

  /// Whether values that are not identical may agree.
  [[nodiscard]] bool is_lenient() const { return !rules_.allowed.is_exact() || rules_.noise; }
  /// The two must be hashed, and of one type.
  measurement measure(const write& reference, const write& candidate);
  [[nodiscard]] bool accepts(const write& reference, const write& candidate, const measurement& measured) const;

  /// The candidate's writes come in program order. `measured` may be left out.
  void paired(write& reference, write& candidate, std::optional<measurement> measured);
  void unpaired(write& alone, bool in_reference);
  void mismatched(const write& reference, const write& candidate);
  /// `beyond` is in a pass of `loop` that the other run's loop did not make.
  void outlasted(write& beyond, bool in_reference, const loop_run& loop, const loop_run& other);
  /// An unpaired write has left the window. `other` is the other run.
  void expired(std::shared_ptr<write> alone, bool in_reference, const history& own, const history& other);
  /// Judges what was waiting for the end. A run that was cut short says nothing about the other's last writes.
  void finish(const history& reference, const history& candidate);

  void count_uncompared(const std::string& reason);

  [[nodiscard]] bool has_findings() const { return !findings_.empty(); }
  /// Whether only inputs were compared, because the types of all outputs are unknown.
  [[nodiscard]] bool saw_no_output() const { return has_unknown_type_ && !has_compared_an_output_; }
  [[nodiscard]] bool has_unmeasured_noise() const { return has_unmeasured_noise_; }
  [[nodiscard]] noise_profile as_noise() const { return {growth_, varied_}; }
  /// Without the verdict.
  [[nodiscard]] comparison_report report() const;

 private:
  /// An unpaired write that may yet turn out to be its datum's last.
  struct lingering_write {
    std::shared_ptr<write> alone;
    bool in_reference;
    bool has_equal;  ///< The other run has its value somewhere.
  };

  void agree(write& reference, write& candidate);
  void leave_unverified(write& reference, write& candidate, const std::string& reason);
  void differ(write& reference, write& candidate, const measurement& measured);
  [[nodiscard]] double noise_at(const write& reference, const write& candidate) const;
  void explain(finding& found, const write& reference, const write& candidate) const;
  bool is_usual_variation(std::uint64_t key, std::uint64_t amount, const std::string& what);
  void note_variation(std::uint64_t key, std::uint64_t amount);
  void judge_alone(const lingering_write& lingering);
  void add_structural(finding found, const write& subject);

  comparison_rules rules_;
  dump_folder reference_values_;
  dump_folder candidate_values_;
  task_relations* tasks_;

  comparison_report totals_;
  finding_list findings_;
  error_growth growth_;
  std::map<std::string, std::uint64_t> uncompared_;  ///< By reason.
  std::uint64_t unpaired_in_reference_ = 0;
  std::uint64_t unpaired_in_candidate_ = 0;
  std::uint64_t without_values_ = 0;
  bool has_unmeasured_noise_ = false;
  bool has_compared_an_output_ = false;
  bool has_unknown_type_ = false;
  bool are_both_whole_ = false;
  variation varied_;
  std::set<std::string> remarks_;
  std::vector<lingering_write> lingering_;
  std::size_t next_sweep_ = 1024;
};

/// The writes without a counterpart from which this one follows, nearest first, and only a few.
std::vector<const write*> unpaired_upstream_of(const write& last);

}  // namespace sluice::detail

// Compares a candidate run, event by event, with a reference dump. Live runs and `sluice diff` both use this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "compare/judge.hpp"
#include "compare/partners.hpp"
#include "dump/filter.hpp"
#include "dump/reader.hpp"

namespace sluice::detail {

struct comparison_request {
  std::filesystem::path reference;
  tolerance allowed;
  std::filesystem::path noise;  ///< A second dump of the reference, or empty.
  /// Called now and then with the share of a dump that has been read.
  std::function<void(double)> on_progress;
};

/// Both runs pass through windows of fixed length, so time is linear and memory bounded. Each write of the candidate
/// is decided in program order, once enough of what follows it is known.
class comparison : immovable {
 public:
  /// The candidate's values are in its records or in `candidate_values`.
  comparison(const comparison_request& request, const run_header& candidate, const dump_folder& candidate_values);

  void add(event next);
  /// Decides now all that can be decided without seeing more of the candidate.
  void hurry();
  [[nodiscard]] bool has_findings() const { return judge_.has_findings(); }
  /// With an incomplete `ending`, the reference's remaining writes are not held against the candidate.
  comparison_report finish(const run_ending& ending);

  [[nodiscard]] const dump_reader& reference() const { return reader_; }

 private:
  comparison_rules rules_for(const comparison_request& request);
  [[nodiscard]] bool passes_filters(const history& run, const record& next) const;
  void read_reference();
  void expire_reference(std::uint64_t before);
  void expire_candidate(std::uint64_t before);
  [[nodiscard]] bool is_in_lockstep() const;

  void decide_next();
  /// Returns whether `ours` has been settled. If not, a write of the reference has.
  bool advance(write& ours, bool in_lockstep);
  datum_history* partner_of(write& ours, bool in_lockstep);
  bool is_beyond_its_loop(write& each, bool in_reference);
  [[nodiscard]] move choose(const write& theirs, const write& ours) const;
  move refine(const write& theirs, const write& ours, std::optional<measurement>& measured);
  void pair(write& theirs, write& ours, std::optional<measurement> measured);
  void skip_reference(write& theirs);
  void skip_candidate(write& ours);

  std::vector<std::string> problems_;
  dump_reader reader_;
  record_filter reference_filter_;
  record_filter candidate_filter_;
  history reference_;
  history candidate_;
  task_relations tasks_;
  partner_search partners_;
  judge judge_;

  std::uint64_t undecided_ = 0;  ///< The candidate's first write that is still pending.
  std::uint64_t frontier_ = 0;   ///< One past the reference's latest paired write.
  std::size_t held_bytes_ = 0;   ///< Of the values in pending writes.
  bool has_left_lockstep_ = false;
  bool candidate_is_cut_ = false;
};

comparison_report compare_dumps(const comparison_request& request, const std::filesystem::path& candidate);

}  // namespace sluice::detail

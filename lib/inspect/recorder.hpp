#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "dump/filter.hpp"
#include "inspect/checker.hpp"
#include "inspect/collector.hpp"

namespace sluice::detail {

/// Turns what the collector observes into events: it numbers tasks, launches, data and their versions.
class recorder final : public observer {
 public:
  using event_sink = std::function<void(event&)>;

  /// The filters and the checker must outlive it. `values` is null if no record keeps them.
  recorder(const record_filter& filter, const record_filter* values, checker& checks, event_sink sink)
      : filter_(&filter), values_(values), checks_(&checks), sink_(std::move(sink)) {}

  void task_ran(const observed_task& task) override;
  loop_began loop_begins(const control_header& header) override;
  void loop_ends(const open_pass& loop) override;
  void datum_ends(const named_datum& datum) override;

 private:
  struct known_site {
    task_info info;
    std::uint64_t launches = 0;
    bool is_announced = false;
  };

  known_site& site_of(const task_label& label);
  void forget_single_launches();
  /// Brings the datum's info up to date, and says so if the datum has been announced.
  void refresh(const named_datum& datum);
  datum_version announce(watched_datum& datum);
  void supersede_by(const std::shared_ptr<watched_datum>& written);
  void record_write(const observed_task& task, std::size_t index, known_site& site);
  void send(event next) { sink_(next); }

  const record_filter* filter_;
  const record_filter* values_;
  checker* checks_;
  event_sink sink_;

  std::unordered_map<std::string, known_site> sites_;
  std::size_t most_sites_ = 1 << 14;
  std::vector<task_key> free_keys_;
  std::uint64_t task_keys_ = 0;
  std::uint64_t datum_keys_ = 0;
  std::uint64_t loop_keys_ = 0;
};

}  // namespace sluice::detail

// AUTO_CHECK: finds tasks that make NaN or infinity, or that break their access modes.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>

#include "inspect/collector.hpp"
#include "inspect/inspection_settings.hpp"

namespace sluice::detail {

class checker {
 public:
  /// `print` gets whole lines, as soon as a fault is found.
  checker(const inspection_settings& chosen, std::function<void(const std::string&)> print)
      : checks_nan_(chosen.checks_nan), checks_access_(chosen.checks_access), print_(std::move(print)) {}

  void check(const observed_task& task, const task_info& info, std::uint64_t launch);

  [[nodiscard]] std::uint64_t failures() const { return failures_; }
  /// Whole lines, the counts last.
  [[nodiscard]] std::string summary() const;

 private:
  struct input_state {
    bool are_finite = true;
    bool are_numbers = true;
    bool are_written = true;
  };

  struct suspect {
    const observed_task& task;
    const task_info& info;
    std::uint64_t launch;
  };

  void check_write(const suspect& checked, std::size_t index, input_state inputs);
  void fail(const suspect& checked, const std::string& deed, const datum_info& datum, const std::string& detail);

  bool checks_nan_;
  bool checks_access_;
  std::function<void(const std::string&)> print_;
  std::uint64_t checked_ = 0;
  std::uint64_t failures_ = 0;
  std::uint64_t unchecked_ = 0;
  std::set<std::string> reported_;
  std::set<std::string> notes_;
};

}  // namespace sluice::detail

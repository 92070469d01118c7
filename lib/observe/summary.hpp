// What SLUICE_STATS prints at exit.
#pragma once

#include <chrono>
#include <map>
#include <sluice/statistics.hpp>
#include <string>

#include "observe/drawing.hpp"

namespace sluice::detail {

struct measured_times {
  std::map<std::string, time_spent> by_name;
  /// The longest chain of operations that depend on each other.
  std::chrono::nanoseconds critical_path{};
  std::chrono::nanoseconds elapsed{};

  /// A program may give each of millions of tasks a name of its own, so past a limit they share an entry.
  time_spent& of(const std::string& name);
};

/// Call before the context is complete, so that the summary outlasts a static one.
void print_summary_at_exit();
void add_to_summary(const statistics& counted, const measured_times& times);

/// `12.3 ms`
std::string describe_duration(std::chrono::nanoseconds duration);

}  // namespace sluice::detail

#pragma once

#include <filesystem>
#include <string>

#include "compare/comparison.hpp"

namespace sluice::command {

struct bisect_request {
  std::string reference;  ///< A shell command.
  std::string candidate;  ///< Another, or empty to compare the first with itself.
  detail::tolerance allowed;
  int runs = 5;                ///< Of a single command.
  std::filesystem::path keep;  ///< Where the dumps stay. If empty, they go to a temporary folder and are removed.
};

/// Runs the commands as often as it takes to name the first difference with its values.
detail::comparison_report bisect(const bisect_request& request);

/// Compares two dumps, and shows progress.
detail::comparison_report compare_with_progress(detail::comparison_request request,
                                                const std::filesystem::path& candidate);

}  // namespace sluice::command

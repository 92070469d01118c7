// A comparison's report, in words.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "compare/findings.hpp"

namespace sluice::detail {

/// Labels with their texts.
using detail_list = std::vector<std::pair<std::string, std::string>>;

/// `launch 37, iteration 37 of repeat_n at heat.cu:35, mark "step" 2`
std::string describe_moment(const occurrence& when);
/// One sentence that names the task.
std::string headline_of(const finding& found);
detail_list details_of(const finding& found);
/// One indented line for each.
std::string text_of(const detail_list& details);
/// `DIFFERENT: 37 matched, 63 different, 0 uncompared`
std::string summary_of(const comparison_report& report);
/// Whole lines, the summary last.
std::string text_of(const comparison_report& report);

/// Three significant digits.
std::string short_number(double value);

}  // namespace sluice::detail

// The forms of a comparison's report, beside the text that the library gives.
#pragma once

#include <string>

#include "compare/findings.hpp"

namespace sluice::command {

std::string json_of(const detail::comparison_report& report);

/// One page that needs no other file and runs no script.
std::string html_of(const detail::comparison_report& report, const std::string& reference,
                    const std::string& candidate);

}  // namespace sluice::command

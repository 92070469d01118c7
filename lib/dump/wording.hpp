// How the parts of a run are named in reports.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "dump/events.hpp"

namespace sluice::detail {

/// With control characters escaped, so that a user's text cannot end a line or drive a terminal.
std::string printable(std::string_view text);
/// With U+FFFD for bytes that are not UTF-8.
std::string valid_utf8(const std::string& text);
/// A JSON string, with its quotes.
std::string json_string(const std::string& text);
std::string in_quotes(std::string_view text);

/// `heat.cu:41`
std::string describe(const code_site& site);
/// `parallel_for "diffuse" at heat.cu:41`
std::string describe(const task_info& task);
/// `"u" (float[64, 64], made at heat.cu:20)`
std::string describe(const datum_info& datum);
/// `repeat_n at heat.cu:35`
std::string describe(const loop_began& loop);
/// `mark "step" 150`
std::string describe(const mark_count& mark);
/// Why a record has no hash, and what to do.
std::string describe(coverage missing);
/// `1 record`, `2 records`
std::string counted(std::uint64_t count, const std::string& noun);
/// Sixteen hexadecimal digits.
std::string hexadecimal(std::uint64_t hash);

}  // namespace sluice::detail

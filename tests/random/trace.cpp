#include "trace.hpp"

#include <algorithm>
#include <sstream>

namespace random_programs {
namespace {

std::optional<std::string> difference(const observation& expected, const observation& actual) {
  if (actual.line != expected.line || actual.subject != expected.subject) return "the run observed " + actual.subject;
  if (actual.result != expected.result) return actual.result == outcome::threw ? "it threw" : "it did not throw";
  if (actual.values == expected.values) return std::nullopt;

  std::ostringstream text;
  if (actual.values.size() != expected.values.size()) {
    text << "it has " << actual.values.size() << " values instead of " << expected.values.size();
    return text.str();
  }
  std::vector<word> wanted_values = expected.values;
  for (const std::size_t position : expected.unspecified) wanted_values[position] = actual.values[position];
  if (actual.values == wanted_values) return std::nullopt;
  std::size_t count = 0;
  for (std::size_t i = 0; i < actual.values.size(); ++i) count += actual.values[i] != wanted_values[i] ? 1U : 0U;
  const auto [wanted, found] = std::ranges::mismatch(wanted_values, actual.values);
  text << count << " of " << actual.values.size() << " values differ; the one at " << found - actual.values.begin()
       << std::hex << " is 0x" << *found << " instead of 0x" << *wanted;
  return text.str();
}

}  // namespace

std::optional<std::string> first_difference(const trace& expected, const trace& actual) {
  for (std::size_t i = 0; i < std::min(expected.size(), actual.size()); ++i) {
    if (const std::optional<std::string> found = difference(expected[i], actual[i])) {
      const std::string when = expected[i].line == 0 ? "at the end" : "at line " + std::to_string(expected[i].line);
      return when + ", " + expected[i].subject + ": " + *found;
    }
  }
  if (actual.size() == expected.size()) return std::nullopt;
  return std::to_string(actual.size()) + " observations instead of " + std::to_string(expected.size());
}

}  // namespace random_programs

// All that can be seen of a program's run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "program.hpp"

namespace random_programs {

enum class outcome : std::uint8_t { succeeded, threw };

struct observation {
  std::size_t line;  ///< 0 for finalize and after.
  std::string subject;
  outcome result = outcome::succeeded;
  std::vector<word> values;
  /// The positions in an expected buffer whose elements have failed or have been discarded. They match anything.
  std::vector<std::size_t> unspecified{};
};

using trace = std::vector<observation>;

/// Describes the first observation that is not as expected.
std::optional<std::string> first_difference(const trace& expected, const trace& actual);

}  // namespace random_programs

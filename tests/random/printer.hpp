#pragma once

#include <string>

#include "program.hpp"

namespace random_programs {

/// `d3`
std::string name_of(data_id data);

/// One numbered line for each statement.
std::string to_string(const program& printed);

}  // namespace random_programs

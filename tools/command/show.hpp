#pragma once

#include <filesystem>

namespace sluice::command {

struct show_request {
  std::filesystem::path dump;
  bool lists_records = false;
  bool as_json = false;
};

/// Prints what a dump holds. Returns whether it is complete.
bool show(const show_request& request);

}  // namespace sluice::command

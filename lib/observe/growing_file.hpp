#pragma once

#include <filesystem>
#include <fstream>
#include <mutex>
#include <string>
#include <string_view>

#include "support/utility.hpp"

namespace sluice::detail {

/// A file that all contexts of a process add to. It ends with its closing text after every addition, so it can be
/// opened at any time, and after a crash.
class growing_file : immovable {
 public:
  /// The first call for a path replaces the file. Throws setting_error, naming `setting`.
  static growing_file& at(const std::string& name, const char* setting, std::string_view opening,
                          std::string_view closing);

  /// A failure is printed, once.
  void add(std::string_view text);

 private:
  std::mutex mutex_;
  std::filesystem::path path_;
  std::ofstream out_;
  std::string closing_;
};

}  // namespace sluice::detail

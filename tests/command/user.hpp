// A user with `sluice`, `scenario` and the samples on the PATH.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/shell.hpp"

namespace sluice::test {

namespace fs = std::filesystem;
using nlohmann::json;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

/// The whole report on two equal runs of `scenario steps`.
inline const std::string all_steps_match = "sluice: SAME: 21 matched, 0 different, 0 uncompared\n";

inline std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) lines.push_back(line + '\n');
  return lines;
}

inline std::string replaced(std::string text, const std::string& old, const std::string& with) {
  return text.replace(text.find(old), old.size(), with);
}

/// Whether the text has all the parts.
template <class... Parts>
auto says(const Parts&... parts) {
  return ::testing::AllOf(HasSubstr(std::string(parts))...);
}

class user : public shell_test {
 protected:
  [[nodiscard]] outcome run(const std::string& command) const {
    const std::string folders = folder_from("SLUICE_COMMAND_DIR", SLUICE_COMMAND_DIR).string() + ":" +
                                folder_from("SLUICE_SCENARIO_DIR", SLUICE_SCENARIO_DIR).string() + ":" +
                                folder_from("SLUICE_SAMPLES_DIR", SLUICE_SAMPLES_DIR).string();
    return shell("export SLUICE_BACKEND=cpu PATH=" + for_shell(folders) + ":\"$PATH\"\n" + command);
  }

  /// Checks the exit status, and returns all that was printed.
  // NOLINTNEXTLINE(modernize-use-nodiscard): the status is often all that matters
  std::string exits(int status, const std::string& command) const {
    const outcome result = run(command);
    EXPECT_EQ(result.status, status) << command << '\n' << result.out << result.errors;
    return result.out + result.errors;
  }

  [[nodiscard]] json json_from(int status, const std::string& command) const {
    const outcome result = run(command);
    EXPECT_EQ(result.status, status) << command << '\n' << result.out << result.errors;
    return json::parse(result.out);
  }

  void dump(const std::string& folder, const std::string& arguments = "steps", const std::string& settings = "") const {
    exits(0, "AUTO_DUMP=1 AUTO_DUMP_DIR=" + for_shell(folder) + " " + settings + " scenario " + arguments);
  }

  /// The report of a run against the folder `dump`.
  [[nodiscard]] std::string compare(const std::string& arguments = "steps", const std::string& settings = "") const {
    return exits(0, "AUTO_COMPARE=1 " + settings + " scenario " + arguments);
  }

  [[nodiscard]] fs::path index(const std::string& folder = "dump") const { return scratch() / folder / "index.jsonl"; }
  [[nodiscard]] bool has(const std::string& name) const { return fs::exists(scratch() / name); }
};

}  // namespace sluice::test

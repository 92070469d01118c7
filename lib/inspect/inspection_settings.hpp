// What is to be dumped, compared and checked: inspection_options with nothing left open.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace sluice::detail {

enum class recording_mode : std::uint8_t { off, dump, compare };

struct inspection_settings {
  recording_mode mode = recording_mode::off;
  std::string directory;
  bool only_hash = false;
  std::string filter;
  std::string values;
  std::optional<std::uint64_t> max_bytes;
  bool aborts = false;
  double rtol = 0;
  double atol = 0;
  std::uint64_t ulps = 0;
  std::string noise;
  bool checks_nan = false;
  bool checks_access = false;

  [[nodiscard]] bool checks() const { return checks_nan || checks_access; }
  [[nodiscard]] bool is_on() const { return mode != recording_mode::off || checks(); }
  friend bool operator==(const inspection_settings&, const inspection_settings&) = default;
};

}  // namespace sluice::detail

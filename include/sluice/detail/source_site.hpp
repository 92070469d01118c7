#pragma once

namespace sluice::detail {

struct source_site {
  const char* file = "";
  int line = 0;

  /// As a default argument, this is the place of the call.
  static constexpr source_site current(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }

  friend bool operator==(const source_site&, const source_site&) = default;
};

}  // namespace sluice::detail

#pragma once

#include <cstddef>
#include <string>

namespace sluice::detail {

struct drawing_style {
  std::size_t max_depth = ~std::size_t{0};
  bool transfers = false;
  bool timings = false;
  bool colors_devices = false;
  bool hides_data = false;
};

struct observation_settings {
  bool draws = false;
  std::string dot_file;
  drawing_style style;
  std::string trace_file;
  bool summary = false;

  [[nodiscard]] bool times() const { return summary || !trace_file.empty() || (draws && style.timings); }
  [[nodiscard]] bool is_on() const { return draws || times(); }
};

}  // namespace sluice::detail

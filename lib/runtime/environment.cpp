#include "runtime/environment.hpp"

#include <cmath>
#include <cstdlib>
#include <optional>
#include <sluice/error.hpp>

#include "dump/wording.hpp"
#include "support/text.hpp"

namespace sluice::detail {
namespace {

/// Empty if CUDASTF has no such setting.
std::string cudastf_name_for(const std::string& name) {
  if (name == "SLUICE_DOT_TIMINGS") return "CUDASTF_DOT_TIMING";
  if (name == "SLUICE_DOT_HIDE_DATA") return "CUDASTF_DOT_REMOVE_DATA_DEPS";
  if (name.starts_with("SLUICE_DOT_")) return "CUDASTF" + name.substr(name.find('_'));
  return name.starts_with("AUTO_") ? "CUDASTF_" + name : "";
}

struct named_variable {
  std::string name;
  std::string text;

  explicit named_variable(const char* plain) : name(plain), text(variable(name)) {
    if (!text.empty()) return;
    if (const std::string other = cudastf_name_for(name); !variable(other).empty()) text = variable(name = other);
  }

  [[noreturn]] void reject(const char* advice) const {
    throw setting_error(name + " is " + in_quotes(text) + ". Set it to " + advice + ".");
  }
};

std::optional<bool> truth_from(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word.empty() || word == "false" || word == "no" || word == "off") return false;
  const std::optional<unsigned> number = number_from<unsigned>(word);
  return number ? std::optional(*number != 0) : std::nullopt;
}

bool switch_setting(std::optional<bool> chosen, const char* name) {
  if (chosen) return *chosen;
  const named_variable given(name);
  const std::optional<bool> truth = truth_from(given.text);
  if (!truth) given.reject("1 or 0");
  return *truth;
}

std::string text_setting(const std::string& chosen, const char* name) {
  const std::string text = chosen.empty() ? named_variable(name).text : chosen;
  return text == "0" ? "" : text;
}

double tolerance_setting(std::optional<double> chosen, const char* field, const char* name) {
  named_variable given(name);
  if (chosen) {
    given.name = field;
    given.text = std::to_string(*chosen);
  }
  const std::optional<double> number = chosen ? chosen : given.text.empty() ? 0 : number_from<double>(given.text);
  if (!number || !std::isfinite(*number) || *number < 0) given.reject("a number that is not negative, such as 1e-6");
  return *number;
}

std::uint64_t ulps_setting(std::optional<std::uint64_t> chosen) {
  if (chosen) return *chosen;
  const named_variable given("AUTO_COMPARE_ULPS");
  const std::optional<std::uint64_t> number = given.text.empty() ? 0 : number_from<std::uint64_t>(given.text);
  if (!number) given.reject("a whole number, such as 4");
  return *number;
}

std::optional<std::uint64_t> bytes_setting(std::optional<std::uint64_t> chosen, const char* name) {
  const named_variable given(name);
  if (chosen || given.text.empty()) return chosen;
  const std::string text = lower_case(given.text);
  const std::size_t unit_start = std::min(text.find_first_of("bkmgt"), text.size());
  const std::string_view unit = std::string_view(text).substr(unit_start);
  const std::size_t power = unit.empty() ? 0 : std::string_view("bkmgt").find(unit[0]);
  const bool is_unit = unit.size() <= 1 || (power > 0 && (unit.substr(1) == "b" || unit.substr(1) == "ib"));
  const double bytes =
      std::ldexp(number_from<double>(text.substr(0, unit_start)).value_or(-1), 10 * static_cast<int>(power));
  const bool is_in_range = bytes >= 0 && bytes < 0x1p63;  // False for NaN too.
  if (!is_unit || !is_in_range) given.reject("a size such as 500M or 2G, or to 0 for no limit");
  return static_cast<std::uint64_t>(std::ceil(bytes));
}

void read_checks(const inspection_options& chosen, inspection_settings& into) {
  const named_variable given("AUTO_CHECK");
  const std::string text = chosen.check_nan && chosen.check_access ? "" : lower_case(given.text);
  for (const std::string_view word : split(text, ",;+ ")) {
    const std::optional<bool> all = word == "all" ? true : truth_from(word);
    if (!all && word != "nan" && word != "access") given.reject("nan, access, or nan,access");
    into.checks_nan |= all.value_or(word == "nan");
    into.checks_access |= all.value_or(word == "access");
  }
  into.checks_nan = chosen.check_nan.value_or(into.checks_nan);
  into.checks_access = chosen.check_access.value_or(into.checks_access);
}

}  // namespace

std::string variable(const std::string& name) {
  const char* const value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): nothing here sets any
  return std::string(trimmed(value == nullptr ? "" : value));
}

inspection_settings read_inspection_settings(const inspection_options& chosen) {
  inspection_settings read;
  const bool dumps = switch_setting(chosen.dump, "AUTO_DUMP");
  read.mode = switch_setting(chosen.compare, "AUTO_COMPARE") ? recording_mode::compare
              : dumps                                        ? recording_mode::dump
                                                             : recording_mode::off;
  read_checks(chosen, read);
  if (!read.is_on()) return read;

  read.directory = chosen.directory.empty() ? named_variable("AUTO_DUMP_DIR").text : chosen.directory;
  if (read.directory.empty()) read.directory = "dump";
  read.only_hash = switch_setting(chosen.only_hash, "AUTO_DUMP_ONLY_HASH");
  read.filter = text_setting(chosen.filter, "AUTO_DUMP_FILTER");
  read.values = text_setting(chosen.values, "AUTO_DUMP_VALUES");
  read.max_bytes = bytes_setting(chosen.max_bytes, "AUTO_DUMP_MAX_BYTES");
  read.aborts = switch_setting(chosen.abort_on_errors, "AUTO_COMPARE_ABORT_ON_ERRORS");
  // A dump alone has no errors to stop at, and should not pay for looking.
  read.aborts = read.aborts && (read.mode == recording_mode::compare || read.checks());
  read.rtol = tolerance_setting(chosen.rtol, "options.inspect.rtol", "AUTO_COMPARE_RTOL");
  read.atol = tolerance_setting(chosen.atol, "options.inspect.atol", "AUTO_COMPARE_ATOL");
  read.ulps = ulps_setting(chosen.ulps);
  read.noise = text_setting(chosen.noise, "AUTO_COMPARE_NOISE");
  return read;
}

observation_settings read_observation_settings(const observation_options& chosen) {
  observation_settings read;
  read.dot_file = text_setting(chosen.dot_file, "SLUICE_DOT_FILE");
  read.trace_file = text_setting(chosen.trace_file, "SLUICE_TRACE_FILE");
  read.summary = switch_setting(chosen.summary, "SLUICE_STATS");
  read.draws = chosen.draws || !read.dot_file.empty();
  if (!read.draws) return read;

  read.style.transfers = switch_setting(chosen.dot_transfers, "SLUICE_DOT_TRANSFERS");
  constexpr const char* opposite = "CUDASTF_DOT_IGNORE_PREREQS";
  if (!chosen.dot_transfers && variable("SLUICE_DOT_TRANSFERS").empty() && !variable(opposite).empty())
    read.style.transfers = !switch_setting(std::nullopt, opposite);
  read.style.colors_devices = switch_setting(chosen.dot_color_by_device, "SLUICE_DOT_COLOR_BY_DEVICE");
  read.style.hides_data = switch_setting(chosen.dot_hide_data, "SLUICE_DOT_HIDE_DATA");
  read.style.timings = switch_setting(chosen.dot_timings, "SLUICE_DOT_TIMINGS");
  named_variable depth("SLUICE_DOT_MAX_DEPTH");
  if (chosen.dot_max_depth) {
    depth.name = "options.observe.dot_max_depth";
    depth.text = std::to_string(*chosen.dot_max_depth);
  }
  if (depth.text.empty()) return read;
  const std::optional<std::size_t> number = number_from<std::size_t>(depth.text);
  if (!number) depth.reject("a whole number, such as 2");
  read.style.max_depth = *number;
  return read;
}

std::uint64_t read_memory_limit(std::optional<std::uint64_t> chosen) {
  return bytes_setting(chosen, "SLUICE_MEMORY_LIMIT").value_or(0);
}

}  // namespace sluice::detail

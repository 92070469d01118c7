#include "dump/wording.hpp"

#include <nlohmann/json.hpp>

namespace sluice::detail {

std::string printable(std::string_view text) {
  std::string safe;
  for (const char character : text) {
    const auto code = static_cast<unsigned char>(character);
    safe += code < 0x20 || code == 0x7F ? "\\x" + hexadecimal(code).substr(14) : std::string(1, character);
  }
  return safe;
}

std::string json_string(const std::string& text) {
  return nlohmann::ordered_json(text).dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

std::string valid_utf8(const std::string& text) { return nlohmann::ordered_json::parse(json_string(text)); }

std::string in_quotes(std::string_view text) { return '"' + printable(text) + '"'; }

std::string describe(const code_site& site) { return printable(site.file) + ":" + std::to_string(site.line); }

std::string describe(const task_info& task) {
  return printable(task.kind) + (task.name.empty() ? "" : " " + in_quotes(task.name)) + " at " + describe(task.site);
}

std::string describe(const datum_info& datum) {
  return (datum.name.empty() ? "an unnamed datum" : in_quotes(datum.name)) + " (" + printable(describe(datum.type)) +
         ", made at " + describe(datum.site) + ")";
}

std::string describe(const loop_began& loop) { return printable(loop.kind) + " at " + describe(loop.site); }

std::string describe(const mark_count& mark) {
  return "mark " + in_quotes(mark.name) + " " + std::to_string(mark.count);
}

std::string describe(coverage missing) {
  switch (missing) {
    case coverage::exempt: return "set_auto_dump(false) exempts it";
    case coverage::unknown_type: return "its element type is not known; declare its members with SLUICE_FIELDS";
    case coverage::failed: return "its task failed or was skipped";
    case coverage::hashed: break;
  }
  return "";
}

std::string counted(std::uint64_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

std::string hexadecimal(std::uint64_t hash) {
  std::string digits(16, '0');
  for (auto digit = digits.rbegin(); hash != 0; ++digit, hash /= 16) *digit = "0123456789abcdef"[hash % 16];
  return digits;
}

}  // namespace sluice::detail

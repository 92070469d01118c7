#include "sparse/field_reader.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "sparse/matrix.hpp"

namespace sparse {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// Removes and returns what comes before the first character for which `ends` holds.
template <class Predicate>
std::string_view take_until(std::string_view& text, Predicate ends) {
  const std::string_view taken(text.begin(), std::ranges::find_if(text, ends));
  text.remove_prefix(taken.size());
  return taken;
}

bool is_blank(char c) { return std::isspace(static_cast<unsigned char>(c)) != 0; }

/// std::from_chars, but for all of `text`, and with a plus sign allowed.
template <class Number>
std::errc convert(std::string_view text, Number& number) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const char* const end = std::to_address(text.end());
  const auto [stop, problem] = std::from_chars(std::to_address(text.begin()), end, number);
  return stop == end ? problem : std::errc::invalid_argument;
}

}  // namespace

field_reader::field_reader(std::string_view text) : rest_(text) {
  if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
}

bool field_reader::next_line() { return advance(false); }

bool field_reader::next_data_line() { return advance(true); }

bool field_reader::advance(bool drop_comments) {
  fields_.clear();
  while (fields_.empty() && !rest_.empty()) {
    std::string_view text = take_until(rest_, [](char c) { return c == '\n' || c == '\r'; });
    if (!rest_.empty()) rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
    ++line_;
    if (drop_comments) text = text.substr(0, text.find('%'));
    while (true) {
      take_until(text, [](char c) { return !is_blank(c); });
      if (text.empty()) break;
      fields_.push_back(take_until(text, is_blank));
    }
  }
  return !fields_.empty();
}

std::string field_reader::word(std::size_t field) const {
  std::string text(fields_.at(field));
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return text;
}

std::uint64_t field_reader::whole(std::size_t field, std::string_view meaning, std::uint64_t least,
                                  std::uint64_t most) const {
  std::uint64_t number = 0;
  if (convert(fields_.at(field), number) != std::errc{} || number < least || number > most) {
    fail("the " + std::string(meaning) + " is " + quoted(field) + ", but must be a whole number in the range " +
         std::to_string(least) + " to " + std::to_string(most));
  }
  return number;
}

double field_reader::real(std::size_t field) const {
  std::string text = word(field);
  std::ranges::replace(text, 'd', 'e');
  double number = 0;
  const std::errc problem = convert(text, number);
  if (problem == std::errc::result_out_of_range) fail("the value " + quoted(field) + " does not fit in a double");
  if (problem != std::errc{}) fail("the value " + quoted(field) + " is not a number such as -1234.5 or 1.2e-3");
  if (!std::isfinite(number)) fail("the value " + quoted(field) + " is not finite");
  return number;
}

std::string field_reader::quoted(std::size_t field) const {
  constexpr std::size_t longest = 40;
  std::string text(fields_.at(field).substr(0, longest));
  std::ranges::replace_if(text, [](unsigned char c) { return std::isprint(c) == 0; }, '?');
  return '"' + text + (fields_.at(field).size() > longest ? "...\"" : "\"");
}

void field_reader::expect_fields(std::size_t count, std::string_view meaning) const {
  if (fields_.size() == count) return;
  fail("expected \"" + std::string(meaning) + "\", but found " + std::to_string(fields_.size()) +
       (fields_.size() == 1 ? " field, " : " fields, starting with ") + quoted(0) +
       (fields_.size() < count && rest_.empty() ? ". The file may be truncated" : ""));
}

void field_reader::fail(const std::string& problem) const {
  throw matrix_error("line " + std::to_string(line_) + ": " + problem);
}

}  // namespace sparse

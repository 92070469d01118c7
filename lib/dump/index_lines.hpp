// The lines of a dump's index, as JSON. See docs/dump-format.md.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "dump/events.hpp"

namespace sluice::detail {

inline constexpr std::uint64_t dump_format_version = 1;

struct header_line {
  std::uint64_t version = dump_format_version;
  run_header header;
};

/// Says that the records after it have no values.
struct values_stopped_line {
  std::string reason;
};

struct end_line {
  std::uint64_t checksum = 0;
  std::string problem;  ///< Empty if the dump is complete.
};

using index_line = std::variant<header_line, event, values_stopped_line, end_line>;

/// These append the line and its end.
void append_line(std::string& text, const header_line& line);
void append_line(std::string& text, const event& line);
void append_line(std::string& text, const values_stopped_line& line);
void append_line(std::string& text, const end_line& line);

/// Throws std::exception for anything that append_line could not have written. Of a header with another version it
/// reads only that.
index_line parse_line(std::string_view text);
bool is_header_line(std::string_view text);
/// Whether a header begins like this.
bool is_cut_header(std::string_view text);

/// What a dump's checksum starts from.
std::uint64_t checksum_of(const run_header& header);
/// Folds the meaning of an event into a checksum, which therefore survives other spacing and line ends.
std::uint64_t checksum_with(std::uint64_t checksum, const event& next);

}  // namespace sluice::detail

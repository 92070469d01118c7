#include "dump/index_lines.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "dump/folder.hpp"
#include "dump/wording.hpp"
#include "support/ids.hpp"
#include "support/utility.hpp"

namespace sluice::detail {
namespace {

using json = nlohmann::ordered_json;

constexpr std::string_view format_name = "sluice-dump";
constexpr std::array<std::string_view, 4> coverage_names{"hashed", "exempt", "unknown_type", "failed"};

// Names and paths need not be UTF-8, but JSON must.
std::string json_text(const json& value) { return value.dump(-1, ' ', false, json::error_handler_t::replace); }

json line_of(const task_info& task) {
  return {{"type", "task"},    {"id", task.key},         {"kind", task.kind},
          {"name", task.name}, {"file", task.site.file}, {"line", task.site.line}};
}

json line_of(const datum_info& datum) {
  json fields = json::array();
  for (const field& each : datum.type.element.fields) fields.push_back({each.name, code_of(each.kind), each.count});
  return {{"type", "datum"},           {"id", datum.key},
          {"name", datum.name},        {"file", datum.site.file},
          {"line", datum.site.line},   {"element", datum.type.element.name},
          {"fields", fields},          {"complex", datum.type.element.is_complex},
          {"shape", datum.type.shape}, {"user_array", datum.user_array}};
}

json line_of(const datum_dropped& datum) { return {{"type", "drop"}, {"id", datum.key}}; }

json line_of(const loop_began& loop) {
  return {{"type", "loop"}, {"id", loop.key}, {"kind", loop.kind}, {"file", loop.site.file}, {"line", loop.site.line}};
}

json line_of(const loop_ended& loop) { return {{"type", "loop_end"}, {"id", loop.key}, {"passes", loop.passes}}; }

// Nearly every line is a record, and building each as a JSON value would cost more than running its task.
void append_record(std::string& text, const record& written) {
  const auto add_number = [&text](const char* before, auto number) {
    text.append(before).append(std::to_string(static_cast<std::uint64_t>(number)));
  };
  const auto add_list = [&text](const char* name, const auto& items, const auto& add_item) {
    if (items.empty()) return;
    text.append(",\"").append(name).append("\":[");
    for (const auto& item : items) {
      add_item(item);
      text += "],";
    }
    text.back() = ']';
  };
  const auto add_numbers = [&](const auto& item) {
    const auto [key, number] = item;
    add_number("[", key);
    add_number(",", number);
  };

  add_number(R"({"type":"record","task":)", written.task);
  add_number(R"(,"launch":)", written.launch);
  add_number(R"(,"datum":)", written.wrote.datum);
  add_number(R"(,"version":)", written.wrote.version);
  add_list("reads", written.reads, add_numbers);
  add_list("loops", written.loops, add_numbers);
  add_list("marks", written.marks, [&](const mark_count& mark) {
    text.append("[").append(json_text(mark.name));
    add_number(",", mark.count);
  });
  if (written.covered == coverage::hashed) {
    text.append(R"(,"hash":")").append(hexadecimal(written.hash));
    if (written.has_values) text.append(R"(","values":")").append(dump_folder::values_name(written.hash));
  } else {
    text.append(R"(,"uncovered":")").append(coverage_names.at(index_of_id(written.covered)));
  }
  text += "\"}\n";
}

void require(bool holds, const char* what) {
  if (!holds) throw std::invalid_argument(what);
}

template <class Number = std::uint64_t>
Number number_in(const json& value) {
  require(value.is_number_unsigned(), "a whole number was expected");
  return static_cast<Number>(value.get<std::uint64_t>());
}

const std::string& string_in(const json& value) { return value.get_ref<const std::string&>(); }

std::uint64_t hash_in(const json& value) {
  const std::string& digits = string_in(value);
  std::uint64_t hash = 0;
  const char* const end = digits.data() + digits.size();
  require(digits.size() == 16 && std::from_chars(digits.data(), end, hash, 16).ptr == end, "a hash was expected");
  return hash;
}

/// Each item has `parts` parts. A number has one.
const json::array_t& list_in(const json& line, const char* name, std::size_t parts) {
  static const json::array_t none;
  const auto found = line.find(name);
  const json::array_t& list = found == line.end() ? none : found->get_ref<const json::array_t&>();
  for (const json& item : list) require(item.size() == parts, "an item of a list has too few or too many parts");
  return list;
}

code_site site_in(const json& line) { return {string_in(line.at("file")), number_in(line.at("line"))}; }

content_type type_in(const json& line) {
  content_type type;
  type.element.name = string_in(line.at("element"));
  type.element.is_complex = line.at("complex").get<bool>();
  for (const json& each : list_in(line, "fields", 3)) {
    const std::optional<number_kind> kind = kind_from_code(string_in(each.at(1)));
    const std::size_t count = number_in(each.at(2));
    require(kind && count > 0 && count <= std::numeric_limits<std::uint32_t>::max(), "a field is impossible");
    type.element.add(string_in(each.at(0)), kind.value_or(number_kind{}), count);
  }
  const element_type& element = type.element;
  require(element.fields.empty() || map_of(element.fields, element.packed_size()), "the element is too large");
  require(!element.is_complex || element.numbers() == 2, "a complex number has two parts");
  auto bytes = static_cast<std::ptrdiff_t>(std::max<std::size_t>(element.packed_size(), 1));
  for (const json& each : list_in(line, "shape", 1)) {
    type.shape.push_back(number_in(each));
    require(type.shape.size() <= max_rank && !__builtin_mul_overflow(bytes, type.shape.back(), &bytes),
            "the shape is impossible");
  }
  return type;
}

record record_in(const json& line) {
  record read;
  read.task = number_in<task_key>(line.at("task"));
  read.launch = number_in(line.at("launch"));
  read.wrote = {number_in<datum_key>(line.at("datum")), number_in(line.at("version"))};
  for (const json& each : list_in(line, "reads", 2)) {
    read.reads.push_back({number_in<datum_key>(each.at(0)), number_in(each.at(1))});
  }
  for (const json& each : list_in(line, "loops", 2)) {
    read.loops.push_back({number_in<loop_key>(each.at(0)), number_in(each.at(1))});
  }
  for (const json& each : list_in(line, "marks", 2))
    read.marks.push_back({string_in(each.at(0)), number_in(each.at(1))});
  if (line.contains("uncovered")) {
    const auto* const name = std::ranges::find(coverage_names, string_in(line.at("uncovered")));
    require(name != coverage_names.begin() && name != coverage_names.end(), "its reason is unknown");
    read.covered = static_cast<coverage>(name - coverage_names.begin());
  } else {
    read.hash = hash_in(line.at("hash"));
    read.has_values = line.contains("values");
    require(!read.has_values || string_in(line.at("values")) == dump_folder::values_name(read.hash),
            "its values are not named after its hash");
  }
  return read;
}

index_line line_in(const json& line) {
  const std::string& type = string_in(line.at("type"));
  if (type == "record") return record_in(line);
  if (type == "drop") return datum_dropped{number_in<datum_key>(line.at("id"))};
  if (type == "loop_end") return loop_ended{number_in<loop_key>(line.at("id")), number_in(line.at("passes"))};
  if (type == "loop") return loop_began{number_in<loop_key>(line.at("id")), string_in(line.at("kind")), site_in(line)};
  if (type == "task") {
    return task_info{number_in<task_key>(line.at("id")), string_in(line.at("kind")), string_in(line.at("name")),
                     site_in(line)};
  }
  if (type == "datum") {
    return datum_info{number_in<datum_key>(line.at("id")), string_in(line.at("name")), site_in(line), type_in(line),
                      line.at("user_array").get<bool>()};
  }
  if (type == "values_stopped") return values_stopped_line{string_in(line.at("reason"))};
  if (type == "end") {
    const bool is_complete = line.at("complete").get<bool>();
    require(is_complete || !string_in(line.at("reason")).empty(), "its reason is empty");
    return end_line{hash_in(line.at("checksum")), is_complete ? "" : string_in(line.at("reason"))};
  }
  require(type == format_name, "its type is unknown");
  const std::uint64_t version = number_in(line.at("version"));
  if (version != dump_format_version) return header_line{version, {}};
  return header_line{version,
                     {string_in(line.at("program")), string_in(line.at("filter")), line.at("only_hash").get<bool>()}};
}

// The JSON library copies values by recursion, so it must not be given a deep one.
bool is_shallow(std::string_view text) {
  constexpr int most_levels = 64;
  int level = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size() && level <= most_levels; ++i) {
    const char next = text[i];
    if (next == '\\') ++i;
    if (next == '"') in_string = !in_string;
    if (!in_string && (next == '[' || next == '{')) ++level;
    if (!in_string && (next == ']' || next == '}')) --level;
  }
  return level <= most_levels;
}

template <class Number>
std::uint64_t folded(std::uint64_t checksum, Number number) {
  return chained(checksum, static_cast<std::uint64_t>(number));
}

// The text as a reader will find it, which is mended if it was not UTF-8.
std::uint64_t folded(std::uint64_t checksum, std::string text) {
  if (std::ranges::any_of(text, [](unsigned char byte) { return byte >= 0x80; })) {
    text = string_in(json::parse(json_text(text)));
  }
  for (const char byte : text) checksum = chained(checksum, static_cast<unsigned char>(byte));
  return chained(checksum, text.size());
}

}  // namespace

void append_line(std::string& text, const header_line& line) {
  text += json_text({{"type", format_name},
                     {"version", line.version},
                     {"program", line.header.program},
                     {"filter", line.header.filter},
                     {"only_hash", line.header.only_hash}}) +
          '\n';
}

void append_line(std::string& text, const event& line) {
  std::visit(overloaded{[&](const record& written) { append_record(text, written); },
                        [&](const auto& other) { text += json_text(line_of(other)) + '\n'; }},
             line);
}

void append_line(std::string& text, const values_stopped_line& line) {
  text += json_text({{"type", "values_stopped"}, {"reason", line.reason}}) + '\n';
}

void append_line(std::string& text, const end_line& line) {
  json end{{"type", "end"}, {"complete", line.problem.empty()}, {"checksum", hexadecimal(line.checksum)}};
  if (!line.problem.empty()) end["reason"] = line.problem;
  text += json_text(end) + '\n';
}

index_line parse_line(std::string_view text) {
  require(is_shallow(text), "it is nested too deeply");
  const json line = json::parse(text, nullptr, false);
  require(line.is_object(), "it is not a JSON object");
  try {
    return line_in(line);
  } catch (const json::exception&) {
    throw std::invalid_argument("a member is missing or of the wrong kind");
  }
}

bool is_header_line(std::string_view text) {
  try {
    return std::holds_alternative<header_line>(parse_line(text));
  } catch (const std::exception&) {
    return false;
  }
}

bool is_cut_header(std::string_view text) {
  const std::string start = R"({"type":")" + std::string(format_name) + '"';
  return !text.empty() && (start.starts_with(text) || text.starts_with(start));
}

std::uint64_t checksum_of(const run_header& header) {
  return folded(folded(folded(0, header.program), header.filter), header.only_hash);
}

std::uint64_t checksum_with(std::uint64_t checksum, const event& next) {
  const auto add = [&checksum](const auto&... parts) { ((checksum = folded(checksum, parts)), ...); };
  add(next.index());
  std::visit(overloaded{
                 [&](const record& each) {
                   add(each.task, each.launch, each.wrote.datum, each.wrote.version, each.covered, each.hash);
                   add(each.has_values, each.reads.size(), each.loops.size());
                   for (const datum_version& read : each.reads) add(read.datum, read.version);
                   for (const loop_pass& loop : each.loops) add(loop.loop, loop.pass);
                   for (const mark_count& mark : each.marks) add(mark.name, mark.count);
                 },
                 [&](const task_info& each) { add(each.key, each.kind, each.name, each.site.file, each.site.line); },
                 [&](const datum_info& each) {
                   add(each.key, each.name, each.site.file, each.site.line, each.user_array);
                   add(each.type.signature(), each.type.element.name);
                   for (const field& member : each.type.element.fields) add(member.name, member.count);
                 },
                 [&](const datum_dropped& each) { add(each.key); },
                 [&](const loop_began& each) { add(each.key, each.kind, each.site.file, each.site.line); },
                 [&](const loop_ended& each) { add(each.key, each.passes); },
             },
             next);
  return checksum;
}

}  // namespace sluice::detail

#include "dump/reader.hpp"

#include <fcntl.h>

#include <algorithm>
#include <stdexcept>

#include "dump/filter.hpp"
#include "dump/index_lines.hpp"
#include "dump/wording.hpp"
#include "support/text.hpp"
#include "support/utility.hpp"

namespace sluice::detail {

dump_reader::dump_reader(const std::filesystem::path& path, bool checks_values)
    : folder_(path), checks_values_(checks_values) {
  try {
    open();
  } catch (const std::system_error& failure) {
    end(integrity::unusable, failure.code() == std::errc::no_such_file_or_directory
                                 ? "is missing: there is no index.jsonl there. Run with AUTO_DUMP=1 first"
                                 : "cannot be read: " + failure.code().message());
  } catch (const std::exception& failure) {
    end(integrity::unusable,
        std::string("is damaged or not a dump, in the first line of index.jsonl: ") + failure.what());
  }
}

void dump_reader::open() {
  lock_ = file(folder_.path(), O_RDONLY | O_DIRECTORY);
  has_writer_ = !lock_.try_lock(false);
  size_ = std::filesystem::file_size(folder_.index());
  index_.open(folder_.index(), std::ios::binary);
  if (!index_) throw std::system_error(errno, std::generic_category());
  if (!read_line()) return end(integrity::incomplete, "is incomplete: its index is empty");
  if (index_.eof() && is_cut_header(line_)) return end(integrity::incomplete, "is incomplete: it ends in its header");

  const index_line first = parse_line(line_);
  const auto* const header = std::get_if<header_line>(&first);
  if (header == nullptr || header->version == 0) throw std::invalid_argument("it is not a header");
  if (header->version > dump_format_version) {
    return end(integrity::unusable, "has format version " + std::to_string(header->version) +
                                        ", and this Sluice reads only up to " + std::to_string(dump_format_version) +
                                        ". Use a newer Sluice, or dump again");
  }
  static_cast<void>(record_filter(header->header.filter, "its filter"));
  header_ = header->header;
  checksum_ = checksum_of(header_);
}

bool dump_reader::read_line() {
  while (std::getline(index_, line_)) {
    ++line_number_;
    bytes_read_ += line_.size() + 1;
    if (!trimmed(line_).empty()) return true;
  }
  return false;
}

std::optional<event> dump_reader::next() {
  try {
    while (!ended_ && read_line()) {
      index_line line = parse_line(line_);
      if (auto* const read = std::get_if<event>(&line)) {
        check_keys(*read);
        checksum_ = checksum_with(checksum_, *read);
        if (auto* const written = std::get_if<record>(read)) check_values(*written);
        return std::move(*read);
      }
      if (const auto* const stopped = std::get_if<values_stopped_line>(&line)) {
        ending_.values_stopped = printable(stopped->reason);
        continue;
      }
      const auto* const last = std::get_if<end_line>(&line);
      if (last == nullptr || read_line()) {
        end(integrity::unusable, "is damaged: its index goes on past its end, or has a second header");
      } else if (last->checksum != checksum_) {
        end(integrity::unusable, "is damaged: lines of its index were changed or removed");
      } else if (last->problem.empty()) {
        end(integrity::complete, "");
      } else {
        end(integrity::incomplete,
            "is incomplete: it ends after " + counted(records_, "record") + ", because " + last->problem);
      }
    }
  } catch (const std::exception& failure) {
    // A line without its end is one that the writer never finished.
    if (!index_.eof()) {
      end(integrity::unusable,
          "is damaged in line " + std::to_string(line_number_) + " of index.jsonl: " + failure.what());
    }
  }
  if (!ended_) {
    end(integrity::incomplete,
        "is incomplete: it ends after " + counted(records_, "record") +
            (has_writer_ ? ", and is still being written" : ". Its run crashed, was killed, or filled the disk"));
  }
  return std::nullopt;
}

void dump_reader::check_keys(const event& read) {
  const bool known = std::visit(
      overloaded{
          [&](const task_info& task) { return tasks_.insert(task.key), true; },
          [&](const datum_info& datum) {
            return types_.try_emplace(datum.key, datum.type).first->second.signature() == datum.type.signature();
          },
          [&](const datum_dropped& datum) { return types_.erase(datum.key) > 0; },
          [&](const loop_began& loop) { return loops_.insert(loop.key).second; },
          [&](const loop_ended& loop) { return loops_.erase(loop.key) > 0; },
          [&](const record& each) {
            ++records_;
            const auto is_alive = [this](datum_version used) { return types_.contains(used.datum); };
            return tasks_.contains(each.task) && is_alive(each.wrote) && std::ranges::all_of(each.reads, is_alive) &&
                   std::ranges::all_of(each.loops, [this](loop_pass pass) { return loops_.contains(pass.loop); });
          },
      },
      read);
  if (!known) throw std::invalid_argument("it does not fit the lines before it");
}

// Equal hashes need no values, so a comparison alone would not meet the damage. The hashes are still worth reading.
void dump_reader::check_values(record& read) {
  constexpr std::size_t most_remembered = 4096;
  if (!checks_values_ || !read.has_values || sound_values_.contains(read.hash)) return;
  try {
    static_cast<void>(folder_.load_values(read.hash, types_.at(read.wrote.datum)));
    if (sound_values_.size() == most_remembered) sound_values_.clear();
    sound_values_.insert(read.hash);
  } catch (const std::runtime_error& failure) {
    read.has_values = false;
    if (damaged_value_.empty()) damaged_value_ = failure.what();
  }
}

void dump_reader::end(integrity state, std::string problem) {
  if (state != integrity::unusable && !damaged_value_.empty()) {
    state = integrity::unusable;
    problem = "is damaged: " + damaged_value_;
  }
  ended_ = true;
  ending_.state = state;
  if (!problem.empty()) ending_.problem = printable("the dump " + in_quotes(folder_.path().string()) + " " + problem);
}

double dump_reader::progress() const {
  return ended_ || size_ == 0 ? 1 : std::min(1.0, static_cast<double>(bytes_read_) / static_cast<double>(size_));
}

}  // namespace sluice::detail

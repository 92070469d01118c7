#pragma once

#include <cstdint>
#include <fstream>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "dump/folder.hpp"

namespace sluice::detail {

/// Reads a dump from start to end, in bounded memory. Whatever the folder holds, nothing is thrown: the events stop,
/// and ending() says why. Every key in an event has been defined by an earlier one.
class dump_reader {
 public:
  /// With `checks_values`, a value file that is missing or holds other numbers makes the dump unusable.
  explicit dump_reader(const std::filesystem::path& path, bool checks_values = true);

  std::optional<event> next();
  /// Until this or the destructor, no new dump can replace the one being read.
  void unlock() { lock_ = {}; }

  [[nodiscard]] const dump_folder& folder() const { return folder_; }
  [[nodiscard]] const run_header& header() const { return header_; }
  [[nodiscard]] bool has_ended() const { return ended_; }
  [[nodiscard]] const run_ending& ending() const { return ending_; }
  /// From 0 to 1.
  [[nodiscard]] double progress() const;

 private:
  void open();
  bool read_line();
  void check_keys(const event& read);
  void check_values(record& read);
  void end(integrity state, std::string problem);

  dump_folder folder_;
  bool checks_values_;
  file lock_;
  bool has_writer_ = false;
  std::ifstream index_;
  std::uintmax_t size_ = 0;
  std::uintmax_t bytes_read_ = 0;
  std::string line_;
  std::uint64_t line_number_ = 0;
  std::uint64_t records_ = 0;
  std::uint64_t checksum_ = 0;

  std::unordered_set<task_key> tasks_;
  std::unordered_map<datum_key, content_type> types_;
  std::unordered_set<loop_key> loops_;
  std::unordered_set<std::uint64_t> sound_values_;  ///< Some recent hashes.
  std::string damaged_value_;

  run_header header_;
  bool ended_ = false;
  run_ending ending_;
};

}  // namespace sluice::detail

// What a run reports, in program order. A dump's index has one line for each event; see docs/dump-format.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "digest/content_type.hpp"

namespace sluice::detail {

enum class task_key : std::uint64_t {};
enum class datum_key : std::uint64_t {};
enum class loop_key : std::uint64_t {};

struct code_site {
  std::string file;
  std::uint64_t line = 0;

  friend bool operator==(const code_site&, const code_site&) = default;
};

/// A place in the program that submits tasks. Its key may later be given to another.
struct task_info {
  task_key key{};
  std::string kind;
  std::string name;
  code_site site;
};

/// Sent again when the datum's name changes.
struct datum_info {
  datum_key key{};
  std::string name;
  code_site site;
  content_type type;
  bool user_array = false;
};

struct datum_dropped {
  datum_key key{};
};

/// One execution of a loop.
struct loop_began {
  loop_key key{};
  std::string kind;
  code_site site;
};

struct loop_ended {
  loop_key key{};
  std::uint64_t passes = 0;
};

/// A datum after so many writes. Version 0 is a user's array as it was given.
struct datum_version {
  datum_key datum{};
  std::uint64_t version = 0;
};

struct loop_pass {
  loop_key loop{};
  std::uint64_t pass = 0;
};

struct mark_count {
  std::string name;
  std::uint64_t count = 0;
};

enum class coverage : std::uint8_t {
  hashed,
  exempt,        ///< By set_auto_dump(false).
  unknown_type,  ///< Its fields are not declared.
  failed,        ///< The task failed or was skipped.
};

/// Packed, and aligned for any number.
using value_bytes = std::shared_ptr<const std::byte>;

/// One value of one datum: a task's output, or a user's array when a task first reads it.
struct record {
  task_key task{};
  std::uint64_t launch = 0;
  datum_version wrote;
  std::vector<datum_version> reads;
  std::vector<loop_pass> loops;   ///< Outermost first.
  std::vector<mark_count> marks;  ///< Latest last.
  coverage covered = coverage::hashed;
  std::uint64_t hash = 0;
  bool has_values = false;
  value_bytes values;  ///< Only in a live run, and only if the dump's folder lacks them.
};

using event = std::variant<task_info, datum_info, datum_dropped, loop_began, loop_ended, record>;

/// How a run was recorded.
struct run_header {
  std::string program;
  std::string filter;
  bool only_hash = false;
};

enum class integrity : std::uint8_t { complete, incomplete, unusable };

struct run_ending {
  integrity state = integrity::complete;
  std::string problem;         ///< Why it is not complete.
  std::string values_stopped;  ///< Why later records have no values, if they should have had.
};

}  // namespace sluice::detail

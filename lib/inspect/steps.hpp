// What a context tells its session about the work that it has planned, in program order.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <sluice/detail/runtime_api.hpp>
#include <variant>
#include <vector>

#include "digest/probe.hpp"
#include "dump/events.hpp"
#include "graph/labels.hpp"
#include "graph/region_map.hpp"
#include "support/ids.hpp"

namespace sluice::detail {

/// What never changes about a datum.
struct datum_form {
  content_type type;
  element_map map;  ///< For a type that is not covered, its plain bytes.
  source_site site;
  bool user_array = false;

  [[nodiscard]] bool is_covered() const { return !type.element.fields.empty(); }
};

struct watched_datum;

/// The write that gave some elements their values. It may have been by way of any part, or of the whole.
struct origin {
  std::shared_ptr<watched_datum> written;
  std::uint64_t version;
};

struct watched_datum {
  datum_form form;
  std::weak_ptr<watched_datum> whole;  ///< These two for a part.
  region bounds;

  // Only the collector touches the rest.
  bool is_announced = false;
  datum_info info;
  std::uint64_t version = 0;
  bool holds_not_finite = false;
  bool explains_nan = false;  ///< It holds one, or an infinity that a reported fault led to.
  bool holds_filler = false;
  bool has_value = false;  ///< It has been written, or recorded as an input.
  bool has_ended = false;
  region_map<std::shared_ptr<origin>> written_by_parts;  ///< Null where the whole's own value still stands.
  std::weak_ptr<origin> as_origin;                       ///< A part's latest write, while any of it stands.
};

/// With the name that it had then.
struct named_datum {
  std::shared_ptr<watched_datum> watched;
  std::shared_ptr<const std::string> name;
};

struct planned_probe {
  probe_id id = probe_id::none;
  op_id carrier = op_id::none;  ///< None within a device-side loop, which carries them all.
};

struct observed_read {
  named_datum datum;
  planned_probe before;  ///< These two only for the check of access.
  planned_probe after;
};

struct observed_write {
  named_datum datum;
  planned_probe probe;
  coverage covered = coverage::hashed;
  bool was_filled = false;
  bool is_recorded = false;
};

struct task_step {
  task_label label;
  std::vector<observed_read> reads;
  std::vector<observed_write> writes;
  bool is_input = false;  ///< The "writes" are user's arrays that the task is about to read.
};

struct step;

/// A sequence, a loop or a branch that runs on the device. A loop's flag is probed at the start of each pass and after
/// the last, and a branch's before it.
struct loop_step {
  control_header header;
  planned_probe flag;
  std::vector<std::uint64_t> sums;  ///< What that probe finds if the flag is 0, 1, and so on.
  std::vector<step> body;
};

struct host_loop_began {
  control_header header;
};
struct host_pass_ended {};
struct host_loop_ended {};

struct marks_changed {
  std::vector<mark_count> marks;
};

struct datum_forgotten {
  named_datum datum;
};

struct step {
  std::variant<task_step, loop_step, host_loop_began, host_pass_ended, host_loop_ended, marks_changed, datum_forgotten>
      what;
};

struct open_pass {
  loop_began loop;
  std::uint64_t pass = 0;
};

/// One context, as its session sees it.
struct context_track {
  std::mutex mutex;
  std::set<op_id> skipped;  ///< Operations that a failure kept from running.
  std::atomic<bool> has_ended{false};

  // Only the collector touches the rest.
  std::vector<open_pass> loops;
  std::vector<mark_count> marks;
};

struct submission {
  std::shared_ptr<context_track> track;
  step planned;
  op_id first_operation = op_id::none;  ///< It has none before this one.
  op_id loop_carrier = op_id::none;
};

}  // namespace sluice::detail

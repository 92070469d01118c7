#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "inspect/probe_results.hpp"
#include "inspect/steps.hpp"

namespace sluice::detail {

/// One launch of a task, with all that its probes found. A result is empty if there was no probe, or it was skipped.
struct observed_task {
  const task_step& planned;
  const context_track& track;
  std::vector<std::optional<probe_result>>& results;  ///< Two for each read, then one for each write.

  [[nodiscard]] const std::optional<probe_result>& before(std::size_t read) const { return results[2 * read]; }
  [[nodiscard]] const std::optional<probe_result>& after(std::size_t read) const { return results[2 * read + 1]; }
  [[nodiscard]] std::optional<probe_result>& of_write(std::size_t write) const {
    return results[2 * planned.reads.size() + write];
  }
};

class observer {
 public:
  virtual ~observer() = default;

  virtual void task_ran(const observed_task& task) = 0;
  virtual loop_began loop_begins(const control_header& header) = 0;
  virtual void loop_ends(const open_pass& loop) = 0;
  virtual void datum_ends(const named_datum& datum) = 0;
};

/// Walks through the submitted steps as the program would run sequentially, pass by pass, as fast as results arrive.
/// So a dump has one order, whatever the back end did.
class collector {
 public:
  collector(probe_results& results, observer& told) : results_(&results), observer_(&told) {}

  /// Any thread may add. Returns how many steps have not been taken up yet.
  std::size_t add(submission next);

  /// Goes on until a result is missing. Returns whether it got anywhere. One thread at a time.
  bool advance();
  [[nodiscard]] bool is_idle();
  /// Whether a context ended without a result that it owed, as after a fault of the GPU.
  [[nodiscard]] bool has_lost_results() const { return has_lost_results_; }

 private:
  struct frame {
    const loop_step* loop;
    std::size_t next = 0;
    std::size_t end = 0;       ///< Of the steps that run before the next test.
    std::uint64_t passes = 0;  ///< Begun so far.
  };

  /// These return false if they have to wait.
  bool fetch(planned_probe probe, std::optional<probe_result>& into);
  bool take_step(const step& next);
  bool take_task(const task_step& task);
  bool advance_in_loop();

  [[nodiscard]] bool was_skipped(op_id carrier) const;
  void begin_loop(const control_header& header);
  void end_loop();

  probe_results* results_;
  observer* observer_;

  std::mutex mutex_;
  std::deque<submission> added_;

  std::deque<submission> taken_;
  std::vector<frame> frames_;
  std::vector<std::optional<probe_result>> gathered_;
  bool met_skipped_probe_ = false;
  bool has_lost_results_ = false;
};

}  // namespace sluice::detail

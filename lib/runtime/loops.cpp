// Records loops, and runs them: as one graph where that is possible, and otherwise from the host.
#include <array>
#include <sluice/error.hpp>
#include <utility>

#include "inspect/inspector.hpp"
#include "runtime/runtime.hpp"

namespace sluice::detail {
namespace {

std::string describe(const loop_header& loop) { return describe(loop.operation, loop.site); }

bool is_tested(loop_kind kind) { return kind == loop_kind::pre_test || kind == loop_kind::post_test; }

}  // namespace

void runtime::begin_loop(const loop_header& header) {
  const call guard(*this, header.operation, header.site);
  open_loops_.emplace_back(this, header);
  mutex_.lock();
}

void runtime::discard_loop() noexcept {
  const std::lock_guard lock(mutex_, std::adopt_lock);
  const bool was_in_call = std::exchange(in_call_, true);
  open_loops_.pop_back();
  forget_dropped();
  in_call_ = was_in_call;
}

void runtime::check_loop(const open_loop& ended, const datum_ref& flag) const {
  if (finalized_) throw usage_error("its context ended before the body did. Keep the context alive for longer.");
  if (ended.defect) std::rethrow_exception(ended.defect);
  if (const std::string* const target = ended.rebindings.rebound_to()) {
    throw usage_error("in the body, a handle from outside was made to refer to " + *target +
                      ". The body's host code runs only once, so later passes would not follow. To exchange two "
                      "data, use ctx.swap(a, b) instead of std::swap.");
  }
  const loop_kind kind = ended.body->header().kind;
  if (kind == loop_kind::post_test && !flag) throw usage_error("it has no test. Call update_cond in its scope.");
  if (is_tested(kind)) check_usable(flag, false);
}

void runtime::end_loop(const datum_ref& flag, bool may_throw) {
  const std::lock_guard lock(mutex_, std::adopt_lock);
  const loop_header header = open_loops_.back().body->header();
  const call guard(*this, header.operation, header.site, call::even_if_finalized);

  std::unique_ptr<recording> loop;
  const auto close = [&] {
    loop = std::move(open_loops_.back().body);
    open_loops_.pop_back();
  };
  try {
    try {
      check_loop(open_loops_.back(), flag);
      close();
      if (header.kind == loop_kind::pre_test) check_usable(flag, true);
      loop->close(flag ? flag->data() : nullptr);
      if (loop->never_runs()) return;
      if (!open_loops_.empty()) return open_loops_.back().body->add(std::move(loop));
      if (inspector_) inspector_->record_inputs(*loop);
      run(*loop);
    } catch (...) {
      if (!loop) close();
      rethrow_from(describe(header));
    }
  } catch (...) {
    if (may_throw || finalized_) throw;
    const std::exception_ptr cause = std::current_exception();
    if (open_loops_.empty()) {
      abandon(*loop, scheduler_.failures().add(planner_.next_id(), describe(cause), cause, false));
    } else {
      open_loops_.back().defect = cause;
    }
  }
}

void runtime::run(const recording& loop) {
  const std::optional<device_id> gpu = loop.single_gpu();
  if (gpu && backend_ != backend::stream && gpu_->runs_loops() && (!inspector_ || inspector_->allows_graph(loop))) {
    inspector_ ? inspector_->plan(loop, *gpu) : planner_.plan(loop, *gpu);
    ++counted_.device_loops;
    return;
  }
  if (loop.header().kind != loop_kind::once) ++counted_.host_loops;
  if (const std::shared_ptr<failure> cause = drive(loop)) abandon(loop, cause);
}

// Each pass is planned like any other tasks, so data moves as it needs to. Returns the failure that ended the loop.
std::shared_ptr<failure> runtime::drive(const recording& loop) {
  const loop_header& header = loop.header();
  const op_id start = planner_.next_id();
  std::shared_ptr<failure> cause;
  const auto goes_on = [&](std::uint64_t passes_done) {
    if (!is_tested(header.kind)) return passes_done < (header.kind == loop_kind::once ? 1 : header.count);
    if (header.kind == loop_kind::post_test && passes_done == 0) return true;
    using flag_bytes = std::array<std::byte, sizeof(std::uintmax_t) * 2>;
    flag_bytes value{};
    // No copy is valid if only a loop of zero passes would have written it.
    if (loop.flag()->valid.any()) cause = planner_.read(*loop.flag(), value.data());
    return !cause && value != flag_bytes{};
  };

  const inspector::host_loop observed(inspector_.get(), header);
  for (std::uint64_t passes = 0; !cause && goes_on(passes); ++passes) {
    const op_id pass_start = planner_.next_id();
    for (const recording::item& item : loop.items()) {
      if (const auto* const recorded = std::get_if<task>(&item)) {
        planner_.reserve(*recorded);
        plan(*recorded);
      } else {
        run(*std::get<std::unique_ptr<recording>>(item));
      }
    }
    observed.end_pass();
    // A body must not overlap itself, and a failure must end the loop in the pass where it happens.
    scheduler_.finish_host_work(pass_start);
    cause = scheduler_.failures().casualty_since(start);
  }
  return cause;
}

// What a loop that was cut short has written is not what the program would have computed.
void runtime::abandon(const recording& loop, const std::shared_ptr<failure>& cause) {
  for (const recorded_use& use : loop.uses()) {
    if (use.writes) planner_.spoil_value(*use.data, cause);
  }
}

}  // namespace sluice::detail

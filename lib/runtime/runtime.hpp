// The state behind a context. Its parts are in runtime.cpp (life cycle), data.cpp, tasks.cpp and loops.cpp.
#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <sluice/detail/runtime_api.hpp>
#include <string>
#include <unordered_set>
#include <vector>

#include "execute/scheduler.hpp"
#include "plan/planner.hpp"
#include "runtime/rebinding.hpp"
#include "runtime/settings.hpp"
#include "runtime/user_arrays.hpp"

namespace sluice::detail {

inline constexpr const char* empty_handle_problem =
    "the handle is empty: it was default-constructed or moved from. Assign it the result of ctx.logical_data.";

/// Rethrows the current exception. One of Sluice's own keeps its type, and gets `origin` before its message.
[[noreturn]] void rethrow_from(const std::string& origin);

class inspector;

class runtime : public std::enable_shared_from_this<runtime>, immovable {
 public:
  class call;

  explicit runtime(const settings& chosen);
  ~runtime();

  datum_ref create_datum(const data_description& description, source_site site);
  /// The last handle is gone. Any thread may call this, at any moment.
  void drop(std::shared_ptr<datum> data, bool wraps_array) noexcept;
  void wait(const datum_ref& handle, void* destination, source_site site);

  [[nodiscard]] bool runs_on_gpu(const task_request& request, body_target target) const;
  void submit_host(const task_request& request, std::shared_ptr<host_work> work);
  void submit_generated(const task_request& request, generated_body body);
  void submit_stream(const task_request& request, stream_body body);
  void submit_kernels(const task_request& request, kernels_body body);

  /// Other threads wait from here until the loop ends or is discarded.
  void begin_loop(const loop_header& header);
  void end_loop(const datum_ref& flag, bool may_throw);
  void discard_loop() noexcept;

  void mark(std::string_view name, source_site site);
  cudaStream_t fence(source_site site);
  void finalize(source_site site);
  /// For the end of the last context: prints what finalize() would throw.
  void finalize_quietly() noexcept;

  [[nodiscard]] sluice::backend backend() const { return backend_; }
  [[nodiscard]] const machine& hardware() const { return machine_; }
  [[nodiscard]] statistics totals();

 private:
  struct open_loop {
    open_loop(const runtime* owner, const loop_header& header)
        : body(std::make_unique<recording>(header)), rebindings(owner) {}

    std::unique_ptr<recording> body;
    rebinding_watch rebindings;
    std::exception_ptr defect;  ///< Found where nothing could be thrown.
  };

  /// The device that `where` names, or the current one. Throws usage_error if there is no such device.
  [[nodiscard]] device_id device_at(place where) const;
  [[nodiscard]] transfer::endpoint locate(const user_array& array, const datum& data);
  void check_usable(const datum_ref& handle, bool needs_value) const;
  void reject_while_recording(const std::string& operation, source_site site, const char* advice) const;
  void forget(datum& data) noexcept;
  void detach(datum& data, bool keeps_value);
  void forget_dropped() noexcept;
  void shut_down();

  void require_gpu(const task_request& request) const;
  [[nodiscard]] std::optional<device_id> device_for(const task_request& request, bool on_gpu) const;
  void accept(const task_request& request, bool on_gpu, task& accepted);
  void check_access(const task_request& request, const access& checked, memory_id memory) const;
  void add(const task_request& request, task& accepted);
  void plan(const task& next);

  void check_loop(const open_loop& ended, const datum_ref& flag) const;
  void run(const recording& loop);
  std::shared_ptr<failure> drive(const recording& loop);
  void abandon(const recording& loop, const std::shared_ptr<failure>& cause);

  std::unique_ptr<accelerator> gpu_;
  sluice::backend backend_;
  std::shared_ptr<worker_pool> pool_;
  machine machine_;
  scheduler scheduler_;
  planner planner_;
  std::unique_ptr<inspector> inspector_;  ///< Only while dumping, comparing or checking.

  std::recursive_mutex mutex_;
  bool in_call_ = false;
  bool finalized_ = false;
  statistics counted_;
  std::unordered_set<datum*> data_;
  user_arrays arrays_;
  std::deque<open_loop> open_loops_;

  /// Data dropped at a moment when it could not be dealt with.
  std::mutex dropped_mutex_;
  std::vector<std::shared_ptr<datum>> dropped_;
  std::atomic<bool> has_dropped_{false};
};

/// Holds the runtime for one call from the user.
class runtime::call : immovable {
 public:
  enum tolerance : std::uint8_t { only_before_finalize, even_if_finalized };

  /// Throws usage_error inside one of the context's own tasks, or after finalize().
  call(runtime& owner, const char* operation, source_site site, tolerance when = only_before_finalize)
      : call(owner, [&] { return describe(operation, site); }, when) {}
  call(runtime& owner, const task_request& request)
      : call(owner, [&] { return describe(label_of(request)); }, only_before_finalize) {}
  ~call();

 private:
  call(runtime& owner, function_ref<std::string()> origin, tolerance when);

  runtime* owner_;
  std::unique_lock<std::recursive_mutex> lock_;
};

class datum_owner : immovable {
 public:
  datum_owner(std::shared_ptr<runtime> owner, std::shared_ptr<datum> data);
  ~datum_owner() { owner_->drop(std::move(data_), wraps_array_); }

  [[nodiscard]] runtime& owner() const { return *owner_; }
  [[nodiscard]] const std::shared_ptr<datum>& data() const { return data_; }
  /// Unique in the process, and never 0.
  [[nodiscard]] std::uint64_t serial() const { return serial_; }

 private:
  std::shared_ptr<runtime> owner_;
  std::shared_ptr<datum> data_;  ///< Recordings share it.
  std::uint64_t serial_;
  bool wraps_array_;
};

}  // namespace sluice::detail

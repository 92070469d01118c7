// What the headers for Thrust, CUB, cuBLAS and cuSOLVER ask of the compiled runtime.
#pragma once

#include <cstddef>
#include <memory>
#include <sluice/detail/runtime_api.hpp>

namespace sluice::detail {

/// Memory for one run of one body, aligned to 256 bytes. What the body has not given back goes back when it ends.
class scratch_source {
 public:
  scratch_source() = default;
  scratch_source(const scratch_source&) = delete;
  scratch_source& operator=(const scratch_source&) = delete;
  virtual ~scratch_source() = default;

  /// Never null. Throws out_of_memory.
  virtual void* allocate(std::size_t bytes) = 0;
  /// On a GPU, work that is already on the task's stream may still use it.
  virtual void deallocate(void* address) noexcept = 0;
};

/// One run of a body that calls a CUDA library.
class library_run : public scratch_source {
 public:
  [[nodiscard]] virtual cudaStream_t stream() const = 0;
  /// A place for state that only work in order with this task's uses, and that lasts as long as such work may run.
  /// Its deleter must not call CUDA.
  virtual std::shared_ptr<void>& attachment(const void* key) = 0;
  /// Call before waiting for the stream. In a capture it throws, and the body is called again on a live stream.
  virtual void prepare_to_wait() = 0;
};

class library_work {
 public:
  library_work() = default;
  library_work(const library_work&) = delete;
  library_work& operator=(const library_work&) = delete;
  virtual ~library_work() = default;

  virtual void run(library_run& current, const view* views) = 0;

  /// If not, a cudaMalloc breaks the capture, rather than leaving an address in it that is soon freed.
  bool may_allocate_in_capture = false;
};

void submit_library(const task_request& request, const std::shared_ptr<library_work>& work);

/// Within a CPU task: calls `body` where oneTBB's algorithms have the context's number of threads.
void run_library_on_host(runtime& owner, function_ref<void(scratch_source&)> body);

}  // namespace sluice::detail

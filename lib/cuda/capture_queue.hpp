#pragma once

#include <memory>
#include <vector>

#include "cuda/gpu.hpp"
#include "execute/accelerator.hpp"
#include "plan/graph_plan.hpp"

namespace sluice::detail::cuda {

/// Adds operations to the user's stream capture. Nothing runs, so there is never anything to wait for.
/// Only the submitting thread uses it, because such a context has no CPU tasks.
class capture_queue final : public device_queue {
 public:
  capture_queue(gpu& on, cudaStream_t stream, optimizations enabled);

  /// Frees the memory once the user's graph, and every executable made from it, is gone.
  void retain(void* address);
  void retain(std::shared_ptr<void> object);

  ticket enqueue(operation& next, ticket_span after, bool may_gather) override;
  void download(const transfer& copy, ticket_span after) override;
  /// The caller is about to forget how some memory was used, so later work must follow all earlier work.
  void synchronize(ticket_span /*tickets*/) override { add_window(); }
  void start(ticket_span tickets) noexcept override;
  void watch(ticket_span /*tickets*/) noexcept override {}
  void poll() noexcept override {}
  [[nodiscard]] bool has_finished(ticket /*work*/) const noexcept override { return true; }
  cudaStream_t fence() override;
  void finish() override { static_cast<void>(fence()); }
  void add_to(statistics& /*totals*/) override {}

 private:
  struct retained_memory;
  struct position {
    cuuint64_t id = 0;
    cudaGraph_t graph = nullptr;
    std::vector<cudaGraphNode_t> last_nodes;
  };

  /// Throws unless the capture is still the same, and intact.
  [[nodiscard]] position current_position() const;
  void add_window();

  gpu* gpu_;
  cudaStream_t stream_;
  optimizations enabled_;
  cuuint64_t id_ = 0;
  std::shared_ptr<retained_memory> retained_;
  std::uint64_t windows_ = 0;  ///< Added so far.
  std::vector<operation> window_;
  std::exception_ptr lost_window_;  ///< Why one could not be added.
};

}  // namespace sluice::detail::cuda

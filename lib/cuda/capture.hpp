// Turns a stream task's body into work that can be launched later.
#pragma once

#include <memory>
#include <sluice/detail/function_ref.hpp>

#include "cuda/gpu.hpp"
#include "execute/accelerator.hpp"

namespace sluice::detail::cuda {

class child_graph final : public captured_graph {
 public:
  explicit child_graph(owned_graph graph) : graph_(std::move(graph)) {}

  [[nodiscard]] cudaGraph_t handle() const { return graph_.get(); }
  [[nodiscard]] bool is_instantiated() const { return executable_ != nullptr; }
  /// For launching it by itself. One thread at a time may ask.
  [[nodiscard]] cudaGraphExec_t executable() const;

 private:
  owned_graph graph_;
  mutable owned_executable executable_;
};

/// Calls a stream task's body, and throws cuda_error if one of its launches was refused.
void call_checked(function_ref<void(cudaStream_t)> body, cudaStream_t stream);

/// Each body is captured in an empty graph, because a failed capture destroys the graph that it was adding to.
/// Emptying one is quicker than making one.
class capturer {
 public:
  /// A chain of plain kernels comes back as launch records, and anything else as a graph.
  std::shared_ptr<fixed_work> capture(gpu& on, cudaStream_t stream, function_ref<void(cudaStream_t)> body,
                                      bool may_allocate);

 private:
  owned_graph blank_;
  std::size_t uses_ = 0;
};

std::unique_ptr<open_work> open_on(gpu& on, bool is_captured);

}  // namespace sluice::detail::cuda

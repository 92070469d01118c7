#pragma once

#include "cuda/graph_nodes.hpp"
#include "execute/accelerator.hpp"

namespace sluice::detail::cuda {

/// An instantiated CUDA graph, which can serve every plan of one structure.
/// Its launches run one after another on whatever streams, so it can own its reductions' scratch.
class graph_instance final : public executable {
 public:
  /// The first launch must be on `stream`.
  graph_instance(gpu& on, graph_plan& plan, cudaStream_t stream);
  ~graph_instance() override;

  /// Sets what differs from the last plan. After false, the instance is of no further use.
  bool update(graph_plan& plan) { return nodes_.update(plan, executable_.get()); }
  void enqueue(cudaStream_t stream);

  [[nodiscard]] std::size_t size() const { return nodes_.size(); }

 private:
  owned_graph graph_ = make_graph();
  graph_nodes nodes_;
  owned_event last_launch_;  ///< Only with scratch.
  owned_executable executable_;
};

/// A graph with conditional nodes can have only one executable, so the user gets a graph that Sluice never launches.
class users_graph final : public native_graph {
 public:
  users_graph(gpu& on, graph_plan& plan, cudaStream_t stream);

  [[nodiscard]] cudaGraph_t handle() const override { return graph_.get(); }
  [[nodiscard]] std::string to_dot(dot_flags flags) const override;

 private:
  owned_graph graph_ = make_graph();
  graph_nodes nodes_;
};

}  // namespace sluice::detail::cuda

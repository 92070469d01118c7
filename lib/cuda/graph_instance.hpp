#pragma once

#include <cstddef>
#include <vector>

#include "cuda/gpu.hpp"
#include "cuda/kernels.hpp"
#include "cuda/launch.hpp"
#include "plan/graph_plan.hpp"

namespace sluice::detail::cuda {

/// An instantiated CUDA graph, which can serve every plan of one structure.
/// Its launches run one after another on whatever streams, so it can own its reductions' scratch.
class graph_instance : immovable {
 public:
  /// The first launch must be on `stream`.
  graph_instance(gpu& on, graph_plan& plan, cudaStream_t stream);
  ~graph_instance();

  /// Sets what differs from the last plan. After false, the instance is of no further use.
  bool update(graph_plan& plan);
  void enqueue(cudaStream_t stream);

  [[nodiscard]] std::size_t size() const { return nodes_.size(); }

 private:
  struct scratch_deleter {
    gpu* from;
    void operator()(std::byte* address) const noexcept { from->deallocate(address); }
  };

  struct built_node {
    cudaGraphNode_t handle = nullptr;
    CUfunction function = nullptr;
    launch_shape shape;
    std::vector<std::byte> arguments;
  };

  void add_node(const graph_plan& plan, const graph_node& planned, std::vector<cudaGraph_t>& scopes);
  void add_kernel(const graph_plan& plan, const graph_node& planned, cudaGraph_t graph,
                  std::span<const cudaGraphNode_t> predecessors);
  /// Returns whether anything changed.
  bool take_launch(const graph_plan& plan, const graph_node& planned, built_node& built) const;
  [[nodiscard]] loop_control control_of(const graph_plan& plan, const graph_node& planned) const;
  void point_at_scratch(graph_plan& plan) const;

  gpu* gpu_;
  std::unique_ptr<std::byte, scratch_deleter> scratch_;
  owned_event last_launch_;  ///< Only with scratch.
  owned_graph graph_;
  owned_executable executable_;
  std::vector<built_node> nodes_;
  std::vector<cudaGraphConditionalHandle> handles_;
};

}  // namespace sluice::detail::cuda

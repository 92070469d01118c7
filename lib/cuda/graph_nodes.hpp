#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "cuda/gpu.hpp"
#include "cuda/kernels.hpp"
#include "cuda/launch.hpp"
#include "plan/graph_plan.hpp"

namespace sluice::detail::cuda {

/// A plan's nodes in a CUDA graph, and the scratch that they use.
class graph_nodes : immovable {
 public:
  /// Adds them to `graph`, after `entry`. Their scratch is zeroed on `stream`.
  graph_nodes(gpu& on, graph_plan& plan, cudaStream_t stream, cudaGraph_t graph,
              std::span<const cudaGraphNode_t> entry = {});

  /// Sets what differs from the last plan, which had the same structure. After false, the executable is of no use.
  bool update(graph_plan& plan, cudaGraphExec_t executable);

  [[nodiscard]] std::size_t size() const { return nodes_.size(); }
  /// The nodes that whatever comes next must follow.
  [[nodiscard]] std::vector<cudaGraphNode_t> exits(const graph_plan& plan) const;
  [[nodiscard]] bool has_scratch() const { return scratch_ != nullptr; }
  /// The caller must give it back to the GPU.
  [[nodiscard]] void* release_scratch() { return scratch_.release(); }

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

  void add_node(const graph_plan& plan, const graph_node& planned, std::vector<cudaGraph_t>& scopes,
                std::span<const cudaGraphNode_t> entry);
  void add_kernel(const graph_plan& plan, const graph_node& planned, cudaGraph_t graph,
                  std::span<const cudaGraphNode_t> predecessors);
  /// Returns whether anything changed.
  bool take_launch(const graph_plan& plan, const graph_node& planned, built_node& built) const;
  [[nodiscard]] loop_control control_of(const graph_plan& plan, const graph_node& planned) const;
  void point_at_scratch(graph_plan& plan) const;

  gpu* gpu_;
  std::unique_ptr<std::byte, scratch_deleter> scratch_;
  std::vector<built_node> nodes_;
  std::vector<cudaGraphConditionalHandle> handles_;
};

}  // namespace sluice::detail::cuda

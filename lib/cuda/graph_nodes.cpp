#include "cuda/graph_nodes.hpp"

#include <algorithm>
#include <cstring>

#include "cuda/capture.hpp"
#include "plan/binding.hpp"

namespace sluice::detail::cuda {
namespace {

bool is_control_kernel(const graph_node& node) {
  return node.kind == node_kind::decision || node.kind == node_kind::loop_next;
}

kernel_function function_of(const graph_node& node) {
  return is_control_kernel(node) ? kernel_function{loop_control_kernel()} : node.function;
}

launch launch_of(const graph_node& planned, CUfunction function, const launch_shape& shape,
                 const std::byte* arguments) {
  return is_control_kernel(planned) ? launch(function, shape, arguments)
                                    : launch(function, shape, arguments, planned.offsets);
}

cudaGraphConditionalNodeType node_type_for(control_kind kind) {
  return kind == control_kind::if_set      ? cudaGraphCondTypeIf
         : kind == control_kind::switch_on ? cudaGraphCondTypeSwitch
                                           : cudaGraphCondTypeWhile;
}

cudaGraph_t child_of(const graph_node& node) { return static_cast<const child_graph&>(*node.child).handle(); }

}  // namespace

graph_nodes::graph_nodes(gpu& on, graph_plan& plan, cudaStream_t stream, cudaGraph_t graph,
                         std::span<const cudaGraphNode_t> entry)
    : gpu_(&on), scratch_(nullptr, {&on}), handles_(plan.controls.size()) {
  if (plan.scratch_size > 0) scratch_.reset(static_cast<std::byte*>(on.allocate_scratch(plan.scratch_size, stream)));
  try {
    point_at_scratch(plan);
    std::vector<cudaGraph_t> scopes(plan.scopes, graph);
    nodes_.reserve(plan.nodes.size());
    for (const graph_node& planned : plan.nodes) add_node(plan, planned, scopes, entry);
  } catch (...) {
    succeeds(cudaStreamSynchronize(stream));  // The scratch is still being zeroed.
    throw;
  }
}

void graph_nodes::add_node(const graph_plan& plan, const graph_node& planned, std::vector<cudaGraph_t>& scopes,
                           std::span<const cudaGraphNode_t> entry) {
  cudaGraph_t graph = scopes[planned.scope];
  small_vector<cudaGraphNode_t, 8> after;
  for (const node_index before : planned.predecessors) after.push_back(nodes_[before].handle);
  if (after.empty() && planned.scope == 0) after.append(entry);
  cudaGraphNode_t* const added = &nodes_.emplace_back().handle;

  switch (planned.kind) {
    case node_kind::join:
      return check(cudaGraphAddEmptyNode(added, graph, after.data(), after.size()), "cudaGraphAddEmptyNode");
    case node_kind::child:
      return check(cudaGraphAddChildGraphNode(added, graph, after.data(), after.size(), child_of(planned)),
                   "cudaGraphAddChildGraphNode");
    case node_kind::conditional: {
      const planned_control& control = plan.controls[planned.control];
      cudaGraphNodeParams parameters{};
      parameters.type = cudaGraphNodeTypeConditional;
      parameters.conditional.handle = handles_[planned.control];
      parameters.conditional.type = node_type_for(control.kind);
      parameters.conditional.size = control.bodies;
      check(cuda::add_node(added, graph, after.data(), after.size(), &parameters), "cudaGraphAddNode");
      std::copy_n(parameters.conditional.phGraph_out, control.bodies, &scopes[control.first_scope]);
      return;
    }
    case node_kind::decision:
      check(cudaGraphConditionalHandleCreate(&handles_[planned.control], graph, 0, 0),
            "cudaGraphConditionalHandleCreate");
      [[fallthrough]];
    case node_kind::loop_next:
    case node_kind::generated:
    case node_kind::kernel: return add_kernel(plan, planned, graph, after);
  }
}

void graph_nodes::add_kernel(const graph_plan& plan, const graph_node& planned, cudaGraph_t graph,
                             std::span<const cudaGraphNode_t> predecessors) {
  built_node& built = nodes_.back();
  built.function = gpu_->resolve(function_of(planned));
  take_launch(plan, planned, built);
  const bool early = planned.starts_early && gpu_->kernel(function_of(planned).address).waits_in_code;
  launch kernel = launch_of(planned, built.function, built.shape, built.arguments.data());
  const CUDA_KERNEL_NODE_PARAMS parameters = kernel.node_parameters();
  check(
      driver().add_kernel_node(&built.handle, graph, predecessors.data(), early ? 0 : predecessors.size(), &parameters),
      "cuGraphAddKernelNode");
  if (planned.is_urgent) {
    cudaKernelNodeAttrValue high{};
    high.priority = highest_priority();
    check(cudaGraphKernelNodeSetAttribute(built.handle, cudaKernelNodeAttributePriority, &high),
          "cudaGraphKernelNodeSetAttribute");
  }
  if (!early) return;
  CUgraphEdgeData edge{};
  edge.type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
  edge.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC;
  check(driver().add_edges(graph, predecessors.data(), &built.handle, &edge, 1), "cuGraphAddDependencies");
}

bool graph_nodes::take_launch(const graph_plan& plan, const graph_node& planned, built_node& built) const {
  std::span<const std::byte> arguments = std::span(plan.arguments).subspan(planned.arguments, planned.arguments_size);
  loop_control control{};
  if (is_control_kernel(planned)) {
    control = control_of(plan, planned);
    arguments = std::as_bytes(std::span(&control, 1));
  }
  if (built.shape == planned.shape && built.arguments.size() == arguments.size() &&
      (arguments.empty() || std::memcmp(built.arguments.data(), arguments.data(), arguments.size()) == 0)) {
    return false;
  }
  built.shape = planned.shape;
  built.arguments.assign(arguments.begin(), arguments.end());
  return true;
}

loop_control graph_nodes::control_of(const graph_plan& plan, const graph_node& planned) const {
  const planned_control& loop = plan.controls[planned.control];
  loop_control control{handles_[planned.control],
                       static_cast<const unsigned char*>(loop.flag),
                       loop.flag_size,
                       nullptr,
                       0,
                       loop.kind == control_kind::switch_on ? 1U : 0U,
                       loop.stop};
  if (loop.kind == control_kind::counted)
    control.passes_left = reinterpret_cast<std::uint64_t*>(scratch_.get() + loop.counter);
  if (planned.kind == node_kind::decision) control.passes = loop.kind == control_kind::post_test ? 1 : loop.passes;
  return control;
}

void graph_nodes::point_at_scratch(graph_plan& plan) const {
  for (const scratch_use& use : plan.scratch_uses)
    set_scratch(&plan.arguments[use.parameters], scratch_.get() + use.offset);
}

bool graph_nodes::update(graph_plan& plan, cudaGraphExec_t executable) {
  point_at_scratch(plan);
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    const graph_node& planned = plan.nodes[i];
    built_node& built = nodes_[i];
    if (planned.kind == node_kind::child) {
      if (!succeeds(cudaGraphExecChildGraphNodeSetParams(executable, built.handle, child_of(planned)))) return false;
    } else if (built.function != nullptr && take_launch(plan, planned, built)) {
      launch kernel = launch_of(planned, built.function, built.shape, built.arguments.data());
      const CUDA_KERNEL_NODE_PARAMS parameters = kernel.node_parameters();
      if (driver().set_kernel_node(executable, built.handle, &parameters) != CUDA_SUCCESS) return false;
    }
  }
  return true;
}

std::vector<cudaGraphNode_t> graph_nodes::exits(const graph_plan& plan) const {
  std::vector<bool> is_followed(nodes_.size());
  for (const graph_node& planned : plan.nodes) {
    for (const node_index before : planned.predecessors) is_followed[before] = true;
  }
  std::vector<cudaGraphNode_t> last;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    if (plan.nodes[i].scope == 0 && !is_followed[i]) last.push_back(nodes_[i].handle);
  }
  return last;
}

}  // namespace sluice::detail::cuda

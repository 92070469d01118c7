#include "cuda/capture.hpp"

#include <algorithm>
#include <cstring>
#include <exception>
#include <optional>
#include <sluice/error.hpp>
#include <unordered_map>
#include <utility>

#include "cuda/capture_gate.hpp"

namespace sluice::detail::cuda {
namespace {

/// Whatever a library has attached to the graph goes only with it.
constexpr std::size_t uses_of_one_graph = 256;

struct edge {
  std::size_t from;
  std::size_t to;
  std::uint64_t kind;
};

/// The nodes in the order in which they were captured, and the edges as positions among them.
struct topology {
  small_vector<cudaGraphNode_t, 8> nodes;
  small_vector<edge, 8> edges;

  explicit topology(cudaGraph_t graph) {
    // One call is enough for nearly every task.
    std::size_t count = 0;
    for (std::size_t room = 4; count == nodes.size(); room *= 8) {
      nodes.resize(count = room);
      check(driver().get_nodes(graph, nodes.data(), &count), "cuGraphGetNodes");
    }
    nodes.resize(count);
    if (count > 1) read_edges(graph);
  }

  void read_edges(cudaGraph_t graph) {
    std::size_t count = 0;
    check(driver().get_edges(graph, nullptr, nullptr, nullptr, &count), "cuGraphGetEdges");
    if (count == 0) return;
    std::vector<cudaGraphNode_t> from(count);
    std::vector<cudaGraphNode_t> to(count);
    std::vector<CUgraphEdgeData> data(count);
    check(driver().get_edges(graph, from.data(), to.data(), data.data(), &count), "cuGraphGetEdges");
    std::unordered_map<cudaGraphNode_t, std::size_t> positions;
    for (cudaGraphNode_t node : nodes) positions.emplace(node, positions.size());
    for (std::size_t i = 0; i < count; ++i) {
      edges.push_back({positions.at(from[i]), positions.at(to[i]), data[i].type * 256ULL + data[i].from_port});
    }
  }

  [[nodiscard]] bool is_chain() const {
    return edges.size() + 1 >= nodes.size() &&
           std::ranges::all_of(edges, [](const edge& each) { return each.from + 1 == each.to; });
  }
};

CUgraphNodeType type_of(cudaGraphNode_t node) {
  CUgraphNodeType type{};
  check(driver().get_node_type(node, &type), "cuGraphNodeGetType");
  return type;
}

/// A kernel node, with the launch attributes that change its meaning. The others are hints.
struct kernel_node {
  CUDA_KERNEL_NODE_PARAMS parameters{};
  CUkernelNodeAttrValue cooperative{};
  CUkernelNodeAttrValue cluster{};

  explicit kernel_node(cudaGraphNode_t node) {
    check(driver().get_kernel_node(node, &parameters), "cuGraphKernelNodeGetParams");
    check(driver().get_kernel_node_attribute(node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &cooperative),
          "cuGraphKernelNodeGetAttribute");
    check(driver().get_kernel_node_attribute(node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &cluster),
          "cuGraphKernelNodeGetAttribute");
  }

  [[nodiscard]] bool is_plain() const {
    return parameters.func != nullptr && parameters.extra == nullptr && cooperative.cooperative == 0 &&
           cluster.clusterDim.x == 0;
  }
};

void read_launch(gpu& on, const CUDA_KERNEL_NODE_PARAMS& node, kernel_launch& into) {
  into.function = {node.func, true};
  into.shape = {{node.gridDimX, node.gridDimY, node.gridDimZ},
                {node.blockDimX, node.blockDimY, node.blockDimZ},
                node.sharedMemBytes};
  const parameter_layout& layout = on.parameters_of(node.func);
  into.offsets = layout.offsets;
  into.arguments.resize(layout.total_size);
  for (std::size_t i = 0; i < layout.sizes.size(); ++i) {
    std::memcpy(&into.arguments[layout.offsets[i]], node.kernelParams[i], layout.sizes[i]);
  }
}

bool read_kernel_chain(gpu& on, const topology& graph, std::vector<kernel_launch>& into) {
  if (!graph.is_chain()) return false;
  for (cudaGraphNode_t node : graph.nodes) {
    if (type_of(node) != CU_GRAPH_NODE_TYPE_KERNEL) return false;
    const kernel_node kernel(node);
    if (!kernel.is_plain()) return false;
    read_launch(on, kernel.parameters, into.emplace_back());
  }
  return true;
}

cudaMemoryType memory_type_of(const void* address) {
  cudaPointerAttributes attributes{};
  return succeeds(cudaPointerGetAttributes(&attributes, address)) ? attributes.type : cudaMemoryTypeUnregistered;
}

// Appends what an update cannot change. Returns whether the body of a WHILE node may hold the node.
bool describe_node(cudaGraphNode_t node, std::vector<std::uint64_t>& structure) {
  const CUgraphNodeType type = type_of(node);
  structure.push_back(type);
  if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
    const kernel_node kernel(node);
    const auto& cluster = kernel.cluster.clusterDim;
    structure.insert(structure.end(),
                     {reinterpret_cast<std::uintptr_t>(kernel.parameters.func),
                      static_cast<std::uint64_t>(kernel.cooperative.cooperative), cluster.x, cluster.y, cluster.z});
    return true;
  }
  if (type == CU_GRAPH_NODE_TYPE_MEMCPY) {
    cudaMemcpy3DParms copy{};
    check(cudaGraphMemcpyNodeGetParams(node, &copy), "cudaGraphMemcpyNodeGetParams");
    if (copy.srcArray != nullptr || copy.dstArray != nullptr) return false;
    const auto reachable = [&structure](const void* address) {
      const cudaMemoryType memory = memory_type_of(address);
      structure.push_back(memory);
      return memory == cudaMemoryTypeDevice || memory == cudaMemoryTypeHost;
    };
    return reachable(copy.srcPtr.ptr) && reachable(copy.dstPtr.ptr);
  }
  return type == CU_GRAPH_NODE_TYPE_MEMSET || type == CU_GRAPH_NODE_TYPE_EMPTY;
}

std::unique_ptr<child_graph> keep_as_graph(owned_graph graph, const topology& shape) {
  auto kept = std::make_unique<child_graph>(std::move(graph));
  kept->embeddable =
      std::ranges::all_of(shape.nodes, [&kept](cudaGraphNode_t node) { return describe_node(node, kept->structure); });
  for (const edge& each : shape.edges) kept->structure.insert(kept->structure.end(), {each.from, each.to, each.kind});
  // If CUDA will not take it, the task can still be rejected now.
  if (!kept->embeddable) static_cast<void>(kept->executable());
  return kept;
}

void begin_capture(cudaStream_t stream, const owned_graph& graph, bool may_allocate = true) {
  // In either mode other threads can allocate. Relaxed also lets libraries initialize themselves.
  const CUstreamCaptureMode mode = may_allocate ? CU_STREAM_CAPTURE_MODE_RELAXED : CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
  check(driver().begin_capture(stream, graph.get(), nullptr, nullptr, 0, mode), "cuStreamBeginCaptureToGraph");
}

void end_capture(cudaStream_t stream, owned_graph& graph, const std::exception_ptr& thrown) {
  cudaGraph_t same = nullptr;
  const auto status = static_cast<cudaError_t>(driver().end_capture(stream, &same));
  if (status == cudaSuccess) return;
  [[maybe_unused]] auto* const destroyed_by_the_driver = graph.release();
  throw capture_error("its body broke the capture of its stream: " + describe(status) +
                          (thrown ? "; " + detail::describe(thrown) : "") +
                          ". In a loop and on the graph back end, a body may only enqueue work: it must not "
                          "synchronize or query its stream, and must join any stream that it forks.",
                      status);
}

void record(cudaStream_t stream, function_ref<void(cudaStream_t)> body, bool may_allocate, owned_graph& graph) {
  const capture_permit permit;
  begin_capture(stream, graph, may_allocate);
  std::exception_ptr thrown;
  try {
    call_checked(body, stream);
  } catch (...) {
    thrown = std::current_exception();
  }
  end_capture(stream, graph, thrown);
  if (thrown) std::rethrow_exception(thrown);
}

class open_stream final : public open_work {
 public:
  open_stream(gpu& on, bool is_captured) : gpu_(&on), stream_(on.borrow_stream()), is_captured_(is_captured) {}
  ~open_stream() override {
    cudaGraph_t same = nullptr;
    if (is_capturing_ && !succeeds(cudaStreamEndCapture(stream_->handle.get(), &same))) {
      [[maybe_unused]] auto* const destroyed_by_the_driver = graph_.release();
    }
  }

  cudaStream_t stream() override {
    if (is_captured_ && !is_capturing_) {
      graph();
      permit_.emplace();
      begin_capture(stream_->handle.get(), graph_);
      is_capturing_ = true;
    }
    return stream_->handle.get();
  }

  CUgraph_st* graph() override {
    if (!graph_) graph_ = make_graph();
    return graph_.get();
  }

  std::shared_ptr<const fixed_work> finish() override {
    const gpu_scope scope(*gpu_);
    if (std::exchange(is_capturing_, false)) end_capture(stream_->handle.get(), graph_, nullptr);
    permit_.reset();
    if (!graph_ && !is_captured_) return nullptr;
    const topology shape(graph());
    auto work = std::make_shared<fixed_work>();
    if (!shape.nodes.empty()) work->graph = keep_as_graph(std::move(graph_), shape);
    // All such tasks take turns, since any may get the stream, and so the library workspace, of any other.
    work->capture_stream = 0;
    return work;
  }

 private:
  gpu* gpu_;
  borrowed_stream stream_;
  owned_graph graph_;
  std::optional<capture_permit> permit_;
  bool is_captured_;
  bool is_capturing_ = false;
};

}  // namespace

std::unique_ptr<open_work> open_on(gpu& on, bool is_captured) { return std::make_unique<open_stream>(on, is_captured); }

cudaGraphExec_t child_graph::executable() const {
  if (!executable_) executable_ = instantiate(graph_.get());
  return executable_.get();
}

void call_checked(function_ref<void(cudaStream_t)> body, cudaStream_t stream) {
  static_cast<void>(cudaGetLastError());  // An earlier error is not this body's.
  try {
    body(stream);
  } catch (...) {
    static_cast<void>(cudaGetLastError());
    throw;
  }
  check(cudaGetLastError(), "a CUDA call or launch in its body");
}

std::shared_ptr<fixed_work> capturer::capture(gpu& on, cudaStream_t stream, function_ref<void(cudaStream_t)> body,
                                              bool may_allocate) {
  if (!blank_ || ++uses_ % uses_of_one_graph == 0) blank_ = make_graph();
  owned_graph graph = std::move(blank_);
  record(stream, body, may_allocate, graph);
  const topology shape(graph.get());
  auto work = std::make_shared<fixed_work>();
  if (read_kernel_chain(on, shape, work->kernels)) {
    for (cudaGraphNode_t node : shape.nodes) check(driver().destroy_node(node), "cuGraphDestroyNode");
    blank_ = std::move(graph);
  } else {
    work->kernels.clear();
    work->graph = keep_as_graph(std::move(graph), shape);
  }
  return work;
}

}  // namespace sluice::detail::cuda

// GPU operations, lowered to the nodes of one CUDA graph. Plain data, so it is tested without a GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "plan/operation.hpp"
#include "support/optimizations.hpp"

namespace sluice::detail {

/// A position in graph_plan::nodes.
using node_index = std::uint32_t;
using node_list = small_vector<node_index, 4>;

enum class node_kind : std::uint8_t {
  generated,    ///< A generated kernel, or a batch of them.
  kernel,       ///< A user's kernel.
  child,        ///< A captured graph.
  join,         ///< Nothing; it saves edges.
  decision,     ///< Decides on a branch's case, or on a loop's first pass.
  conditional,  ///< A WHILE, IF or SWITCH node.
  loop_next,    ///< The end of a loop's body: decides on the next pass.
};

struct graph_node {
  node_kind kind = node_kind::join;
  /// It may start before its one predecessor ends, because it waits for that itself.
  bool starts_early = false;
  bool is_urgent = false;  ///< A kernel of high priority. A child graph's kernels have that of their capture.
  /// The graph that holds it: 0 is the outermost, and the others are bodies of conditional nodes.
  std::uint32_t scope = 0;
  std::uint32_t control = 0;  ///< For the last three kinds: a position in graph_plan::controls.
  node_list predecessors;

  kernel_function function;
  launch_shape shape;
  std::size_t arguments = 0;  ///< Where they start in graph_plan::arguments.
  std::size_t arguments_size = 0;
  std::span<const std::size_t> offsets;

  const captured_graph* child = nullptr;
};

struct planned_control {
  control_kind kind;
  std::uint64_t passes;
  const void* flag;
  std::size_t flag_size;
  std::size_t counter;  ///< Where in the scratch a counted loop keeps the passes left.
  std::uint32_t bodies = 1;
  std::uint32_t first_scope = 0;
  const std::uint32_t* stop = nullptr;
};

/// A generated kernel's parameters that need the address of their scratch.
struct scratch_use {
  std::size_t parameters;
  std::size_t offset;
};

/// Refers to the operations that it was made from.
struct graph_plan {
  std::vector<graph_node> nodes;  ///< Each after its predecessors, and after the conditional node that holds it.
  std::vector<planned_control> controls;
  std::uint32_t scopes = 1;
  bool has_urgent_nodes = false;
  std::vector<std::byte> arguments;
  std::vector<scratch_use> scratch_uses;
  std::size_t scratch_size = 0;

  void clear();
  /// Appends all that an instantiated graph cannot change: kinds, functions, edges and the scratch's layout.
  void append_structure(std::vector<std::uint64_t>& key) const;
};

/// Whether lower_to_graph takes the operation.
bool fits_in_graph(const operation& candidate);

/// Whether two lists would give the same graph with the same arguments. It may miss some that would.
bool lower_alike(std::span<const operation> a, std::span<const operation> b);

/// The operations are numbered from 1 among themselves. `into` is cleared first, and keeps its capacity.
void lower_to_graph(std::span<const operation> operations, graph_plan& into, optimizations enabled = {});

}  // namespace sluice::detail

// Tasks that are recorded once and launched many times.
#pragma once

#include <memory>
#include <optional>
#include <sluice/detail/runtime_api.hpp>
#include <sluice/places.hpp>
#include <string>
#include <utility>

namespace sluice {

class context;

/// What graph::to_dot shows of a CUDA graph's nodes. The values are those of `cudaGraphDebugDotFlags`.
enum class dot_flags : unsigned {
  none = 0,
  verbose = 0x1,
  kernel_node_params = 0x4,
  memcpy_node_params = 0x8,
  memset_node_params = 0x10,
  host_node_params = 0x20,
  event_node_params = 0x40,
  ext_semas_signal_node_params = 0x80,
  ext_semas_wait_node_params = 0x100,
  kernel_node_attributes = 0x200,
  handles = 0x400,
  conditional_node_params = 0x8000,
};

constexpr dot_flags operator|(dot_flags a, dot_flags b) {
  return static_cast<dot_flags>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}

/// Made by `context::record` or a graph_capture. It keeps its data alive, and may be dropped with work in flight.
class graph {
  using site_type = detail::source_site;

 public:
  graph() = default;
  explicit graph(std::shared_ptr<detail::kept_graph> recorded) : recorded_(std::move(recorded)) {}
  graph(graph&&) noexcept = default;
  graph& operator=(graph&&) noexcept = default;
  ~graph() = default;

  /// Submits the recorded tasks, ordered with others by the data that they touch. It may be part of another recording.
  void launch(site_type site = site_type::current()) const;

  /// False if it was default-constructed, moved from or reset. The calls that need its content then throw.
  [[nodiscard]] bool valid() const noexcept { return recorded_ != nullptr; }
  explicit operator bool() const noexcept { return valid(); }
  void reset() noexcept { recorded_.reset(); }

  /// The one device on which all of it runs. Empty if it has CPU work or uses several.
  [[nodiscard]] std::optional<int> device(site_type site = site_type::current()) const;

  /// The CUDA graph in Graphviz's language, as `cudaGraphDebugDotPrint` writes it. Without one, the recorded tasks.
  [[nodiscard]] std::string to_dot(dot_flags flags = dot_flags::none, site_type site = site_type::current()) const;

  /// A `cudaGraph_t` for the caller to instantiate. It belongs to this graph, and so do the addresses in it.
  ///
  /// Sluice cannot see the caller's launches. So call this before each series of them: it waits until the inputs are
  /// on the device, and takes the outputs there as the latest. Let the launches finish before tasks use that data.
  [[nodiscard]] CUgraph_st* native_handle(site_type site = site_type::current()) const;

 private:
  std::shared_ptr<detail::kept_graph> recorded_;
};

/// Records the tasks that are submitted during its life. Without finish(), they are discarded.
/// It must end on the thread that made it; the context's other threads wait until then.
class graph_capture {
  using site_type = detail::source_site;

 public:
  explicit graph_capture(const context& ctx, site_type site = site_type::current());

  /// Throws usage_error if it has been called before.
  [[nodiscard]] graph finish(site_type site = site_type::current()) { return graph(recording_.keep(site)); }

 private:
  detail::recording_scope recording_;
};

/// Whether tasks at this place can become a CUDA graph. They can be recorded and launched at any.
bool graph_capture_available(exec_place where = {}) noexcept;

/// Whether the driver has the conditional nodes that loops and branches on a GPU need. False without a GPU.
bool supports_conditional_nodes() noexcept;

}  // namespace sluice

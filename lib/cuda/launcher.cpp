#include "cuda/launcher.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "cuda/capture.hpp"
#include "cuda/launch.hpp"
#include "cuda/transfers.hpp"
#include "plan/binding.hpp"
#include "plan/repetition.hpp"

namespace sluice::detail::cuda {
namespace {

constexpr std::size_t least_stream_scratch = std::size_t{128} << 10;

}  // namespace

void launcher::launch_one(operation& next, lane& on) {
  if (next.timed) launch_stamp(next.timed->start, on);
  launch_work(next, on);
  if (next.timed) launch_stamp(next.timed->stop, on);
}

void launcher::launch_window(std::vector<operation>& window, lane& on, bool must_be_graph) {
  const bool is_repeat = last_receipt_ != 0 && last_lane_ == &on && lower_alike(window, last_window_);
  if (is_repeat && on.hardware->graphs().launch_again(last_receipt_, on.handle())) return count_graph(on, false);
  last_receipt_ = launch_as_graph(window, on, must_be_graph);
  last_lane_ = &on;
  last_window_.swap(window);
}

void launcher::add_to(statistics& totals) const {
  totals.launches += counted_.launches;
  totals.graph_launches += counted_.graph_launches;
  totals.graph_builds += counted_.graph_builds;
  totals.cache_hits += counted_.cache_hits;
}

void launcher::launch_work(operation& next, lane& on) {
  const bool follows_generated_kernel = std::exchange(on.ends_with_generated_kernel, false);
  std::visit(overloaded{
                 [&](generated_launch& kernel) { launch_generated(kernel, on, follows_generated_kernel); },
                 [&](std::shared_ptr<const fixed_work>& work) { launch_fixed(*work, on); },
                 [&](live_body& body) {
                   ++counted_.launches;
                   try {
                     call_checked(body.call, on.handle());
                   } catch (...) {
                     *body.thrown = std::current_exception();
                   }
                 },
                 [&](transfer& copy) { enqueue_copy(*on.hardware, copy, on.handle()); },
                 [&](device_control& control) {
                   operation alone;
                   alone.work = std::move(control);
                   launch_as_graph({&alone, 1}, on, true);
                 },
                 [&](std::shared_ptr<replay>& kept) { launch_replay(*kept, on); },
                 [](auto& /*only_orders*/) {},
             },
             next.work);
}

void* launcher::scratch_for(lane& on, std::size_t size) {
  stream& resources = *on.resources;
  if (size > resources.scratch_size) {
    size = std::bit_ceil(std::max(size, least_stream_scratch));
    void* const outgrown = std::exchange(resources.scratch, on.hardware->allocate_scratch(size, on.handle()));
    resources.scratch_size = size;
    if (outgrown != nullptr) check(cudaFreeAsync(outgrown, on.handle()), "cudaFreeAsync");
  }
  return resources.scratch;
}

void launcher::launch_generated(generated_launch& kernel, lane& on, bool follows_generated_kernel) {
  if (kernel.scratch_size > on.resources->scratch_size) follows_generated_kernel = false;
  set_scratch(kernel.parameters.data(), scratch_for(on, kernel.scratch_size));
  const kernel_info& loaded = on.hardware->kernel(kernel.function());
  launch(loaded.function, kernel.shape, kernel.parameters.data(), kernel.offsets())
      .enqueue(on.handle(), follows_generated_kernel && loaded.waits_in_code && !kernel.is_large);
  on.ends_with_generated_kernel = enabled_.has(optimization::dependent_launch);
  ++counted_.launches;
}

void launcher::launch_fixed(const fixed_work& work, lane& on) {
  if (work.graph) {
    const auto& graph = static_cast<const child_graph&>(*work.graph);
    if (!graph.is_instantiated()) ++counted_.graph_builds;
    check(cudaGraphLaunch(graph.executable(), on.handle()), "cudaGraphLaunch");
    ++counted_.graph_launches;
    ++counted_.launches;
  }
  for (const kernel_launch& kernel : work.kernels) {
    launch(on.hardware->resolve(kernel.function), kernel.shape, kernel.arguments.data(), kernel.offsets)
        .enqueue(on.handle());
    ++counted_.launches;
  }
}

void launcher::launch_stamp(const fixed_work& stamp, lane& on) {
  launch_fixed(stamp, on);
  --counted_.launches;
}

void launcher::launch_replay(replay& kept, lane& on) {
  const bool is_new = !kept.built;
  if (is_new) {
    lower_to_graph({&kept.whole, 1}, plan_, enabled_);
    kept.built = std::make_unique<graph_instance>(*on.hardware, plan_, on.handle());
  }
  static_cast<graph_instance&>(*kept.built).enqueue(on.handle());
  count_graph(on, is_new);
}

graph_cache::receipt launcher::launch_as_graph(std::span<const operation> operations, lane& on, bool must_be_graph) {
  lower_to_graph(operations, plan_, enabled_);
  if (plan_.nodes.empty()) return 0;
  using policy = graph_cache::policy;
  const bool has_cache = enabled_.has(optimization::graph_cache);
  const policy how = !must_be_graph ? policy::reuse_once_earned : has_cache ? policy::reuse : policy::always_build;
  graph_cache::receipt given = 0;
  graph_cache::outcome outcome = graph_cache::outcome::declined;
  if (must_be_graph || (has_cache && plan_.nodes.size() >= stretch_finder::shortest_replayed)) {
    outcome = on.hardware->graphs().launch(plan_, on.handle(), how, given);
  }
  outcome == graph_cache::outcome::declined ? launch_nodes(on)
                                            : count_graph(on, outcome == graph_cache::outcome::built);
  return has_cache ? given : 0;
}

void launcher::count_graph(lane& on, bool was_built) {
  on.ends_with_generated_kernel = false;
  ++(was_built ? counted_.graph_builds : counted_.cache_hits);
  ++counted_.graph_launches;
  ++counted_.launches;
}

// The plan has only kernels and joins. One after another on a stream, they keep its order and its batches.
void launcher::launch_nodes(lane& on) {
  if (plan_.scratch_size > 0) {
    auto* const scratch = static_cast<std::byte*>(scratch_for(on, plan_.scratch_size));
    // Only the first counter of a stream's scratch is sure to be zero.
    if (plan_.scratch_uses.size() > 1)
      check(cudaMemsetAsync(scratch, 0, plan_.scratch_size, on.handle()), "cudaMemsetAsync");
    for (const scratch_use& use : plan_.scratch_uses)
      set_scratch(&plan_.arguments[use.parameters], scratch + use.offset);
    on.ends_with_generated_kernel = false;
  }
  for (const graph_node& node : plan_.nodes) {
    if (node.kind == node_kind::join) continue;
    const bool waits = node.kind == node_kind::generated && enabled_.has(optimization::dependent_launch) &&
                       on.hardware->kernel(node.function.address).waits_in_code;
    launch(on.hardware->resolve(node.function), node.shape, plan_.arguments.data() + node.arguments, node.offsets)
        .enqueue(on.handle(), waits && on.ends_with_generated_kernel);
    on.ends_with_generated_kernel = waits;
    ++counted_.launches;
  }
}

}  // namespace sluice::detail::cuda

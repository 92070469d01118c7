#include "plan/graph_plan.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <sluice/kernels/parameters.hpp>

#include "graph/recording.hpp"
#include "plan/binding.hpp"
#include "plan/grouping.hpp"

namespace sluice::detail {
namespace {

/// A pass of a WHILE node costs about as much as five small kernels, so short bodies are repeated within one.
constexpr std::size_t most_unrolled_passes = 16;
/// Guarded copies start even after the last pass.
constexpr std::size_t most_guarded_passes = 8;
constexpr std::size_t most_unrolled_nodes = 64;
/// The blocks of a guarded kernel start even when they have nothing to do.
constexpr std::size_t most_guarded_blocks = 2048;
/// Each block that reads its guard early does so past the cache, which pays only if all start at once.
constexpr std::size_t most_blocks_guarded_early = 512;
constexpr std::size_t most_forwarded_edges = 4;

bool waits_for_itself(node_kind kind) {
  return kind == node_kind::generated || kind == node_kind::decision || kind == node_kind::loop_next;
}

bool is_control(const operation& step) { return std::holds_alternative<device_control>(step.work); }

// Later copies of a tested body look at the flag and do nothing once it is clear. That is sound only if nothing
// but the one thread of a final condition changes it.
bool can_be_guarded(const device_control& loop) {
  if (loop.body.empty() || loop.body.back().label.kind != task_kind::condition || loop.flag_size != 1) return false;
  return std::ranges::all_of(loop.body, [&loop](const operation& step) {
    const auto* const launch = std::get_if<generated_launch>(&step.work);
    const bool writes_flag =
        std::ranges::any_of(step.uses, [&loop](const block_use& use) { return use.target == loop.flag && use.writes; });
    return launch != nullptr && launch->shape.grid.volume() <= most_guarded_blocks &&
           writes_flag == (&step == &loop.body.back());
  });
}

class lowering {
 public:
  lowering(graph_plan& plan, optimizations enabled) : plan_(&plan), enabled_(enabled) {}

  /// Returns the nodes that whatever comes next must follow.
  node_list add_sequence(const std::vector<group>& groups, const node_list& entry, const void* guard) {
    if (groups.empty()) return entry;
    std::vector<node_list> exits(groups.size());
    node_list last;
    for (std::size_t i = 0; i < groups.size(); ++i) {
      node_list after;
      if (groups[i].predecessors.empty()) after = entry;
      for (const std::uint32_t before : groups[i].predecessors) after.append(exits[before]);
      after.sort_and_deduplicate();
      exits[i] = add_group(groups[i], after, guard);
      if (!groups[i].has_successor) last.append(exits[i]);
    }
    last.sort_and_deduplicate();
    return joined(last);
  }

 private:
  node_list add_group(const group& launched, const node_list& after, const void* guard) {
    const stopwatch* const timed = launched.members[0]->timed.get();
    is_urgent_ = launched.members[0]->is_urgent;
    if (timed == nullptr) return add_work(launched, after, guard);
    return add_fixed(timed->stop, add_work(launched, add_fixed(timed->start, after), guard));
  }

  node_list add_work(const group& launched, const node_list& after, const void* guard) {
    const operation& first = *launched.members[0];
    if (std::holds_alternative<generated_launch>(first.work)) return add_generated(launched, after, guard);
    if (const auto* const control = std::get_if<device_control>(&first.work)) {
      return is_branch(control->kind) ? add_branch(*control, after) : add_loop(*control, after);
    }
    if (const auto* const fixed = std::get_if<std::shared_ptr<const fixed_work>>(&first.work)) {
      return add_fixed(**fixed, after);
    }
    return joined(after);
  }

  node_list add_generated(const group& batch, const node_list& after, const void* guard) {
    const auto& first = std::get<generated_launch>(batch.members[0]->work);
    const generated_kernel& kernel = *first.kernel;
    const bool batched = batch.members.size() > 1;
    graph_node& node = add_node(first.is_large ? node_kind::kernel : node_kind::generated, after);
    node.function = {batched ? kernel.batch_function : first.function()};
    node.shape = first.shape;
    node.shape.grid.z *= batch.members.size();
    node.offsets = first.offsets();
    // Only the last task of a pass writes the flag, and only the first tasks of the next follow it directly.
    const bool is_settled = guard != nullptr && node.starts_early && !batch.predecessors.empty() &&
                            node.shape.grid.volume() <= most_blocks_guarded_early;
    reserve_arguments(node, kernel.parameters_size * (batched ? kernel.batch_capacity : 1));

    std::size_t position = node.arguments;
    for (const operation* const member : batch.members) {
      const auto& launch = std::get<generated_launch>(member->work);
      std::ranges::copy(launch.parameters, &plan_->arguments[position]);
      set_guard(&plan_->arguments[position], guard, is_settled);
      if (launch.scratch_size > 0) plan_->scratch_uses.push_back({position, reserve_scratch(launch.scratch_size)});
      position += kernel.parameters_size;
    }
    return newest();
  }

  node_list add_fixed(const fixed_work& work, const node_list& after) {
    if (work.graph) {
      add_node(node_kind::child, after).child = work.graph.get();
      return newest();
    }
    node_list last = after;
    for (const kernel_launch& launch : work.kernels) {
      graph_node& node = add_node(node_kind::kernel, last);
      node.function = launch.function;
      node.shape = launch.shape;
      node.offsets = launch.offsets;
      reserve_arguments(node, launch.arguments.size());
      std::ranges::copy(launch.arguments, plan_->arguments.data() + node.arguments);
      last = newest();
    }
    return joined(last);
  }

  node_list add_loop(const device_control& loop, const node_list& after) {
    const bool tested = loop.kind == control_kind::pre_test || loop.kind == control_kind::post_test;
    const bool unrolls = enabled_.has(optimization::unrolling) &&
                         (tested ? can_be_guarded(loop) : std::ranges::none_of(loop.body, is_control));
    const std::vector<group> body = group_operations(loop.body, tested && unrolls, enabled_);
    const std::size_t room = most_unrolled_nodes / std::max<std::size_t>(body.size(), 1);
    const std::size_t copies =
        unrolls ? std::clamp<std::size_t>(room, 1, tested ? most_guarded_passes : most_unrolled_passes) : 1;

    if (tested)
      return add_while({loop.kind, 0, loop.flag->address, loop.flag_size, 0, 1, 0, loop.stop}, body, copies, after);

    const std::uint64_t count = loop.kind == control_kind::once ? 1 : loop.count;
    const std::uint64_t passes = count / copies > 1 ? count / copies : 0;
    node_list last = after;
    if (passes > 0)
      last = add_while({loop.kind, passes, nullptr, 0, reserve_scratch(sizeof passes), 1, 0, loop.stop}, body, copies,
                       last);
    for (std::uint64_t done = passes * copies; done < count; ++done) last = add_sequence(body, last, nullptr);
    return last;
  }

  node_list add_while(const planned_control& loop, const std::vector<group>& body, std::size_t copies,
                      const node_list& after) {
    const std::uint32_t index = add_conditional(loop, after);
    node_list whole = newest();
    const std::uint32_t outer = std::exchange(scope_, plan_->controls[index].first_scope);
    node_list last;
    for (std::size_t copy = 0; copy < copies; ++copy) last = add_sequence(body, last, copy > 0 ? loop.flag : nullptr);
    add_node(node_kind::loop_next, last).control = index;
    scope_ = outer;
    return whole;
  }

  node_list add_branch(const device_control& branch, const node_list& after) {
    const auto cases = static_cast<std::uint32_t>(branch.body.size());
    const std::uint32_t index =
        add_conditional({branch.kind, 0, branch.flag->address, branch.flag_size, 0, cases}, after);
    node_list whole = newest();
    const std::uint32_t outer = scope_;
    for (std::uint32_t each = 0; each < cases; ++each) {
      scope_ = plan_->controls[index].first_scope + each;
      add_loop(std::get<device_control>(branch.body[each].work), {});
    }
    scope_ = outer;
    return whole;
  }

  std::uint32_t add_conditional(planned_control control, const node_list& after) {
    const auto index = static_cast<std::uint32_t>(plan_->controls.size());
    control.first_scope = std::exchange(plan_->scopes, plan_->scopes + control.bodies);
    plan_->controls.push_back(control);
    add_node(node_kind::decision, after).control = index;
    add_node(node_kind::conditional, newest()).control = index;
    return index;
  }

  graph_node& add_node(node_kind kind, const node_list& after) {
    const bool early = enabled_.has(optimization::dependent_launch) && waits_for_itself(kind) && after.size() == 1 &&
                       waits_for_itself(plan_->nodes[after[0]].kind);
    graph_node& node = plan_->nodes.emplace_back();
    node.kind = kind;
    node.starts_early = early;
    node.is_urgent = is_urgent_ && kind == node_kind::kernel;
    plan_->has_urgent_nodes |= is_urgent_;
    node.scope = scope_;
    node.predecessors = after;
    return node;
  }

  node_list joined(const node_list& nodes) {
    if (nodes.size() <= most_forwarded_edges) return nodes;
    add_node(node_kind::join, nodes);
    return newest();
  }

  [[nodiscard]] node_list newest() const { return {static_cast<node_index>(plan_->nodes.size() - 1)}; }

  void reserve_arguments(graph_node& node, std::size_t size) {
    node.arguments = plan_->arguments.size();
    node.arguments_size = size;
    plan_->arguments.resize(node.arguments + size);
  }

  // Rounded, so that a small change of extents leaves the structure the same.
  std::size_t reserve_scratch(std::size_t size) {
    return std::exchange(plan_->scratch_size, plan_->scratch_size + std::bit_ceil(std::max(size, max_alignment)));
  }

  graph_plan* plan_;
  optimizations enabled_;
  std::uint32_t scope_ = 0;
  bool is_urgent_ = false;
};

}  // namespace

void graph_plan::clear() {
  nodes.clear();
  controls.clear();
  scopes = 1;
  has_urgent_nodes = false;
  arguments.clear();
  scratch_uses.clear();
  scratch_size = 0;
}

void graph_plan::append_structure(std::vector<std::uint64_t>& key) const {
  key.insert(key.end(), {nodes.size(), scratch_size, scratch_uses.size(), has_urgent_nodes ? 1U : 0U});
  for (const scratch_use& use : scratch_uses) key.push_back(use.offset);
  for (const planned_control& control : controls) {
    const std::uint64_t node_type = is_branch(control.kind) ? index_of_id(control.kind) : 0;
    key.insert(key.end(), {node_type, control.bodies, control.counter});
  }
  for (const graph_node& node : nodes) {
    key.insert(key.end(), {index_of_id(node.kind), node.scope, reinterpret_cast<std::uintptr_t>(node.function.address),
                           node.arguments_size,
                           4 * node.predecessors.size() + (node.is_urgent ? 2 : 0) + (node.starts_early ? 1 : 0)});
    key.insert(key.end(), node.predecessors.begin(), node.predecessors.end());
    if (node.child != nullptr) {
      key.push_back(node.child->structure.size());
      key.insert(key.end(), node.child->structure.begin(), node.child->structure.end());
    }
  }
}

bool fits_in_graph(const operation& candidate) {
  if (const auto* const fixed = std::get_if<std::shared_ptr<const fixed_work>>(&candidate.work)) {
    return (*fixed)->embeddable();
  }
  return std::holds_alternative<generated_launch>(candidate.work) || is_control(candidate);
}

bool lower_alike(std::span<const operation> a, std::span<const operation> b) {
  const auto same_bytes = [](std::span<const std::byte> x, std::span<const std::byte> y) {
    return x.size() == y.size() && std::memcmp(x.data(), y.data(), x.size()) == 0;
  };
  const auto same_kernel = [&](const kernel_launch& x, const kernel_launch& y) {
    return x.function.address == y.function.address && x.shape == y.shape && same_bytes(x.arguments, y.arguments);
  };
  return std::ranges::equal(a, b, [&](const operation& x, const operation& y) {
    if (x.timed || y.timed || x.work.index() != y.work.index() || !std::ranges::equal(x.predecessors, y.predecessors))
      return false;
    if (const auto* const one = std::get_if<generated_launch>(&x.work)) {
      const auto& other = std::get<generated_launch>(y.work);
      return one->function() == other.function() && one->shape == other.shape &&
             same_bytes(one->parameters, other.parameters);
    }
    const auto* const one = std::get_if<std::shared_ptr<const fixed_work>>(&x.work);
    const auto* const other = std::get_if<std::shared_ptr<const fixed_work>>(&y.work);
    return one != nullptr && !(*one)->graph && !(*other)->graph &&
           std::ranges::equal((*one)->kernels, (*other)->kernels, same_kernel);
  });
}

void lower_to_graph(std::span<const operation> operations, graph_plan& into, optimizations enabled) {
  into.clear();
  lowering(into, enabled).add_sequence(group_operations(operations, false, enabled), {}, nullptr);
}

}  // namespace sluice::detail

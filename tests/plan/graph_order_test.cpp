// Lowers random operations, runs the graph on paper, and checks that its edges imply every dependency.
#include <gtest/gtest.h>

#include <bitset>
#include <deque>
#include <map>
#include <optional>
#include <random>
#include <vector>

#include "tagged_operations.hpp"

namespace sluice::detail {
namespace {

/// One execution of one launch.
using event = std::size_t;
using event_set = std::bitset<4096>;

class random_operations {
 public:
  explicit random_operations(std::uint64_t seed) : engine_(seed) { list = sequence(below(4) == 0 ? 150 : 12, 0); }

  operation_list list;
  std::map<const void*, std::uint64_t> passes_by_flag;
  std::map<tag, const void*> flag_set_by;

 private:
  std::size_t below(std::size_t limit) { return engine_() % limit; }

  op_list some_predecessors(std::size_t earlier, std::size_t most, std::size_t reach) {
    op_list chosen;
    for (std::size_t left = earlier == 0 ? 0 : below(most + 1); left > 0; --left) {
      chosen.push_back(op_id{earlier - below(std::min(earlier, reach))});
    }
    chosen.sort_and_deduplicate();
    return chosen;
  }

  operation_list sequence(std::size_t longest, std::size_t depth) {
    const bool only_generated = below(2) == 0;
    const std::size_t most_edges = 1 + below(6);
    const std::size_t reach = below(2) == 0 ? 2 : longest;
    operation_list made;
    for (std::size_t left = below(longest + 1); left > 0; --left) {
      operation next = only_generated ? some_generated() : anything(depth);
      made.add(std::move(next), some_predecessors(made.operations.size(), most_edges, reach));
    }
    return made;
  }

  operation some_generated() {
    const std::size_t kernel = below(2);
    return generated(++last_tag_, kernel, {1, 1, 1 + below(2)});
  }

  operation anything(std::size_t depth) {
    const std::size_t choice = below(10);
    if (choice < 2 && depth < 2 && loops_++ < 4) return some_loop(depth);
    if (choice == 2) return captured(++last_tag_);
    if (choice > 4) return some_generated();
    std::vector<tag> names(below(3));
    for (tag& name : names) name = ++last_tag_;
    return user_kernels(names);
  }

  operation some_loop(std::size_t depth) {
    operation_list body = sequence(5, depth + 1);
    const std::size_t kind = below(5);
    if (kind == 0) return loop_of(std::move(body), control_kind::once, 1);
    const std::uint64_t passes = below(depth == 0 ? 30 : 4);
    if (kind < 3) return loop_of(std::move(body), control_kind::counted, passes);

    loop_flag& flag = flags_.emplace_back();
    flag_set_by[++last_tag_] = flag.address;
    operation test = setting(flag, last_tag_, below(4) == 0 ? task_kind::parallel_for : task_kind::condition);
    body.add(std::move(test), some_predecessors(body.operations.size(), 2, 5));
    // The lowering ignores a tested loop's count. Here it says after how many passes the flag is cleared.
    const std::uint64_t count = passes_by_flag[flag.address] = kind == 3 ? passes : passes + 1;
    return loop_of(std::move(body), kind == 3 ? control_kind::pre_test : control_kind::post_test, count, &flag);
  }

  std::mt19937_64 engine_;
  std::deque<loop_flag> flags_;
  tag last_tag_ = 0;
  std::size_t loops_ = 0;
};

/// Runs a graph's nodes in their order, noting for each launch which others CUDA would have finished before it.
class paper_run {
 public:
  paper_run(const graph_plan& plan, const random_operations& source) : plan_(&plan), source_(&source) {
    run_scope(0, {});
  }

  std::map<tag, std::deque<event>> events_of;
  std::vector<event_set> finished_before;

 private:
  struct flag_state {
    std::uint64_t passes_left = 0;
    std::optional<event> last_write;
  };

  event_set run_scope(std::uint32_t scope, const event_set& entry) {
    std::map<node_index, event_set> finished_with;
    event_set all = entry;
    for (node_index i = 0; i < plan_->nodes.size(); ++i) {
      const graph_node& node = plan_->nodes[i];
      if (node.scope != scope) continue;
      event_set before = entry;
      for (const node_index predecessor : node.predecessors) before |= finished_with.at(predecessor);
      all |= finished_with[i] = run_node(node, before);
    }
    return all;
  }

  event_set run_node(const graph_node& node, const event_set& before) {
    event_set after = before;
    switch (node.kind) {
      case node_kind::generated:
        for (const tagged_parameters& member : batch_members(*plan_, node)) {
          if (member.header.guard == nullptr || is_set(member.header.guard, before))
            after.set(launch(member.name, before));
        }
        break;
      case node_kind::kernel: after.set(launch(load<tag>(&plan_->arguments[node.arguments]), before)); break;
      case node_kind::child: after.set(launch(node.child->structure[0], before)); break;
      case node_kind::conditional: return run_loop(node.control, before);
      case node_kind::loop_next:
        if (const void* const flag = plan_->controls[node.control].flag) is_set(flag, before);
        break;
      case node_kind::decision:
      case node_kind::join: break;
    }
    return after;
  }

  event_set run_loop(std::uint32_t index, event_set finished) {
    const planned_control& loop = plan_->controls[index];
    if (loop.flag != nullptr) flags_[loop.flag] = {source_->passes_by_flag.at(loop.flag), std::nullopt};
    for (std::uint64_t pass = 0; loop.flag == nullptr ? pass < loop.passes : is_set(loop.flag, finished); ++pass) {
      finished = run_scope(loop.first_scope, finished);
    }
    return finished;
  }

  bool is_set(const void* flag, const event_set& before) {
    const flag_state& state = flags_.at(flag);
    EXPECT_TRUE(!state.last_write || before[*state.last_write]) << "a flag is read while it may still be written";
    return state.passes_left > 0;
  }

  event launch(tag name, const event_set& before) {
    const event added = finished_before.size();
    finished_before.push_back(before);
    events_of[name].push_back(added);
    if (const auto found = source_->flag_set_by.find(name); found != source_->flag_set_by.end()) {
      flag_state& state = flags_.at(found->second);
      state = {state.passes_left > 0 ? state.passes_left - 1 : 0, added};
    }
    return added;
  }

  const graph_plan* plan_;
  const random_operations* source_;
  std::map<const void*, flag_state> flags_;
};

std::vector<tag> tags_of(const operation& launched) {
  if (const auto* const launch = std::get_if<generated_launch>(&launched.work)) {
    return {load<tagged_parameters>(launch->parameters.data()).name};
  }
  const fixed_work& work = *std::get<std::shared_ptr<const fixed_work>>(launched.work);
  if (work.graph) return work.graph->structure;
  std::vector<tag> names;
  names.reserve(work.kernels.size());
  for (const kernel_launch& launch : work.kernels) names.push_back(load<tag>(launch.arguments.data()));
  return names;
}

/// Takes the events of one pass over the operations out of `run`. Returns them together with `entry`.
event_set expect_order(const std::vector<operation>& operations, const event_set& entry, paper_run& run) {
  std::vector<event_set> finished_with;
  event_set all = entry;
  for (const operation& each : operations) {
    event_set required = entry;
    for (const op_id before : each.predecessors) required |= finished_with[index_of_id(before) - 1];
    if (const auto* const loop = std::get_if<device_control>(&each.work)) {
      for (std::uint64_t pass = 0; pass < loop->count; ++pass) required = expect_order(loop->body, required, run);
    } else {
      for (const tag name : tags_of(each)) {
        std::deque<event>& events = run.events_of[name];
        if (events.empty()) {
          ADD_FAILURE() << "launch " << name << " runs too seldom";
          continue;
        }
        EXPECT_TRUE((required & ~run.finished_before[events.front()]).none()) << "launch " << name << " runs too early";
        required.set(events.front());
        events.pop_front();
      }
    }
    all |= finished_with.emplace_back(required);
  }
  return all;
}

bool waits_in_its_code(node_kind kind) {
  return kind == node_kind::generated || kind == node_kind::decision || kind == node_kind::loop_next;
}

TEST(lowering, runs_every_launch_as_often_as_planned_and_after_all_that_it_depends_on) {
  for (std::uint64_t seed = 0; seed < 3000 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const random_operations source(seed);
    const graph_plan plan = source.list.lowered();
    paper_run run(plan, source);
    expect_order(source.list.operations, {}, run);
    for (const auto& [name, left_over] : run.events_of)
      EXPECT_TRUE(left_over.empty()) << "launch " << name << " runs too often";

    for (const graph_node& node : plan.nodes) {
      if (!node.starts_early) continue;
      ASSERT_EQ(node.predecessors.size(), 1U);
      EXPECT_TRUE(waits_in_its_code(node.kind) && waits_in_its_code(plan.nodes[node.predecessors[0]].kind));
    }
  }
}

}  // namespace
}  // namespace sluice::detail

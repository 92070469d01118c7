// What lower_to_graph makes of particular operations. graph_order_test.cpp checks that it keeps the order of any.
#include "plan/graph_plan.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <set>
#include <vector>

#include "tagged_operations.hpp"

namespace sluice::detail {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::IsEmpty;
using ::testing::SizeIs;

/// The tags in each generated node.
std::vector<std::vector<tag>> batches_in(const graph_plan& plan) {
  std::vector<std::vector<tag>> batches;
  for (const graph_node& node : plan.nodes) {
    if (node.kind != node_kind::generated) continue;
    batches.emplace_back();
    for (const tagged_parameters& member : batch_members(plan, node)) batches.back().push_back(member.name);
  }
  return batches;
}

/// The guard of each copy of a task in a scope.
std::vector<const void*> guards_of(const graph_plan& plan, tag name, std::uint32_t scope) {
  std::vector<const void*> guards;
  for (const graph_node& node : plan.nodes) {
    if (node.kind != node_kind::generated || node.scope != scope) continue;
    for (const tagged_parameters& member : batch_members(plan, node)) {
      if (member.name == name) guards.push_back(member.header.guard);
    }
  }
  return guards;
}

std::vector<std::uint64_t> key_of(const operation_list& list) {
  std::vector<std::uint64_t> key;
  list.lowered().append_structure(key);
  return key;
}

template <class... Operations>
operation_list chain_of(Operations... operations) {
  operation_list list;
  (list.chain(std::move(operations)), ...);
  return list;
}

TEST(batching, independent_tasks_of_one_kernel_share_launches_up_to_its_capacity) {
  operation_list list;
  for (tag name = 0; name <= test_batch_capacity; ++name) list.add(generated(name, 0, {2, 1, 3}));
  const graph_plan plan = list.lowered();
  ASSERT_THAT(batches_in(plan), ElementsAre(SizeIs(test_batch_capacity), SizeIs(1)));
  EXPECT_EQ(plan.nodes[0].function.address, kernels[0].batch_function);
  EXPECT_EQ(plan.nodes[0].shape.grid, launch_extent(2, 1, 3 * test_batch_capacity));
  EXPECT_EQ(plan.nodes[1].function.address, kernels[0].function);
}

TEST(batching, a_batch_has_arguments_for_the_whole_table_that_its_kernel_takes) {
  operation_list list;
  list.add(generated(1));
  list.add(generated(2));
  EXPECT_THAT(list.lowered().nodes,
              ElementsAre(Field(&graph_node::arguments_size, test_batch_capacity * sizeof(tagged_parameters))));
}

TEST(batching, leaves_apart_what_is_dependent_different_or_large) {
  operation_list list;
  const op_id first = list.add(generated(1));
  list.add(generated(2), {first});
  list.add(generated(3, 1));
  list.add(generated(4, 0, 2));
  list.add(generated(5, 0, {1, 1, 65535}));
  list.add(generated(6, 0, {1, 1, 65535}));
  EXPECT_THAT(batches_in(list.lowered()), Each(SizeIs(1)));
}

TEST(batching, every_reduction_has_scratch_of_its_own) {
  constexpr std::size_t size = 1000;
  operation_list list;
  for (tag name = 0; name < 3; ++name) list.add(generated(name, 0, 4, size));
  const graph_plan plan = list.lowered();
  ASSERT_THAT(plan.scratch_uses, SizeIs(3));
  std::size_t end = 0;
  std::set<tag> served;
  for (const scratch_use& use : plan.scratch_uses) {
    EXPECT_GE(use.offset, end);
    end = use.offset + size;
    served.insert(load<tagged_parameters>(&plan.arguments[use.parameters]).name);
  }
  EXPECT_LE(end, plan.scratch_size);
  EXPECT_THAT(served, SizeIs(3));
}

TEST(early_start, needs_generated_kernels_at_both_ends) {
  const operation_list list =
      chain_of(generated(1), generated(2), user_kernels({3}), generated(4), captured(5), generated(6));
  std::vector<bool> early;
  for (const graph_node& node : list.lowered().nodes) early.push_back(node.starts_early);
  EXPECT_THAT(early, ElementsAre(false, true, false, false, false, false));
}

TEST(early_start, is_not_for_a_kernel_with_two_predecessors) {
  operation_list list;
  const op_id one = list.add(generated(1, 0));
  const op_id other = list.add(generated(2, 1));
  list.add(user_kernels({3}));
  list.add(generated(4), {one, other});
  const graph_plan plan = list.lowered();
  ASSERT_THAT(plan.nodes.back().predecessors, SizeIs(2));
  EXPECT_FALSE(plan.nodes.back().starts_early);
}

TEST(early_start, an_edge_that_others_imply_does_not_prevent_it) {
  operation_list list = chain_of(generated(1), generated(2));
  list.add(generated(3), {op_id{1}, op_id{2}});
  list.add(user_kernels({4}), {op_id{3}});
  EXPECT_TRUE(list.lowered().nodes.at(2).starts_early);
}

TEST(unrolling, a_counted_loop_and_its_remainder_add_up_and_need_no_guard) {
  for (std::uint64_t count = 0; count < 200; ++count) {
    const operation_list list = chain_of(loop_of(chain_of(generated(1)), control_kind::counted, count));
    const graph_plan plan = list.lowered();
    const std::uint64_t passes = plan.controls.empty() ? 0 : plan.controls[0].passes;
    EXPECT_EQ(passes * guards_of(plan, 1, 1).size() + guards_of(plan, 1, 0).size(), count);
    EXPECT_THAT(guards_of(plan, 1, 0), Each(nullptr));
    EXPECT_THAT(guards_of(plan, 1, 1), Each(nullptr));
  }
}

TEST(unrolling, a_count_past_32_bits_gives_a_small_graph) {
  constexpr std::uint64_t count = (std::uint64_t{1} << 40) + 3;
  const operation_list list = chain_of(loop_of(chain_of(generated(1)), control_kind::counted, count));
  const graph_plan plan = list.lowered();
  EXPECT_LT(plan.nodes.size(), 1000U);
  EXPECT_GT(guards_of(plan, 1, 1).size(), 1U);
  EXPECT_EQ(plan.controls.at(0).passes * guards_of(plan, 1, 1).size() + guards_of(plan, 1, 0).size(), count);
}

TEST(unrolling, later_copies_of_a_tested_body_are_guarded_by_its_flag) {
  loop_flag flag;
  const operation_list list =
      chain_of(loop_of(chain_of(generated(1), setting(flag, 2)), control_kind::pre_test, 0, &flag));
  const graph_plan plan = list.lowered();
  for (const tag name : {1U, 2U}) {
    const std::vector<const void*> guards = guards_of(plan, name, 1);
    ASSERT_GT(guards.size(), 1U);
    EXPECT_EQ(guards[0], nullptr);
    EXPECT_THAT(std::span(guards).subspan(1), Each(flag.address));
  }
}

TEST(unrolling, a_guard_is_read_early_only_where_the_kernel_before_cannot_write_it) {
  loop_flag flag;
  operation large = generated(3, 1);
  std::get<generated_launch>(large.work).is_large = true;
  const operation_list list = chain_of(loop_of(chain_of(generated(1), generated(2), std::move(large), setting(flag, 4)),
                                               control_kind::pre_test, 0, &flag));
  const graph_plan plan = list.lowered();
  std::set<tag> early;
  for (const graph_node& node : plan.nodes) {
    if (node.kind != node_kind::generated && node.kind != node_kind::kernel) continue;
    const tagged_parameters task = batch_members(plan, node).at(0);
    if (task.header.guard_is_settled) early.insert(task.name);
    EXPECT_TRUE(task.header.guard != nullptr || !task.header.guard_is_settled);
    EXPECT_FALSE(task.name == 3 && node.starts_early) << "a large kernel does not wait";
  }
  EXPECT_THAT(early, ElementsAre(2));
}

TEST(unrolling, a_tested_body_that_guards_cannot_protect_is_not_repeated) {
  loop_flag flag;
  const auto guards_with = [&flag](operation middle, task_kind last) {
    operation_list body = chain_of(generated(1), std::move(middle), setting(flag, 3, last));
    const operation_list list = chain_of(loop_of(std::move(body), control_kind::pre_test, 0, &flag));
    return guards_of(list.lowered(), 1, 1);
  };
  EXPECT_THAT(guards_with(user_kernels({2}), task_kind::condition), ElementsAre(nullptr));
  EXPECT_THAT(guards_with(captured(2), task_kind::condition), ElementsAre(nullptr));
  EXPECT_THAT(guards_with(setting(flag, 2), task_kind::condition), ElementsAre(nullptr));
  EXPECT_THAT(guards_with(generated(2), task_kind::parallel_for), ElementsAre(nullptr));
}

TEST(structure_key, ignores_arguments_and_launch_shapes) {
  EXPECT_EQ(key_of(chain_of(generated(1, 0, 4), user_kernels({2}))),
            key_of(chain_of(generated(7, 0, 9), user_kernels({8}))));
}

TEST(structure_key, ignores_the_address_of_a_flag) {
  const auto key_with = [](loop_flag& flag) {
    return key_of(chain_of(loop_of(chain_of(generated(1), setting(flag, 2)), control_kind::pre_test, 0, &flag)));
  };
  loop_flag one;
  loop_flag other;
  EXPECT_EQ(key_with(one), key_with(other));
}

TEST(structure_key, differs_with_the_edges) {
  const auto key_with = [](const op_list& predecessors) {
    operation_list list;
    list.add(user_kernels({1}));
    list.add(user_kernels({2}));
    list.add(user_kernels({3}), predecessors);
    return key_of(list);
  };
  const std::set keys{key_with({}), key_with({op_id{1}}), key_with({op_id{2}}), key_with({op_id{1}, op_id{2}})};
  EXPECT_THAT(keys, SizeIs(4));
}

TEST(structure_key, differs_with_functions_children_and_scratch) {
  const std::set keys{key_of(chain_of(generated(1, 0))),
                      key_of(chain_of(generated(1, 1))),
                      key_of(chain_of(captured(1))),
                      key_of(chain_of(captured(2))),
                      key_of(chain_of(generated(1, 0, 1, 100))),
                      key_of(chain_of(generated(1, 0, 1, 100000)))};
  EXPECT_THAT(keys, SizeIs(6));
}

TEST(lowering, takes_only_what_a_graph_can_hold) {
  operation on_host;
  on_host.work = host_call{};
  EXPECT_FALSE(fits_in_graph(on_host));
  EXPECT_FALSE(fits_in_graph(captured(1, false)));
  EXPECT_TRUE(fits_in_graph(captured(1)));
  EXPECT_TRUE(fits_in_graph(generated(1)));
}

TEST(lowering, leaves_nothing_of_an_earlier_plan) {
  const operation_list list = chain_of(loop_of(chain_of(generated(1, 0, 4, 100)), control_kind::counted, 1000));
  graph_plan plan = list.lowered();
  lower_to_graph({}, plan);
  EXPECT_THAT(plan.nodes, IsEmpty());
  EXPECT_THAT(plan.controls, IsEmpty());
  EXPECT_THAT(plan.arguments, IsEmpty());
  EXPECT_THAT(plan.scratch_uses, IsEmpty());
  EXPECT_EQ(plan.scratch_size, 0U);
}

}  // namespace
}  // namespace sluice::detail

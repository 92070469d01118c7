// Invented GPU operations. Each launch carries a tag in its arguments, by which a test finds it in a graph.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <sluice/kernels/parameters.hpp>
#include <utility>
#include <vector>

#include "plan/graph_plan.hpp"

namespace sluice::detail {

using tag = std::uint64_t;

struct tagged_parameters {
  launch_header header;
  tag name;
};

inline constexpr std::size_t test_batch_capacity = 6;

/// Only their addresses matter.
inline const std::array<char, 7> functions{};

inline constexpr generated_kernel invented_kernel(std::size_t number) {
  generated_kernel kernel{};
  kernel.function = &functions[2 * number];
  kernel.batch_function = &functions[2 * number + 1];
  kernel.batch_capacity = test_batch_capacity;
  kernel.parameters_size = sizeof(tagged_parameters);
  return kernel;
}

inline constexpr std::array kernels{invented_kernel(0), invented_kernel(1), invented_kernel(2)};

template <class T>
T load(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

inline operation generated(tag name, std::size_t kernel = 0, launch_extent grid = {}, std::size_t scratch_size = 0) {
  operation made;
  auto& launch = made.work.emplace<generated_launch>();
  launch.kernel = &kernels.at(kernel);
  launch.shape = {grid, 32};
  launch.scratch_size = scratch_size;
  const tagged_parameters parameters{{nullptr, nullptr, 1, false, 0, static_cast<std::uint32_t>(grid.z)}, name};
  launch.parameters.append(std::as_bytes(std::span(&parameters, 1)));
  return made;
}

/// A generated kernel that writes a loop's flag.
inline operation setting(block& flag, tag name, task_kind kind = task_kind::condition) {
  operation made = generated(name, 2);
  made.label.kind = kind;
  made.uses.push_back({&flag, false, true});
  return made;
}

inline operation user_kernels(const std::vector<tag>& names) {
  auto work = std::make_shared<fixed_work>();
  for (const tag& name : names) {
    kernel_launch& launch = work->kernels.emplace_back();
    launch.function = {&functions.back()};
    launch.arguments.append(std::as_bytes(std::span(&name, 1)));
  }
  operation made;
  made.work = std::shared_ptr<const fixed_work>(std::move(work));
  return made;
}

inline operation captured(tag name, bool embeddable = true) {
  auto work = std::make_shared<fixed_work>();
  work->graph = std::make_unique<captured_graph>();
  work->graph->embeddable = embeddable;
  work->graph->structure = {name};
  operation made;
  made.work = std::shared_ptr<const fixed_work>(std::move(work));
  return made;
}

/// Operations numbered from 1.
class operation_list {
 public:
  op_id add(operation next, const op_list& predecessors = {}) {
    next.id = op_id{operations.size() + 1};
    next.predecessors = predecessors;
    return operations.emplace_back(std::move(next)).id;
  }

  op_id chain(operation next) {
    return add(std::move(next), operations.empty() ? op_list{} : op_list{operations.back().id});
  }

  /// The plan refers to this list.
  [[nodiscard]] graph_plan lowered() const {
    graph_plan plan;
    lower_to_graph(operations, plan);
    return plan;
  }

  std::vector<operation> operations;
};

inline operation loop_of(operation_list body, control_kind kind, std::uint64_t count, const block* flag = nullptr) {
  operation made;
  made.work = device_control{kind, count, flag, flag == nullptr ? 0U : 1U, std::move(body.operations)};
  return made;
}

struct loop_flag : block {
  loop_flag() { address = this; }
};

/// The tasks of a generated node: one, or those of its batch.
inline std::vector<tagged_parameters> batch_members(const graph_plan& plan, const graph_node& node) {
  const std::byte* const arguments = plan.arguments.data() + node.arguments;
  std::vector<tagged_parameters> members(node.shape.grid.z / load<launch_header>(arguments).depth);
  for (std::size_t i = 0; i < members.size(); ++i) {
    members[i] = load<tagged_parameters>(arguments + i * sizeof(tagged_parameters));
  }
  return members;
}

}  // namespace sluice::detail

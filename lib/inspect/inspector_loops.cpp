// The inspector's work on loops.
#include <algorithm>
#include <array>

#include "inspect/inspector.hpp"

namespace sluice::detail {
namespace {

/// Stops at the first task for which `visit` returns false, and then returns false.
template <class Visit>
bool all_tasks_of(const recording& loop, const Visit& visit) {
  return std::ranges::all_of(loop.items(), [&visit](const recording::item& item) {
    const auto* const recorded = std::get_if<task>(&item);
    return recorded != nullptr ? visit(*recorded) : all_tasks_of(*std::get<std::unique_ptr<recording>>(item), visit);
  });
}

/// `owner` is a recording that has all of the task's data.
void append(recording& into, const task& next, const recording& owner) {
  std::vector<std::shared_ptr<datum>> data;
  for (const task_access& each : next.accesses) data.push_back(owner.use_of(*each.data)->data);
  into.add(next, data);
}

std::uint64_t sum_of_zero(const datum_form& flag) {
  std::array<std::uint64_t, 2> zero{};
  const word_array array = words_of(flag.map, zero.data(), {1, 1, 1, 1}, {1, 1, 1, 1});
  return sum_words(array, {0, array.words});
}

}  // namespace

bool inspector::allows_graph(const recording& loop) {
  return !session_->settings().aborts && all_tasks_of(loop, [this](const task& each) {
    return std::ranges::none_of(visible_uses(each),
                                [&](const datum_use& use) { return use.writes && keeps_values(each, *use.data); });
  });
}

void inspector::record_inputs(const recording& loop) {
  all_tasks_of(loop, [this](const task& each) {
    planner_->reserve(each);
    record_inputs(each);
    return true;
  });
}

void inspector::plan(const recording& loop, device_id gpu) {
  const op_id first = planner_->next_id();
  const loop_header& header = loop.header();
  loop_step whole{{header.operation, header.site, loop_kind::once}, {}, 0, {}};
  recording probed(whole.header);
  copy_with_probes(loop, planner_->memory_of(gpu), probed, whole.body);
  probed.close(nullptr);
  planner_->plan(probed, gpu);
  submit({std::move(whole)}, first, op_id{index_of_id(planner_->next_id()) - 1});
}

void inspector::copy_with_probes(const recording& loop, memory_id memory, recording& into, std::vector<step>& steps) {
  auto copy = std::make_unique<recording>(loop.header());
  const auto add_to_copy = [&](const task& each) {
    append(*copy, each, loop);
    return op_id::none;
  };
  loop_step observed{loop.header(), {}, 0, {}};
  std::optional<task> flag_probe;
  if (datum* const flag = loop.flag()) {
    planner_->reserve(*flag, memory);
    const datum_form& form = known(*flag).watched->form;
    observed.flag.id = session_->results().new_id();
    observed.sum_of_zero = sum_of_zero(form);
    add_to_copy(flag_probe.emplace(probes_.probe(*flag, form, memory, observed.flag.id, false)));
  }
  for (const recording::item& item : loop.items()) {
    if (const auto* const recorded = std::get_if<task>(&item)) {
      observed.body.push_back({surround(*recorded, add_to_copy, true)});
    } else {
      copy_with_probes(*std::get<std::unique_ptr<recording>>(item), memory, *copy, observed.body);
    }
  }
  copy->close(flag_probe ? loop.use_of(*loop.flag())->data : nullptr);
  into.add(std::move(copy));
  if (flag_probe) append(into, *flag_probe, loop);
  steps.push_back({std::move(observed)});
}

inspector::host_loop::host_loop(inspector* told, const loop_header& header)
    : told_(header.kind == loop_kind::once ? nullptr : told) {
  if (told_ == nullptr) return;
  told_->host_passes_.push_back(0);
  told_->submit({host_loop_began{header}});
}

void inspector::host_loop::end_pass() const {
  if (told_ == nullptr) return;
  ++told_->host_passes_.back();
  told_->submit({host_pass_ended{}});
}

inspector::host_loop::~host_loop() {
  if (told_ == nullptr) return;
  told_->host_passes_.pop_back();
  told_->submit({host_loop_ended{}});
}

}  // namespace sluice::detail

// The planner's work on tasks and loops. Its work on memory and copies is in coherence.cpp.
#include "plan/planner.hpp"

#include <algorithm>
#include <unordered_map>

#include "plan/binding.hpp"

namespace sluice::detail {
namespace {

template <class HistoryOf>
void order(operation& next, op_id horizon, HistoryOf history_of) {
  for (const block_use& use : next.uses) {
    if (use.writes) {
      history_of(*use.target).write(next.id, next.predecessors);
    } else {
      history_of(*use.target).read(next.id, next.predecessors, horizon);
    }
  }
  next.predecessors.sort_and_deduplicate();
}

block* block_in(const datum& data, memory_id memory) { return data.instances[data.slot_in(memory)].storage.get(); }

block_use block_use_of(const task& user, const datum_use& use) {
  return {block_in(*use.data, user.memory), use.reads, use.writes || user.reads_alone, user.reads_alone};
}

void mark_written(datum& data, memory_id memory) { data.valid.reset().set(data.slot_in(memory)); }

}  // namespace

planner::planner(const machine& target, plan_sink& sink) : machine_(target), sink_(&sink) {
  for (std::size_t memory = 0; memory < target.memories(); ++memory) {
    const bool serves_cpu_tasks = memory == 0 && !target.gpus;
    pools_.emplace_back(sink, static_cast<memory_id>(memory), serves_cpu_tasks ? target.host_threads : 1);
  }
}

void planner::reserve(const task& next) {
  for (const task_access& access : next.accesses) reserve(*access.data, next.memory);
}

void planner::plan(const task& next) {
  const auto uses = merged_uses(next);
  operation launch;
  for (const datum_use& use : uses) {
    if (use.reads) make_valid(*use.data, use.data->slot_in(next.memory), urgency::background);
    launch.uses.push_back(block_use_of(next, use));
  }
  add_ordering(next, launch.uses);
  bind_work(next, launch);

  const auto* const live = std::get_if<live_body>(&next.body);
  emit(launch, live != nullptr ? urgency::awaited : urgency::background);

  // What a live body enqueued before it threw stays done, but it does not turn a stale copy into the valid one.
  const bool threw = live != nullptr && *live->thrown;
  for (const datum_use& use : uses) {
    if (use.writes && (!threw || use.data->valid[use.data->slot_in(next.memory)])) mark_written(*use.data, next.memory);
  }
}

void planner::plan(const recording& loop, device_id gpu) {
  const memory_id memory = machine_.memory_of(gpu);
  for (const recorded_use& use : loop.uses()) reserve(*use.data, memory);
  for (const recorded_use& use : loop.uses()) {
    if (use.needs_value) make_valid(*use.data, use.data->slot_in(memory), urgency::background);
  }
  operation launch;
  lower_loop(loop, gpu, launch);
  emit(launch, urgency::background);
  for (const recorded_use& use : loop.uses()) {
    if (use.writes) mark_written(*use.data, memory);
  }
}

// Inside the loop all data stays on the GPU, so its operations need an order but no copies.
void planner::lower_loop(const recording& loop, device_id gpu, operation& into) {
  const memory_id memory = machine_.memory_of(gpu);
  device_loop lowered{loop.header().kind, loop.header().count, nullptr, 0, {}};
  if (const datum* const flag = loop.flag()) {
    lowered.flag = block_in(*flag, memory);
    lowered.flag_size = flag->bytes;
  }
  for (const recorded_use& use : loop.uses()) {
    into.uses.push_back({block_in(*use.data, memory), use.needs_value && use.data->valid.any(), use.writes});
  }

  std::unordered_map<const block*, access_history> histories;
  lowered.body.reserve(loop.items().size());
  for (const recording::item& item : loop.items()) {
    operation& step = lowered.body.emplace_back();
    step.id = op_id{lowered.body.size()};
    if (const auto* const recorded = std::get_if<task>(&item)) {
      for (const datum_use& use : merged_uses(*recorded)) step.uses.push_back(block_use_of(*recorded, use));
      add_ordering(*recorded, step.uses);
      bind_work(*recorded, step);
    } else {
      lower_loop(*std::get<std::unique_ptr<recording>>(item), gpu, step);
    }
    for (const block_use& use : step.uses) {
      if (use.only_orders && !use.reads && !histories.contains(use.target)) into.uses.push_back(use);
    }
    order(step, op_id::none, [&](const block& target) -> access_history& { return histories[&target]; });
  }
  into.gpu = gpu;
  into.label.site = loop.header().site;
  into.label.symbol = loop.header().operation;
  into.work = std::move(lowered);
}

void planner::add_ordering(const task& next, small_vector<block_use, 6>& uses) {
  if (next.label.kind == task_kind::host_launch) uses.push_back(turn_at(host_launch_order_));
  if (const auto* const fixed = std::get_if<std::shared_ptr<const fixed_work>>(&next.body)) {
    if (const std::optional<std::size_t> stream = (*fixed)->capture_stream) {
      if (*stream >= capture_stream_order_.size()) capture_stream_order_.resize(*stream + 1);
      uses.push_back(turn_at(capture_stream_order_[*stream]));
    }
  }
}

std::shared_ptr<failure> planner::emit(operation& next, urgency when) {
  next.id = std::exchange(next_id_, successor(next_id_));
  order(next, sink_->horizon(), [](block& target) -> access_history& { return target.history; });
  if (when != urgency::background) return sink_->await(next);
  sink_->submit(next);
  return nullptr;
}

void planner::add_to(statistics& totals) const {
  for (const block_pool& pool : pools_) totals.allocations += pool.allocations();
  totals.copies += copied_.copies;
  totals.bytes_copied += copied_.bytes_copied;
  totals.bytes_to_device += copied_.bytes_to_device;
  totals.bytes_to_host += copied_.bytes_to_host;
}

}  // namespace sluice::detail

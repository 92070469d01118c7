// The planner's work on tasks and recordings. Its work on memory and copies is in coherence.cpp.
#include "plan/planner.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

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

// In place, because copying a struct whose bytes have just been stored stalls the processor.
void add_use(const task& user, const datum_use& use, operation& into) {
  into.uses.emplace_back(block_in(*use.data, user.memory), use.reads, use.writes || user.reads_alone, user.reads_alone);
}

void add_data_uses(const recording& whole, memory_id memory, operation& into) {
  for (const recorded_use& use : whole.uses()) {
    into.uses.push_back({block_in(*use.data, memory), use.needs_value && use.data->valid.any(), use.writes});
  }
}

void mark_written(datum& data, memory_id memory) { data.valid = 1ULL << data.slot_in(memory); }

}  // namespace

planner::planner(const machine& target, plan_sink& sink) : machine_(target), sink_(&sink) {
  for (std::size_t memory = 0; memory < target.memories(); ++memory) {
    const bool serves_cpu_tasks = memory == 0 && !target.gpus;
    pools_.emplace_back(sink, static_cast<memory_id>(memory), serves_cpu_tasks ? target.host_threads : 1);
  }
}

void planner::plan(const task& next) {
  const auto uses = merged_uses(next);
  operation launch;
  for (const datum_use& use : uses) {
    const std::size_t slot = use.data->slot_in(next.memory);
    if (use.reads && !use.data->valid[slot]) make_valid(*use.data, slot, urgency::background);
    add_use(next, use, launch);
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

void planner::plan(const recording& whole, device_id gpu) {
  const memory_id memory = machine_.memory_of(gpu);
  for (const recorded_use& use : whole.uses()) reserve(*use.data, memory);
  operation launch;
  lower(whole, gpu, launch);
  emit_whole(whole, memory, launch, urgency::background);
}

std::shared_ptr<replay> planner::prepare(const recording& whole, device_id gpu, std::shared_ptr<replay> known) {
  const auto address_of = [&](const recorded_use& use) -> const void* {
    return reserve(*use.data, machine_.memory_of(gpu)).storage->address;
  };
  if (known && std::ranges::equal(known->addresses, whole.uses(), {}, {}, address_of)) return known;
  auto made = std::make_shared<replay>();
  std::ranges::transform(whole.uses(), std::back_inserter(made->addresses), address_of);
  plan_observer* const observer = std::exchange(observer_, nullptr);  // Nothing runs yet.
  lower(whole, gpu, made->whole);
  observer_ = observer;
  return made;
}

void planner::plan(const recording& whole, const std::shared_ptr<replay>& prepared) {
  operation launch;
  launch.gpu = prepared->whole.gpu;
  launch.label = prepared->whole.label;
  launch.uses = prepared->whole.uses;
  launch.work = prepared;
  emit_whole(whole, machine_.memory_of(*launch.gpu), launch, urgency::background);
}

std::shared_ptr<failure> planner::hand_over(const recording& whole, device_id gpu) {
  operation ready;
  return emit_whole(whole, machine_.memory_of(gpu), ready, urgency::awaited);
}

void planner::await_host_launches() {
  operation last;
  last.uses.push_back(turn_at(host_launch_order_));
  emit(last, urgency::awaited);
}

std::shared_ptr<failure> planner::emit_whole(const recording& whole, memory_id memory, operation& launch,
                                             urgency when) {
  for (const recorded_use& use : whole.uses()) {
    if (use.needs_value) make_valid(*use.data, use.data->slot_in(memory), urgency::background);
  }
  add_data_uses(whole, memory, launch);
  std::shared_ptr<failure> outcome = emit(launch, when);
  for (const recorded_use& use : whole.uses()) {
    if (use.writes) mark_written(*use.data, memory);
  }
  return outcome;
}

// Inside the graph all data stays on the GPU, so its operations need an order but no copies. The uses of `into` are
// only the turns that it takes.
void planner::lower(const recording& whole, device_id gpu, operation& into) {
  auto& lowered = into.work.emplace<device_control>(
      device_control{whole.kind(), whole.header().count, nullptr, 0, {}, whole.stop_word()});
  if (const std::shared_ptr<datum>& flag = whole.flag()) {
    lowered.flag = block_in(*flag, machine_.memory_of(gpu));
    lowered.flag_size = flag->bytes;
  }
  lowered.body.reserve(whole.items().size());
  history_map histories;
  lower_items(whole, gpu, into, histories);
  into.gpu = gpu;
  into.label.site = whole.header().site;
  into.label.symbol = whole.header().operation;
}

void planner::lower_items(const recording& sequence, device_id gpu, operation& into, history_map& histories) {
  std::vector<operation>& body = std::get<device_control>(into.work).body;
  for (const recording::item& item : sequence.items()) {
    const recording* const inner = inner_of(item);
    // An inner sequence's tasks join the outer ones, and can then run beside them.
    if (inner != nullptr && inner->kind() == control_kind::once && !is_branch(sequence.kind())) {
      lower_items(*inner, gpu, into, histories);
      continue;
    }
    operation& step = body.emplace_back();
    step.id = op_id{body.size()};
    if (inner != nullptr) {
      lower(*inner, gpu, step);
      add_data_uses(*inner, machine_.memory_of(gpu), step);
    } else {
      const task& recorded = std::get<task>(item);
      for (const datum_use& use : merged_uses(recorded)) add_use(recorded, use, step);
      add_ordering(recorded, step.uses);
      bind_work(recorded, step);
      if (observer_ != nullptr) observer_->planned(step, true);
    }
    for (const block_use& use : step.uses) {
      if (use.only_orders && !use.reads && !histories.contains(use.target)) into.uses.push_back(use);
    }
    order(step, op_id::none, [&](const block& target) -> access_history& { return histories[&target]; });
  }
}

void planner::add_ordering(const task& next, small_vector<block_use, 6>& uses) {
  const task_kind kind = next.label.kind;
  if (kind == task_kind::host_launch || kind == task_kind::log) uses.push_back(turn_at(host_launch_order_));
  if (next.own_order) uses.push_back(turn_at(*next.own_order));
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
  if (observer_ != nullptr) observer_->planned(next, false);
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

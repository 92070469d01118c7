// The planner's work on memory and copies.
#include <sluice/error.hpp>
#include <string>
#include <utility>

#include "plan/planner.hpp"

namespace sluice::detail {
namespace {

transfer::endpoint endpoint_of(const datum& data, std::size_t slot) {
  const instance& copy = data.instances[slot];
  return {layout_of(copy.storage->address, data.type->element_size, data.extents, copy.strides), copy.storage->memory,
          copy.storage->pinned};
}

// Prefers the same memory, then a device that can copy directly, then the host.
std::size_t best_source(const datum& data, memory_id destination, bool peer_copies) {
  std::size_t best = 0;
  int best_rank = -1;
  for (std::size_t slot = 0; slot < data.instances.size(); ++slot) {
    if (!data.valid[slot]) continue;
    const memory_id memory = data.instances[slot].storage->memory;
    const int remote_rank = peer_copies ? 2 : 0;
    const int rank = memory == destination ? 3 : memory == memory_id::host ? 1 : remote_rank;
    if (rank > best_rank) {
      best = slot;
      best_rank = rank;
    }
  }
  return best;
}

}  // namespace

void planner::adopt(datum& data, const transfer::endpoint& home, const dimensions& strides) {
  data.instances.resize(machine_.memories() + 1);
  if (!data.has_content()) {
    data.instances[0] = {std::make_unique<block>(), packed_strides(data.extents)};
    data.valid.set(0);
  } else if (home.layout.address != nullptr) {
    // Tasks are promised a first stride of 1.
    const std::size_t slot = strides[0] == 1 ? data.slot_in(home.memory) : data.spare_slot();
    auto storage = std::make_unique<block>();
    storage->address = home.layout.address;
    storage->memory = home.memory;
    storage->pinned = home.pinned;
    data.instances[slot] = {std::move(storage), strides};
    data.home = slot;
    data.valid.set(slot);
  }
}

bool planner::try_reserve(datum& data, memory_id memory) {
  instance& copy = data.instances[data.slot_in(memory)];
  if (copy.storage) return true;
  block_pool& pool = pools_[index_of_id(memory)];
  copy.strides = packed_strides(data.extents);
  copy.storage = pool.reuse(data.bytes);
  if (!copy.storage) {
    release_idle(pool, pool.idle_allowance());
    copy.storage = pool.allocate(data.bytes);
  }
  if (!copy.storage) {
    release_idle(pool, 0);
    copy.storage = pool.allocate(data.bytes);
  }
  return copy.storage != nullptr;
}

void planner::fail_to_reserve(const datum& data, memory_id memory) const {
  throw out_of_memory("no room on " + describe(memory) + " for the " + describe_bytes(data.bytes) + " of " +
                      describe(data.label) + "; this context has " +
                      describe_bytes(pools_[index_of_id(memory)].bytes_in_use()) +
                      " in use there. Drop data that is no longer needed, or make it smaller.");
}

void planner::release_idle(block_pool& pool, std::size_t kept) {
  for (std::unique_ptr<block>& storage : pool.take_idle(kept)) {
    operation free;
    free.uses.push_back(turn_at(*storage));
    free.work.emplace<release>().storage = std::move(storage);
    emit(free, urgency::awaited);
  }
}

void planner::release_idle_memory() {
  for (block_pool& pool : pools_) release_idle(pool, 0);
}

void planner::recycle(datum& data) {
  for (instance& copy : data.instances) {
    if (!copy.storage) continue;
    if (data.has_content()) {
      block_pool& pool = pools_[index_of_id(copy.storage->memory)];
      pool.give_back(std::move(copy.storage));
    } else {
      empty_blocks_.push_back(std::move(copy.storage));
    }
  }
  data.valid.reset();
  while (!empty_blocks_.empty() && empty_blocks_.front()->history.latest() < sink_->horizon())
    empty_blocks_.pop_front();
}

void planner::make_valid(datum& data, std::size_t slot, urgency when) {
  // No copy is valid if the only writer was in a body that did not run.
  if (data.valid[slot] || data.valid.none()) return;
  const memory_id memory = data.instances[slot].storage->memory;
  std::size_t source = best_source(data, memory, machine_.peer_copies);
  const memory_id source_memory = data.instances[source].storage->memory;
  if (!machine_.peer_copies && source_memory != memory && source_memory != memory_id::host &&
      memory != memory_id::host) {
    reserve(data, memory_id::host);
    copy(data, std::exchange(source, data.slot_in(memory_id::host)), data.slot_in(memory_id::host), when);
  }
  copy(data, source, slot, when);
}

void planner::copy(datum& data, std::size_t from, std::size_t to, urgency when) {
  const transfer work{endpoint_of(data, from), endpoint_of(data, to), data.bytes, when == urgency::urgent};
  operation next;
  next.uses = {{data.instances[from].storage.get(), true, false}, {data.instances[to].storage.get(), false, true}};
  if (machine_.gpus && work.to.memory != memory_id::host) next.gpu = device_of(work.to.memory);
  next.work = work;
  if (observer_ != nullptr) observer_->copying(data, work.from.memory, work.to.memory);
  emit(next, when);
  data.valid.set(to);

  ++copied_.copies;
  copied_.bytes_copied += data.bytes;
  if (work.from.memory == memory_id::host && work.to.memory != memory_id::host) copied_.bytes_to_device += data.bytes;
  if (work.from.memory != memory_id::host && work.to.memory == memory_id::host) copied_.bytes_to_host += data.bytes;
}

std::shared_ptr<failure> planner::read(datum& data, void* destination) {
  const std::size_t slot = data.slot_in(memory_id::host);
  block* const storage = reserve(data, memory_id::host).storage.get();
  make_valid(data, slot, urgency::urgent);

  operation next;
  // A token's readers count too: they use whatever it stands for.
  next.uses.push_back({storage, true, data.type->kind == data_kind::token});
  if (data.has_content() && destination != nullptr) {
    next.work = transfer{
        endpoint_of(data, slot), {contiguous_bytes(destination, data.bytes), memory_id::host, false}, data.bytes, true};
  }
  return emit(next, urgency::urgent);
}

void planner::detach(datum& data, bool keeps_value) {
  if (!data.home) return;
  const std::size_t slot = *data.home;
  make_valid(data, slot, urgency::awaited);

  if (keeps_value) {
    const std::size_t spare = data.spare_slot();
    if (slot != spare) {
      data.instances[spare] = std::move(data.instances[slot]);
      data.valid.reset(slot).set(spare);
      data.home = spare;
    }
    const memory_id memory = data.instances[spare].storage->memory;
    reserve(data, memory);
    make_valid(data, data.slot_in(memory), urgency::awaited);
  }

  const std::size_t home = keeps_value ? data.spare_slot() : slot;
  operation last;
  last.uses.push_back(turn_at(*data.instances[home].storage));
  emit(last, urgency::awaited);
  data.instances[home] = {};
  data.valid.reset(home);
  data.home.reset();
}

void planner::spoil_value(datum& data, const std::shared_ptr<failure>& cause) {
  operation next;
  for (std::size_t slot = 0; slot < data.instances.size(); ++slot) {
    if (!data.instances[slot].storage) continue;
    next.uses.push_back({data.instances[slot].storage.get(), false, true});
    data.valid.set(slot);
  }
  next.work = spoil{cause};
  emit(next, urgency::background);
}

}  // namespace sluice::detail

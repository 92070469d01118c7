#include "plan/block_pool.hpp"

#include <algorithm>
#include <bit>
#include <sluice/detail/extent.hpp>
#include <utility>

namespace sluice::detail {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
constexpr std::size_t least_idle_allowance = 256 * mebibyte;
constexpr std::size_t most_bytes_in_rotation = 64 * mebibyte;
/// Exact sizes have no bound on their number, so emptied lists are dropped beyond this.
constexpr std::size_t most_sizes_remembered = 512;

}  // namespace

// Eight sizes for each power of two, so that similar sizes share blocks at little waste.
std::size_t block_pool::size_for(std::size_t bytes) const {
  return kind_.is_exact ? bytes : round_up(bytes, std::clamp(std::bit_floor(bytes) / 8, max_alignment, 2 * mebibyte));
}

std::shared_ptr<block> block_pool::reuse(std::size_t bytes, std::size_t least_idle) {
  const auto found = idle_by_size_.find(size_for(bytes));
  if (found == idle_by_size_.end() || found->second.size() < least_idle) return nullptr;
  return put_in_use(take(found->second, found->second.begin()));
}

std::shared_ptr<block> block_pool::reuse_larger(std::size_t bytes) {
  for (auto each = idle_by_size_.lower_bound(bytes); each != idle_by_size_.end(); ++each) {
    if (!each->second.empty()) return put_in_use(take(each->second, each->second.begin()));
  }
  return nullptr;
}

void block_pool::reuse(const block& wanted) {
  idle_list& idle = idle_by_size_.at(wanted.size);
  put_in_use(take(idle, std::ranges::find(idle, &wanted, [](const idle_block& each) { return each.storage.get(); })));
}

std::shared_ptr<block> block_pool::allocate(std::size_t bytes, effort made) {
  auto storage = new_block(size_for(bytes), made);
  return storage ? put_in_use(std::move(storage)) : nullptr;
}

void block_pool::give_back(std::shared_ptr<block> storage) {
  const std::size_t size = storage->size;
  in_use_ -= size;
  used_.back()->position = storage->position;
  used_[storage->position] = used_.back();
  used_.pop_back();
  storage->owner = nullptr;
  storage->holds = nullptr;
  if (!idle_by_size_.contains(size)) {
    for (std::size_t count = 1; count < std::min(kind_.rotation, most_bytes_in_rotation / size); ++count) {
      if (auto spare = new_block(size, effort::usual)) keep(std::move(spare));
    }
  }
  keep(std::move(storage));
}

std::shared_ptr<block> block_pool::take_idle(bool even_if_kept) {
  idle_list* oldest_list = nullptr;
  idle_list::iterator oldest;
  for (auto& [size, idle] : idle_by_size_) {
    const auto first =
        std::ranges::find_if(idle, [&](const idle_block& each) { return even_if_kept || !each.storage->kept; });
    if (first == idle.end() || (oldest_list != nullptr && oldest->since < first->since)) continue;
    oldest_list = &idle;
    oldest = first;
  }
  return oldest_list == nullptr ? nullptr : take(*oldest_list, oldest);
}

bool block_pool::has_too_much_idle() const { return idle_ > std::max(least_idle_allowance, most_in_use_); }

std::shared_ptr<block> block_pool::new_block(std::size_t size, effort made) {
  auto storage = std::make_shared<block>();
  storage->size = size;
  storage->memory = kind_.memory;
  storage->for_eviction = kind_.for_eviction;
  storage->is_managed = kind_.is_managed;
  if (!source_->allocate(*storage, made)) return nullptr;
  ++allocations_;
  return storage;
}

void block_pool::keep(std::shared_ptr<block> storage) {
  const std::size_t size = storage->size;
  idle_by_size_[size].push_back({std::move(storage), clock_++});
  idle_ += size;
}

std::shared_ptr<block> block_pool::take(idle_list& from, const idle_list::iterator& position) {
  std::shared_ptr<block> storage = std::move(position->storage);
  from.erase(position);
  idle_ -= storage->size;
  if (from.empty() && idle_by_size_.size() > most_sizes_remembered) idle_by_size_.erase(storage->size);
  return storage;
}

std::shared_ptr<block> block_pool::put_in_use(std::shared_ptr<block> storage) {
  in_use_ += storage->size;
  most_in_use_ = std::max(most_in_use_, in_use_);
  storage->position = used_.size();
  used_.push_back(storage.get());
  return storage;
}

}  // namespace sluice::detail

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

// Eight sizes for each power of two, so that similar sizes share blocks at little waste.
std::size_t size_class(std::size_t bytes) {
  return round_up(bytes, std::clamp(std::bit_floor(bytes) / 8, max_alignment, 2 * mebibyte));
}

}  // namespace

std::unique_ptr<block> block_pool::reuse(std::size_t bytes) {
  const auto found = idle_by_size_.find(size_class(bytes));
  if (found == idle_by_size_.end() || found->second.empty()) return nullptr;
  auto storage = std::move(found->second.front().storage);
  found->second.pop_front();
  idle_ -= storage->size;
  count_in_use(storage->size);
  return storage;
}

std::unique_ptr<block> block_pool::allocate(std::size_t bytes) {
  auto storage = new_block(size_class(bytes));
  if (storage) count_in_use(storage->size);
  return storage;
}

void block_pool::give_back(std::unique_ptr<block> storage) {
  const std::size_t size = storage->size;
  in_use_ -= size;
  if (!idle_by_size_.contains(size)) {
    for (std::size_t count = 1; count < std::min(rotation_, most_bytes_in_rotation / size); ++count) {
      if (auto spare = new_block(size)) keep(std::move(spare));
    }
  }
  keep(std::move(storage));
}

std::vector<std::unique_ptr<block>> block_pool::take_idle(std::size_t kept) {
  std::vector<std::unique_ptr<block>> taken;
  while (idle_ > kept) {
    const auto oldest = std::ranges::min_element(idle_by_size_, {}, [this](const auto& entry) {
      return entry.second.empty() ? clock_ : entry.second.front().since;
    });
    idle_ -= oldest->first;
    taken.push_back(std::move(oldest->second.front().storage));
    oldest->second.pop_front();
  }
  return taken;
}

std::size_t block_pool::idle_allowance() const { return std::max(least_idle_allowance, most_in_use_); }

std::unique_ptr<block> block_pool::new_block(std::size_t size) {
  auto storage = std::make_unique<block>();
  storage->address = source_->allocate(memory_, size);
  if (storage->address == nullptr) return nullptr;
  storage->size = size;
  storage->memory = memory_;
  ++allocations_;
  return storage;
}

void block_pool::keep(std::unique_ptr<block> storage) {
  const std::size_t size = storage->size;
  idle_by_size_[size].push_back({std::move(storage), clock_++});
  idle_ += size;
}

void block_pool::count_in_use(std::size_t size) {
  in_use_ += size;
  most_in_use_ = std::max(most_in_use_, in_use_);
}

}  // namespace sluice::detail

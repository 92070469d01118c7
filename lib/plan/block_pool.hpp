#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "plan/operation.hpp"

namespace sluice::detail {

/// The blocks of one memory. Idle ones may still be in use by operations: their history orders that.
class block_pool {
 public:
  struct kind {
    memory_id memory;
    /// So many blocks of a size take turns, so that temporaries of independent tasks do not chain them together.
    std::size_t rotation = 1;
    bool for_eviction = false;
    bool is_managed = false;
    bool is_exact = false;  ///< Sizes are not rounded up, because they count against a limit.
  };

  block_pool(plan_sink& source, const kind& of) : source_(&source), kind_(of) {}

  [[nodiscard]] std::size_t size_for(std::size_t bytes) const;
  /// Null unless `least_idle` blocks of that size are idle.
  std::shared_ptr<block> reuse(std::size_t bytes, std::size_t least_idle = 1);
  /// The smallest idle block that is large enough, or null.
  std::shared_ptr<block> reuse_larger(std::size_t bytes);
  /// It must be idle.
  void reuse(const block& wanted);
  /// Null if the memory is full.
  std::shared_ptr<block> allocate(std::size_t bytes, effort made = effort::usual);
  void give_back(std::shared_ptr<block> storage);

  /// Takes out the block that has been idle longest, or null. Only the end of a context frees those that are kept.
  std::shared_ptr<block> take_idle(bool even_if_kept = false);
  /// Whether more is idle than it takes to repeat the program's busiest moment without allocating.
  [[nodiscard]] bool has_too_much_idle() const;

  [[nodiscard]] memory_id memory() const { return kind_.memory; }
  [[nodiscard]] std::span<block* const> blocks_in_use() const { return used_; }
  [[nodiscard]] std::size_t bytes_in_use() const { return in_use_; }
  [[nodiscard]] std::size_t bytes_held() const { return in_use_ + idle_; }
  [[nodiscard]] std::uint64_t allocations() const { return allocations_; }

 private:
  struct idle_block {
    std::shared_ptr<block> storage;
    std::uint64_t since;
  };
  using idle_list = std::deque<idle_block>;

  std::shared_ptr<block> new_block(std::size_t size, effort made);
  void keep(std::shared_ptr<block> storage);
  std::shared_ptr<block> take(idle_list& from, const idle_list::iterator& position);
  std::shared_ptr<block> put_in_use(std::shared_ptr<block> storage);

  plan_sink* source_;
  kind kind_;
  std::map<std::size_t, idle_list> idle_by_size_;
  std::vector<block*> used_;
  std::size_t idle_ = 0;
  std::size_t in_use_ = 0;
  std::size_t most_in_use_ = 0;
  std::uint64_t clock_ = 0;
  std::uint64_t allocations_ = 0;
};

}  // namespace sluice::detail

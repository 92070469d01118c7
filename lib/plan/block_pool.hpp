#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "plan/machine.hpp"
#include "plan/operation.hpp"

namespace sluice::detail {

/// Keeps the blocks of dropped data in one memory for reuse. They may still be in use: their history orders that.
class block_pool {
 public:
  /// `rotation` blocks of a size take turns, so that temporaries of independent tasks do not chain them together.
  block_pool(plan_sink& source, memory_id memory, std::size_t rotation)
      : source_(&source), memory_(memory), rotation_(rotation) {}

  /// Null if none of that size is idle.
  std::unique_ptr<block> reuse(std::size_t bytes);
  /// Null if the memory is full.
  std::unique_ptr<block> allocate(std::size_t bytes);
  void give_back(std::unique_ptr<block> storage);

  /// Takes out the blocks that have been idle longest, until at most `kept` bytes are idle.
  std::vector<std::unique_ptr<block>> take_idle(std::size_t kept);
  /// How much may stay idle: enough to repeat the program's busiest moment without allocating.
  [[nodiscard]] std::size_t idle_allowance() const;

  [[nodiscard]] std::size_t bytes_in_use() const { return in_use_; }
  [[nodiscard]] std::uint64_t allocations() const { return allocations_; }

 private:
  struct idle_block {
    std::unique_ptr<block> storage;
    std::uint64_t since;
  };

  std::unique_ptr<block> new_block(std::size_t size);
  void keep(std::unique_ptr<block> storage);
  void count_in_use(std::size_t size);

  plan_sink* source_;
  memory_id memory_;
  std::size_t rotation_;
  std::map<std::size_t, std::deque<idle_block>> idle_by_size_;
  std::size_t idle_ = 0;
  std::size_t in_use_ = 0;
  std::size_t most_in_use_ = 0;
  std::uint64_t clock_ = 0;
  std::uint64_t allocations_ = 0;
};

}  // namespace sluice::detail

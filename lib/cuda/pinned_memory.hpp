// Host memory that copy engines can reach. The system cannot page it out, so a process takes at most half of what there
// is.
#pragma once

#include <cstddef>
#include <memory_resource>
#include <optional>

namespace sluice::detail::cuda {

bool pin(void* address, std::size_t bytes) noexcept;
void unpin(void* address, std::size_t bytes) noexcept;

/// It takes one caller at a time.
class pinned_heap {
 public:
  /// Null if there is no room.
  void* allocate(std::size_t bytes) noexcept;
  void deallocate(void* address, std::size_t bytes) noexcept;

 private:
  class source final : public std::pmr::memory_resource {
    void* do_allocate(std::size_t bytes, std::size_t alignment) override;
    void do_deallocate(void* address, std::size_t bytes, std::size_t alignment) override;
    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
  };

  /// Pinning has a large cost for each call, so small blocks are cut from larger ones.
  static constexpr std::pmr::pool_options small_blocks{64, std::size_t{1} << 20};

  source source_;
  std::optional<std::pmr::unsynchronized_pool_resource> pool_;  ///< Even an empty one takes memory from its source.
  std::size_t blocks_ = 0;
};

}  // namespace sluice::detail::cuda

#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>

#include "cuda/api.hpp"

namespace sluice::detail::cuda {

/// Pinned buffers through which pageable memory goes to and from a GPU. For a single round trip, pinning the user's
/// memory costs as much or more at every size.
class staging_pool {
 public:
  static constexpr std::size_t largest = std::size_t{1} << 20;
  static constexpr std::size_t most_bytes = 32 * largest;

  struct buffer {
    std::shared_ptr<std::byte> memory;
    owned_event last_use;  ///< Whoever hands the buffer to the GPU records this afterwards.
    std::size_t size_class;

    [[nodiscard]] std::byte* data() const { return memory.get(); }
  };

  struct returner {
    staging_pool* to = nullptr;
    void operator()(buffer* used) const noexcept;
  };

  using lease = std::unique_ptr<buffer, returner>;

  /// A buffer that the GPU has finished with. Waits for one if the pool is at its bound.
  lease borrow(std::size_t bytes);

 private:
  struct size_class {
    std::size_t size;
    std::size_t added_at_once;  ///< Pinning takes milliseconds, and should not recur in a steady program.
    std::size_t most;
    std::deque<std::unique_ptr<buffer>> returned;  ///< Oldest first.
  };

  void grow(std::size_t index);

  std::mutex mutex_;
  std::array<size_class, 2> classes_{{{std::size_t{128} << 10, 16, 128, {}}, {largest, 8, most_bytes / largest, {}}}};
};

}  // namespace sluice::detail::cuda

// The sending side of a message_ring.
#pragma once

#include "support/message_ring.hpp"

namespace sluice::detail::cuda {

/// One thread makes it, and must then put exactly that many bytes, with each part rounded up to 4.
class message {
 public:
  // The host's reader makes no CUDA call, so it cannot be waiting for this kernel.
  __device__ message(ring_address to, std::size_t bytes) : ring_(to.ring) {
    const std::uint64_t words = 1 + (bytes + 3) / 4;
    position_ = atomicAdd(&to.cursor->appended, words);
    volatile std::uint64_t& known = to.cursor->consumed;
    for (std::uint64_t consumed = known; position_ + words > consumed + message_ring::capacity; known = consumed) {
      consumed = *static_cast<volatile std::uint64_t*>(&ring_->consumed);
      __threadfence_system();
    }
    put_word(static_cast<std::uint32_t>(bytes));
  }

  /// Now and then, because reading the host's memory is slow.
  __device__ void pass_on_stop(ring_cursor& cursor, std::size_t bytes) const {
    constexpr std::uint64_t words_between_looks = 64;
    if (position_ % words_between_looks <= (bytes + 3) / 4)
      cursor.stop = *static_cast<volatile std::uint32_t*>(&ring_->stop);
  }

  template <class T>
  __device__ void put(const T& value) {
    static_assert(sizeof(T) % 4 == 0);
    std::uint32_t parts[sizeof(T) / 4];
    memcpy(parts, &value, sizeof(T));
    for (const std::uint32_t part : parts) put_word(part);
  }

  __device__ void put(const std::byte* from, std::size_t size) {
    for (std::size_t done = 0; done < size; done += 4) {
      std::uint32_t part = 0;
      for (unsigned i = 0; i < 4; ++i)
        part |= done + i < size ? static_cast<std::uint32_t>(from[done + i]) << (8 * i) : 0;
      put_word(part);
    }
  }

 private:
  __device__ void put_word(std::uint32_t part) {
    volatile std::uint64_t& word = ring_->words[position_ % message_ring::capacity];
    word = std::uint64_t{message_ring::lap_of(position_)} << 32 | part;
    ++position_;
  }

  message_ring* ring_;
  std::uint64_t position_;
};

}  // namespace sluice::detail::cuda

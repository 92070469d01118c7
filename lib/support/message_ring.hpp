// How kernels talk to the host while a graph runs: through a ring in mapped host memory.
//
// Each word has 4 bytes of a message and the number of its lap. So the host can tell which words have arrived, and a
// kernel needs no fence. A message's first word is its length in bytes.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <sluice/compiler.hpp>
#include <vector>

namespace sluice::detail {

struct message_ring {
  static constexpr std::size_t capacity = std::size_t{1} << 17;

  std::uint64_t words[capacity];
  alignas(64) std::uint64_t consumed;  ///< A kernel that finds the ring full waits for this to grow.
  std::uint32_t stop;                  ///< The host asks the loops that send to end.

  SLUICE_HOST_DEVICE static constexpr std::uint32_t lap_of(std::uint64_t position) {
    return static_cast<std::uint32_t>(position / capacity + 1);
  }

  /// Takes the oldest message, if all of it has arrived. One thread at a time.
  bool take(std::vector<std::byte>& message) {
    std::uint32_t bytes = 0;
    if (!read(consumed, bytes)) return false;
    const std::size_t count = (bytes + 3) / 4;
    message.resize(4 * count);
    for (std::size_t i = 0; i < count; ++i) {
      std::uint32_t part = 0;
      if (!read(consumed + 1 + i, part)) return false;
      std::memcpy(&message[4 * i], &part, 4);
    }
    message.resize(bytes);
    std::atomic_ref(consumed).store(consumed + 1 + count, std::memory_order_release);
    return true;
  }

  /// Nothing will be taken any more, so no kernel may wait for room.
  void abandon() { std::atomic_ref(consumed).store(std::uint64_t{1} << 62); }

 private:
  bool read(std::uint64_t position, std::uint32_t& part) {
    const std::uint64_t word = std::atomic_ref(words[position % capacity]).load(std::memory_order_acquire);
    part = static_cast<std::uint32_t>(word);
    return word >> 32 == lap_of(position);
  }
};

/// In device memory, where atomics are quick.
struct ring_cursor {
  unsigned long long appended;
  std::uint64_t consumed;  ///< As last seen.
  std::uint32_t stop;      ///< The same.
};

/// What a kernel needs in order to send.
struct ring_address {
  message_ring* ring = nullptr;
  ring_cursor* cursor = nullptr;
};

template <class T>
T message_part(const std::vector<std::byte>& message, std::size_t offset) {
  T part;
  std::memcpy(&part, message.data() + offset, sizeof part);
  return part;
}

}  // namespace sluice::detail

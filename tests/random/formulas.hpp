// The arithmetic of the random programs. It is exact, and any change of order or position changes the result.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define RANDOM_HOST_DEVICE __host__ __device__
#else
#define RANDOM_HOST_DEVICE
#endif

namespace random_programs {

using word = std::uint64_t;

RANDOM_HOST_DEVICE constexpr word mixed(word salt, word position, word previous, word input) {
  const word sum = salt + position * 0x9E3779B97F4A7C15 + previous * 0xD1342543DE82EF95 + input * 0x94D049BB133111EB;
  return (sum ^ (sum >> 29)) * 0xBF58476D1CE4E5B9;
}

RANDOM_HOST_DEVICE constexpr word combined(word source, word factor) { return source + factor * 0x2545F4914F6CDD1D; }

/// A source is read backwards, so that a task which overlaps its writer meets unwritten elements first.
/// A task that also writes its source may read only the element that it writes.
RANDOM_HOST_DEVICE constexpr std::size_t source_position(std::size_t position, std::size_t size, bool is_target) {
  if (is_target) return position;
  return size - 1 - (position < size ? position : position % size);
}

/// Some elements of a source. Those that it shares with another handle, the task's target, count as 0 and are not read.
struct window {
  std::size_t rows = 1;
  std::size_t columns = 1;
  std::size_t begin[3] = {};
  std::size_t end[3] = {};

  [[nodiscard]] RANDOM_HOST_DEVICE bool is_empty() const { return end[0] == 0; }
  [[nodiscard]] RANDOM_HOST_DEVICE bool contains(std::size_t position) const {
    if (is_empty()) return false;
    const std::size_t at[3] = {position % rows, position / rows % columns, position / rows / columns};
    for (std::size_t d = 0; d < 3; ++d) {
      if (at[d] < begin[d] || at[d] >= end[d]) return false;
    }
    return true;
  }
};

constexpr word repeated_byte(word salt) { return (salt & 0xFF) * 0x0101010101010101; }

RANDOM_HOST_DEVICE inline word chosen_below(word limit, word factor) {
  return (mixed(limit, 0, 0, factor) >> 20) % limit;
}

}  // namespace random_programs

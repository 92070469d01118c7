// An array as a sequence of 64-bit words that leaves out strides and padding. For the host and the GPU alike.
//
// If all of an element's numbers are of one kind, they are packed into the words; otherwise each has its own.
#pragma once

#include <cstring>
#include <sluice/detail/data_description.hpp>

#include "digest/numbers.hpp"

namespace sluice::detail {

struct number_run {
  std::uint32_t offset;
  std::uint32_t count;
  number_kind kind;
};

/// Where an element's numbers are. It travels as a kernel argument, hence the limit.
struct element_map {
  static constexpr std::uint32_t most_runs = 32;

  std::uint32_t size = 0;
  std::uint32_t numbers = 0;
  std::uint32_t numbers_per_word = 1;
  std::uint32_t run_count = 0;
  number_run runs[most_runs] = {};
};

struct word_array {
  std::byte* address = nullptr;
  std::size_t numbers = 0;
  std::size_t words = 0;
  std::size_t whole_words = 0;  ///< The first so many lie in memory just as they are, aligned.
  bool packed = true;
  std::size_t extents[max_rank] = {};
  std::size_t strides[max_rank] = {};
  element_map element;
};

struct number_place {
  std::byte* address;
  number_kind kind;
};

SLUICE_HOST_DEVICE inline number_place place_of(const word_array& array, std::size_t number) {
  const element_map& map = array.element;
  std::size_t element = map.numbers == 1 ? number : number / map.numbers;
  auto within = static_cast<std::uint32_t>(number - element * map.numbers);
  if (!array.packed) {
    std::size_t rest = element;
    element = 0;
    for (std::size_t d = 0; rest > 0; ++d) {
      element += rest % array.extents[d] * array.strides[d];
      rest /= array.extents[d];
    }
  }
  const number_run* run = map.runs;
  for (; within >= run->count; ++run) within -= run->count;
  return {array.address + element * map.size + run->offset + std::size_t{within} * size_of(run->kind), run->kind};
}

// Byte by byte, because the members of a packed struct are not aligned.
SLUICE_HOST_DEVICE inline std::uint64_t load(number_place place) {
  std::uint64_t bits = 0;
  for (unsigned i = 0; i < size_of(place.kind); ++i) bits |= static_cast<std::uint64_t>(place.address[i]) << (8 * i);
  return bits;
}

SLUICE_HOST_DEVICE inline void store(number_place place, std::uint64_t bits) {
  for (unsigned i = 0; i < size_of(place.kind); ++i) place.address[i] = static_cast<std::byte>(bits >> (8 * i));
}

using aliasing_word [[gnu::may_alias]] = std::uint64_t;

SLUICE_HOST_DEVICE inline aliasing_word* whole_words_of(const word_array& array) {
  return reinterpret_cast<aliasing_word*>(array.address);
}

struct word {
  std::uint64_t bits;
  number_kind kind;
  unsigned numbers;

  [[nodiscard]] SLUICE_HOST_DEVICE constexpr std::uint64_t number(unsigned lane) const {
    return (bits >> (8 * size_of(kind) * lane)) & mask_of(kind);
  }
};

/// Calls `visit(place, shift)` for each number of a word.
template <class Visit>
SLUICE_HOST_DEVICE void for_each_number(const word_array& array, std::size_t index, Visit visit) {
  const std::size_t first = index * array.element.numbers_per_word;
  for (unsigned lane = 0; lane < array.element.numbers_per_word && first + lane < array.numbers; ++lane) {
    const number_place place = place_of(array, first + lane);
    visit(place, 8 * size_of(place.kind) * lane);
  }
}

SLUICE_HOST_DEVICE inline word word_at(const word_array& array, std::size_t index) {
  if (index < array.whole_words) {
    return {whole_words_of(array)[index], array.element.runs[0].kind, array.element.numbers_per_word};
  }
  word gathered{};
  for_each_number(array, index, [&gathered](number_place place, unsigned shift) {
    gathered = {gathered.bits | load(place) << shift, place.kind, gathered.numbers + 1};
  });
  return gathered;
}

SLUICE_HOST_DEVICE inline void set_word(const word_array& array, std::size_t index, std::uint64_t bits) {
  if (index < array.whole_words) {
    whole_words_of(array)[index] = bits;
  } else {
    for_each_number(array, index, [bits](number_place place, unsigned shift) { store(place, bits >> shift); });
  }
}

}  // namespace sluice::detail

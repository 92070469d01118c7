// What a probe learns of an array. The host and the GPU run this same code, and sums of integers have no order.
// The hash is part of the dump format: see docs/dump-format.md before changing it.
#pragma once

#include "digest/words.hpp"

namespace sluice::detail {

struct tally {
  std::uint64_t count = 0;
  std::uint64_t first = ~0ULL;  ///< Among the array's numbers.

  SLUICE_HOST_DEVICE void add(const tally& other) {
    count += other.count;
    first = other.first < first ? other.first : first;
  }
};

struct digest {
  static constexpr unsigned chance_bits = 20;

  std::uint64_t sum = 0;
  // Only checks count the rest.
  tally not_finite;
  tally not_a_number;
  tally still_filled;        ///< Numbers that equal the filler.
  std::uint64_t chance = 0;  ///< How many of those luck would explain, in units of 2^-chance_bits.

  SLUICE_HOST_DEVICE void add(const digest& other) {
    sum += other.sum;
    not_finite.add(other.not_finite);
    not_a_number.add(other.not_a_number);
    still_filled.add(other.still_filled);
    chance += other.chance;
  }
};

/// The words `first`, `first + step` and so on, below `last`.
struct word_range {
  std::size_t first;
  std::size_t last;
  std::size_t step = 1;
};

inline constexpr std::uint64_t filler_fixed_bits = 0x8080'8080'8080'8080;
inline constexpr std::uint64_t filler_free_bits = 0x1F1F'1F1F'1F1F'1F1F;
inline constexpr unsigned filler_free_bits_per_byte = 5;

/// What the output of write() holds before its task runs, so that unwritten elements are the same in every run.
/// Its floating-point numbers are finite and tiny, and it varies with position so that no real data resembles it.
SLUICE_HOST_DEVICE constexpr std::uint64_t filler_at(std::size_t word_index) {
  return filler_fixed_bits | (scramble(~std::uint64_t{word_index}) & filler_free_bits);
}

SLUICE_HOST_DEVICE inline void fill_words(const word_array& array, word_range range) {
  for (std::size_t i = range.first; i < range.last; i += range.step) set_word(array, i, filler_at(i));
}

SLUICE_HOST_DEVICE constexpr std::uint64_t term_of(word value, std::size_t index) {
  constexpr std::uint64_t position_factor = 0xA3B1'9535'4A39'B70D;
  std::uint64_t bits = value.bits;
  if (is_floating(value.kind)) {
    bits = 0;
    for (unsigned lane = 0; lane < value.numbers; ++lane) {
      bits |= canonical(value.number(lane), value.kind) << (8 * size_of(value.kind) * lane);
    }
  }
  return scramble(bits ^ ((index + 1) * position_factor));
}

/// Advances `range` past the whole words. The kind is a constant, and a group's loads are in flight together.
template <number_kind Kind>
SLUICE_HOST_DEVICE std::uint64_t sum_whole_words(const word_array& array, word_range& range) {
  constexpr unsigned group = 8;
  constexpr unsigned numbers = 8 / size_of(Kind);
  const aliasing_word* const words = whole_words_of(array);
  const std::size_t last = range.last < array.whole_words ? range.last : array.whole_words;
  const std::size_t step = range.step;
  std::size_t i = range.first;
  std::uint64_t sum = 0;
  for (; i + (group - 1) * step < last; i += group * step) {
    std::uint64_t loaded[group];
    for (unsigned k = 0; k < group; ++k) loaded[k] = words[i + k * step];
    for (unsigned k = 0; k < group; ++k) sum += term_of({loaded[k], Kind, numbers}, i + k * step);
  }
  for (; i < last; i += step) sum += term_of({words[i], Kind, numbers}, i);
  range.first = i;
  return sum;
}

SLUICE_HOST_DEVICE inline std::uint64_t sum_words(const word_array& array, word_range range) {
  std::uint64_t sum = 0;
  switch (array.element.runs[0].kind) {
    case number_kind::f16: sum = sum_whole_words<number_kind::f16>(array, range); break;
    case number_kind::bf16: sum = sum_whole_words<number_kind::bf16>(array, range); break;
    case number_kind::f32: sum = sum_whole_words<number_kind::f32>(array, range); break;
    case number_kind::f64: sum = sum_whole_words<number_kind::f64>(array, range); break;
    default: sum = sum_whole_words<number_kind::u64>(array, range);
  }
  for (std::size_t i = range.first; i < range.last; i += range.step) sum += term_of(word_at(array, i), i);
  return sum;
}

SLUICE_HOST_DEVICE inline void check_word(const word_array& array, std::size_t index, digest& into) {
  const word found = word_at(array, index);
  const word filler{filler_at(index), found.kind, found.numbers};
  const unsigned free_bits = filler_free_bits_per_byte * size_of(found.kind);
  for (unsigned lane = 0; lane < found.numbers; ++lane) {
    const tally here{1, index * array.element.numbers_per_word + lane};
    const std::uint64_t bits = found.number(lane);
    if (!is_finite(bits, found.kind)) {
      into.not_finite.add(here);
      if (magnitude_of(bits, found.kind) > infinity_of(found.kind)) into.not_a_number.add(here);
    }
    if (((bits ^ filler.number(lane)) & ~filler_free_bits) != 0) continue;
    if (bits == filler.number(lane)) into.still_filled.add(here);
    // No bool looks like the filler.
    if (found.kind != number_kind::boolean) into.chance += (1ULL << digest::chance_bits) >> free_bits;
  }
}

SLUICE_HOST_DEVICE inline digest digest_of(const word_array& array, word_range range, bool checks) {
  digest result;
  result.sum = sum_words(array, range);
  for (std::size_t i = range.first; checks && i < range.last; i += range.step) check_word(array, i, result);
  return result;
}

}  // namespace sluice::detail

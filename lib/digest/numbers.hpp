// The kinds of number, as bits. For the host and the GPU alike.
#pragma once

#include <cstddef>
#include <cstdint>
#include <sluice/compiler.hpp>
#include <sluice/fields.hpp>

namespace sluice::detail {

SLUICE_HOST_DEVICE constexpr unsigned size_of(number_kind kind) {
  switch (kind) {
    case number_kind::boolean:
    case number_kind::i8:
    case number_kind::u8: return 1;
    case number_kind::i16:
    case number_kind::u16:
    case number_kind::f16:
    case number_kind::bf16: return 2;
    case number_kind::i32:
    case number_kind::u32:
    case number_kind::f32: return 4;
    default: return 8;
  }
}

SLUICE_HOST_DEVICE constexpr bool is_floating(number_kind kind) { return kind >= number_kind::f16; }

/// All the bits that a number of this kind has.
SLUICE_HOST_DEVICE constexpr std::uint64_t mask_of(number_kind kind) { return ~0ULL >> (64 - 8 * size_of(kind)); }

/// Of a floating-point kind: the bits of infinity. A larger magnitude is a NaN.
SLUICE_HOST_DEVICE constexpr std::uint64_t infinity_of(number_kind kind) {
  switch (kind) {
    case number_kind::f16: return 0x7C00;
    case number_kind::bf16: return 0x7F80;
    case number_kind::f32: return 0x7F80'0000;
    default: return 0x7FF0'0000'0000'0000;
  }
}

SLUICE_HOST_DEVICE constexpr std::uint64_t magnitude_of(std::uint64_t bits, number_kind kind) {
  return bits & (mask_of(kind) >> 1);
}

SLUICE_HOST_DEVICE constexpr bool is_finite(std::uint64_t bits, number_kind kind) {
  return !is_floating(kind) || magnitude_of(bits, kind) < infinity_of(kind);
}

/// CPUs and GPUs give NaN different signs and payloads, so all count as one.
SLUICE_HOST_DEVICE constexpr std::uint64_t canonical(std::uint64_t bits, number_kind kind) {
  return is_floating(kind) && magnitude_of(bits, kind) > infinity_of(kind) ? mask_of(kind) : bits;
}

/// The finalizer of MurmurHash3 (Austin Appleby, public domain). No two inputs give the same output.
SLUICE_HOST_DEVICE constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 33)) * 0xFF51'AFD7'ED55'8CCD;
  bits = (bits ^ (bits >> 33)) * 0xC4CE'B9FE'1A85'EC53;
  return bits ^ (bits >> 33);
}

/// Folds one more value into a hash, in an order that matters.
constexpr std::uint64_t chained(std::uint64_t hash, std::uint64_t value) {
  return scramble(scramble(hash + 1) ^ value);
}

}  // namespace sluice::detail

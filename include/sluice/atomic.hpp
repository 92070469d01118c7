// Relaxed atomic operations for parallel_for bodies, on the GPU and the CPU alike. Each returns the old value.
#pragma once

#include <cstring>
#include <sluice/compiler.hpp>
#include <type_traits>

namespace sluice {

template <class T>
concept atomic_value = std::is_arithmetic_v<T> && !std::is_const_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

namespace detail {

template <class T>
using atomic_word = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;

template <class To, class From>
SLUICE_HOST_DEVICE To same_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

template <class T, class Update>
SLUICE_HOST_DEVICE T atomic_update(T* address, Update update) {
#ifdef __CUDA_ARCH__
  using word = atomic_word<T>;
  auto* target = reinterpret_cast<word*>(address);
  word seen = *static_cast<volatile word*>(target);
  for (;;) {
    const word expected = seen;
    const word wanted = same_bits<word>(update(same_bits<T>(expected)));
    if (wanted == expected) break;
    seen = atomicCAS(target, expected, wanted);
    if (seen == expected) break;
  }
  return same_bits<T>(seen);
#else
  T seen;
  __atomic_load(address, &seen, __ATOMIC_RELAXED);
  for (;;) {
    T wanted = update(seen);
    if (__atomic_compare_exchange(address, &seen, &wanted, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) return seen;
  }
#endif
}

}  // namespace detail

template <atomic_value T>
SLUICE_HOST_DEVICE T atomic_add(T* address, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  using operand = std::conditional_t<std::is_integral_v<T>, detail::atomic_word<T>, T>;
  return static_cast<T>(atomicAdd(reinterpret_cast<operand*>(address), static_cast<operand>(value)));
#else
  if constexpr (std::is_integral_v<T>) {
    return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
  } else {
    return detail::atomic_update(address, [value](T old) { return old + value; });
  }
#endif
}

template <atomic_value T>
SLUICE_HOST_DEVICE T atomic_min(T* address, std::type_identity_t<T> value) {
  return detail::atomic_update(address, [value](T old) { return value < old ? value : old; });
}

template <atomic_value T>
SLUICE_HOST_DEVICE T atomic_max(T* address, std::type_identity_t<T> value) {
  return detail::atomic_update(address, [value](T old) { return old < value ? value : old; });
}

template <atomic_value T>
SLUICE_HOST_DEVICE T atomic_exchange(T* address, std::type_identity_t<T> value) {
  return detail::atomic_update(address, [value](T) { return value; });
}

/// Stores `value` if the old value equals `expected`.
template <atomic_value T>
SLUICE_HOST_DEVICE T atomic_compare_exchange(T* address, std::type_identity_t<T> expected,
                                             std::type_identity_t<T> value) {
  return detail::atomic_update(address, [expected, value](T old) { return old == expected ? value : old; });
}

}  // namespace sluice

#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>

namespace random_programs {

/// The standard fixes the output of mt19937_64 but not that of its distributions, so these replace them.
/// For a seed to mean the same to every compiler, never roll twice among the operands of one call or operator.
class dice {
 public:
  explicit dice(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }
  std::size_t below(std::size_t limit) { return engine_() % limit; }
  std::size_t between(std::size_t least, std::size_t most) { return least + below(most - least + 1); }
  bool percent(std::size_t chance) { return below(100) < chance; }

  template <class Range>
  auto one_of(const Range& choices) {
    return *(std::begin(choices) + below(std::size(choices)));
  }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return one_of<std::initializer_list<T>>(choices);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace random_programs

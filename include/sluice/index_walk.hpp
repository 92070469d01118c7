// Lets a range-for visit indices: numbers in one dimension, and arrays that a structured binding takes apart in more.
#pragma once

#include <cstddef>
#include <cuda/std/array>
#include <sluice/compiler.hpp>

namespace sluice {

/// Every `step`th index of a box, in column-major order, from position `first` to before `last`.
template <std::size_t Rank>
class index_walk {
 public:
  struct end_marker {};

  template <class Box>
  SLUICE_HOST_DEVICE constexpr index_walk(const Box& bounds, std::size_t first, std::size_t last, std::size_t step)
      : position_(first), last_(last), step_(step) {
    for (std::size_t d = 0; d < Rank; ++d) {
      origin_[d] = static_cast<std::size_t>(bounds.get_begin(d));
      extents_[d] = bounds.extent(d);
    }
  }

  [[nodiscard]] SLUICE_HOST_DEVICE constexpr index_walk begin() const { return *this; }
  [[nodiscard]] SLUICE_HOST_DEVICE constexpr end_marker end() const { return {}; }

  SLUICE_HOST_DEVICE constexpr auto operator*() const {
    if constexpr (Rank == 1) {
      return origin_[0] + position_;
    } else {
      cuda::std::array<std::size_t, Rank> index{};
      std::size_t rest = position_;
      for (std::size_t d = 0; d + 1 < Rank; rest /= extents_[d++]) index[d] = origin_[d] + rest % extents_[d];
      index[Rank - 1] = origin_[Rank - 1] + rest;
      return index;
    }
  }
  SLUICE_HOST_DEVICE constexpr index_walk& operator++() {
    position_ += step_;
    return *this;
  }
  SLUICE_HOST_DEVICE constexpr bool operator==(end_marker /*end*/) const { return position_ >= last_; }

 private:
  std::size_t origin_[Rank]{};
  std::size_t extents_[Rank]{};
  std::size_t position_;
  std::size_t last_;
  std::size_t step_;
};

}  // namespace sluice

#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <iterator>
#include <map>
#include <memory>
#include <utility>

#include "graph/region.hpp"

namespace sluice::detail {

/// A `T` for each element of an array, kept once for each rectangle of elements that have been treated alike.
/// It is a tree that cuts along one dimension at each level, so a visit costs little more than the pieces that it
/// finds.
template <class T>
class region_map {
 public:
  [[nodiscard]] bool is_cut() const { return cuts_ != nullptr; }
  /// The value of all elements. It must not be cut.
  T& whole() { return value_; }

  void reset(T value = {}) {
    cuts_.reset();
    value_ = std::move(value);
  }

  /// Calls `visit(piece, value)` for pieces that make up exactly `bounds`.
  template <class Visit>
  void change(const region& bounds, const Visit& visit) {
    change(bounds, (1U << bounds.rank) - 1, visit);
  }

  /// The same without cutting.
  template <class Visit>
  void look(const region& bounds, const Visit& visit) const {
    if (!cuts_) return visit(bounds, value_);
    for_each_slab(bounds, [&](const region& piece, const region_map& slab) { slab.look(piece, visit); });
  }

 private:
  struct cuts {
    std::size_t dimension;
    std::map<std::size_t, region_map> slabs;  ///< By their first index. Each reaches to the next.
  };

  template <class Visit>
  void change(const region& bounds, unsigned uncut_dimensions, const Visit& visit) {
    if (!cuts_) {
      if (uncut_dimensions == 0) return visit(bounds, value_);
      cuts_ = std::make_unique<cuts>();
      cuts_->dimension = static_cast<std::size_t>(std::bit_width(uncut_dimensions)) - 1;
      cuts_->slabs[0].value_ = std::exchange(value_, {});
    }
    const std::size_t d = cuts_->dimension;
    if (bounds.rank > 0) {
      cut_at(bounds.begin[d]);
      cut_at(bounds.end[d]);
    }
    for_each_slab(bounds, [&](const region& piece, region_map& slab) {
      slab.change(piece, uncut_dimensions & ~(1U << d), visit);
    });
  }

  template <class Visit>
  void for_each_slab(const region& bounds, const Visit& visit) const {
    auto& [d, slabs] = *cuts_;
    if (bounds.rank == 0) {
      for (auto& each : slabs) visit(bounds, each.second);
      return;
    }
    region piece = bounds;
    for (auto next = std::prev(slabs.upper_bound(bounds.begin[d])); piece.begin[d] < bounds.end[d];) {
      region_map& slab = (next++)->second;
      piece.end[d] = next == slabs.end() ? bounds.end[d] : std::min(bounds.end[d], next->first);
      visit(piece, slab);
      piece.begin[d] = piece.end[d];
    }
  }

  void cut_at(std::size_t index) {
    const auto after = cuts_->slabs.upper_bound(index);
    if (const auto& [start, slab] = *std::prev(after); start != index)
      cuts_->slabs.emplace_hint(after, index, slab.copy());
  }

  [[nodiscard]] region_map copy() const {
    region_map made;
    made.value_ = value_;
    if (!cuts_) return made;
    made.cuts_ = std::make_unique<cuts>();
    made.cuts_->dimension = cuts_->dimension;
    for (const auto& [start, slab] : cuts_->slabs) made.cuts_->slabs.emplace(start, slab.copy());
    return made;
  }

  std::unique_ptr<cuts> cuts_;
  T value_{};
};

}  // namespace sluice::detail

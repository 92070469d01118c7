// The part of the generator that makes data and parts, and knows which may be read or changed.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "dice.hpp"
#include "program.hpp"
#include "shapes.hpp"

namespace random_programs {

// These keep a program's run short. Each counts all passes of the enclosing loops.
inline constexpr std::size_t most_elements_per_task = std::size_t{1} << 20;
inline constexpr std::size_t most_nested_passes = 120;
inline constexpr std::size_t most_slow_passes = 6;
inline constexpr std::size_t deepest_nesting = 3;
/// Of one partition, on average.
inline constexpr std::size_t most_parts_taken = 4;

inline constexpr shape scalar_shape{form::scalar};
inline constexpr shape token_shape{form::token};

/// Left to chance, hardly any loop would fit in a graph, let alone be unrolled.
enum class style : std::uint8_t { mixed, one_device, generated_kernels };

struct scope {
  style tasks = style::mixed;
  place device;  ///< Of all tasks, unless they are mixed.
  std::size_t depth = 0;
  std::size_t passes = 1;
};

struct status {
  region_set unwritten;  ///< A part's is kept by the whole.
  bool live = true;
  bool counts_passes = false;  ///< It may be read, but only its loop may change or drop it.
};

class data_generator {
 protected:
  explicit data_generator(std::uint64_t seed) : roll_(seed), shapes_(random_shapes(roll_)) {}

  template <class Action>
  void emit(Action action) {
    statements_.push_back({std::move(action)});
  }

  // Data

  [[nodiscard]] bool is_affordable(const shape& of) const {
    return of.size() * scope_.passes <= most_elements_per_task;
  }

  /// The library's own tasks, which fill and swap, take no place.
  [[nodiscard]] bool allows_default_place() const { return scope_.tasks == style::mixed || scope_.device == place{}; }

  shape some_shape() {
    const shape chosen = roll_.one_of(shapes_);
    return roll_.percent(75) && is_affordable(chosen) ? chosen : scalar_shape;
  }

  [[nodiscard]] bool is_written(data_id id) const {
    return !status_[data_[id].whole].unwritten.touches(data_[id].bounds());
  }
  void mark_written(data_id id) { status_[data_[id].whole].unwritten.remove(data_[id].bounds()); }
  void mark_unwritten(data_id id) {
    if (data_[id].kind != form::token) status_[data_[id].whole].unwritten.add(data_[id].bounds());
  }

  [[nodiscard]] bool are_apart(data_id a, data_id b) const { return a != b && !overlap(data_[a], data_[b]); }
  [[nodiscard]] bool is_frozen(data_id id) const { return frozen_ && !are_apart(id, frozen_->data); }
  [[nodiscard]] bool is_changeable(data_id id) const {
    return data_[id].kind != form::token && !status_[id].counts_passes && !is_frozen(id);
  }

  data_id enter(const datum& data) {
    const data_id id = data_.size();
    data_.push_back(data);
    status_.emplace_back();
    if (data.made_from != origin::part) data_[id].whole = id;
    if (data.made_from == origin::shape_only) mark_unwritten(id);
    return id;
  }

  data_id declare(const datum& data) {
    const data_id id = enter(data);
    emit(create{id});
    return id;
  }

  data_id add_datum(const shape& of) {
    datum data{of, origin::shape_only, roll_.bits()};
    if (scope_.depth == 0 && roll_.percent(50)) {
      data.made_from = origin::wrapped;
      data.strides = random_strides(roll_, of);
    } else if (allows_default_place() && roll_.percent(40)) {
      data.made_from = origin::shape_and_value;
    }
    return declare(data);
  }

  /// Favours recent data, so that tasks conflict even when there is much of it.
  template <class Suits>
  std::optional<data_id> pick(const Suits& suits) {
    std::vector<data_id> found;
    for (data_id id = 0; id < data_.size(); ++id) {
      if (is_frozen(id) && frozen_->mode != use_mode::read) continue;
      if (status_[id].live && is_affordable(data_[id]) && suits(id)) found.push_back(id);
    }
    if (found.empty()) return std::nullopt;
    if (found.size() > 3 && roll_.percent(40)) found.erase(found.begin(), found.end() - 3);
    return roll_.one_of(found);
  }

  void add_wait() {
    if (const auto found = pick([this](data_id id) { return is_written(id); })) emit(wait{*found});
  }

  void add_drop() {
    if (const auto found = pick([this](data_id id) { return !status_[id].counts_passes; })) drop_datum(*found);
  }

  void drop_datum(data_id id) {
    status_[id].live = false;
    emit(drop{id});
  }

  // Parts

  /// `bounds` are within the parent.
  data_id enter_part(data_id parent, const region& bounds) {
    datum part{{data_[parent].kind, bounds.extents}, origin::part};
    part.parent = parent;
    part.whole = data_[parent].whole;
    for (std::size_t d = 0; d < part.rank(); ++d) part.begin[d] = data_[parent].begin[d] + bounds.begin[d];
    return enter(part);
  }

  /// Returns the parts.
  std::vector<data_id> add_parts() {
    const auto parent = pick([this](data_id id) { return data_[id].is_array(); });
    if (!parent) return {};
    if (roll_.percent(35)) return add_partition(*parent);
    std::vector<data_id> parts(roll_.between(1, 3));
    for (data_id& part : parts) emit(create{part = enter_part(*parent, random_region(roll_, data_[*parent]))});
    return parts;
  }

  std::vector<data_id> add_partition(data_id parent) {
    const shape of = data_[parent];
    partition_data made = random_partition(roll_, of);
    made.parent = parent;
    const std::vector<region> regions = regions_of(made, of);
    std::vector<data_id> parts;
    for (std::size_t number = 0; number < regions.size(); ++number) {
      if (roll_.below(regions.size()) >= most_parts_taken) continue;
      const region reached = with_halo(regions[number], made.halo, of);
      // Where the halo adds nothing, both are one datum.
      if (reached.size() > regions[number].size() && roll_.percent(60))
        made.taken.push_back({number, true, enter_part(parent, reached)});
      made.taken.push_back({number, false, parts.emplace_back(enter_part(parent, regions[number]))});
    }
    emit(std::move(made));
    return parts;
  }

  dice roll_;
  std::vector<shape> shapes_;
  std::vector<datum> data_;
  std::vector<status> status_;
  sequence statements_;  ///< Of the innermost open loop.
  scope scope_;
  std::optional<freeze> frozen_;
};

}  // namespace random_programs

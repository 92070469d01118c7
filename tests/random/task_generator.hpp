// The part of the generator that makes data and single tasks.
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
  bool written = false;
  bool live = true;
  bool counts_passes = false;  ///< It may be read, but only its loop may change or drop it.
};

class task_generator {
 protected:
  explicit task_generator(std::uint64_t seed) : roll_(seed), shapes_(random_shapes(roll_)) {}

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

  data_id declare(const datum& data) {
    data_.push_back(data);
    status_.push_back({.written = data.made_from != origin::shape_only || data.kind == form::token});
    emit(create{data_.size() - 1});
    return data_.size() - 1;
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
      if (status_[id].live && is_affordable(data_[id]) && suits(id)) found.push_back(id);
    }
    if (found.empty()) return std::nullopt;
    if (found.size() > 3 && roll_.percent(40)) found.erase(found.begin(), found.end() - 3);
    return roll_.one_of(found);
  }

  /// Data with a value that suits. If there is none, it is made with the shape `fallback`.
  template <class Suits>
  data_id readable(shape fallback, const Suits& suits) {
    if (const auto found = pick([&](data_id id) { return status_[id].written && suits(id); })) return *found;
    const data_id made = add_datum(fallback);
    if (!status_[made].written) add_task(plain_task(made));
    return made;
  }

  data_id readable_of_form(shape like) {
    return readable(like, [&](data_id id) { return data_[id].kind == like.kind; });
  }

  data_id changeable_of_shape(shape like) {
    return readable(like, [&](data_id id) { return data_[id] == like && !status_[id].counts_passes; });
  }

  void add_wait() {
    if (const auto found = pick([this](data_id id) { return status_[id].written; })) emit(wait{*found});
  }

  void add_drop() {
    if (const auto found = pick([this](data_id id) { return !status_[id].counts_passes; })) drop_datum(*found);
  }

  void drop_datum(data_id id) {
    status_[id].live = false;
    emit(drop{id});
  }

  void add_swap() {
    const shape shared = some_shape();
    const data_id first = changeable_of_shape(shared);
    const bool with_itself = roll_.percent(10);
    const data_id second = readable(shared, [&](data_id id) {
      return data_[id] == shared && !status_[id].counts_passes && (id == first) == with_itself;
    });
    emit(swap_data{first, second});
  }

  // Tasks

  place device_place() {
    return roll_.percent(50) ? place{} : place{place::kind::device, static_cast<int>(roll_.below(3))};
  }

  place place_for(vehicle by) {
    if (scope_.tasks != style::mixed) return scope_.device;
    if (by == vehicle::host_launch) return {};
    const bool may_use_host = by == vehicle::parallel_for || by == vehicle::cpu_task;
    return may_use_host && roll_.percent(25) ? place{place::kind::host} : device_place();
  }

  vehicle some_vehicle() {
    if (scope_.tasks == style::generated_kernels || roll_.percent(40)) return vehicle::parallel_for;
    if (scope_.tasks == style::mixed && roll_.percent(60)) {
      return roll_.percent(70) ? vehicle::cpu_task : vehicle::host_launch;
    }
    return roll_.percent(65) ? vehicle::stream_task : vehicle::cuda_kernel;
  }

  task plain_task(data_id target, vehicle by = vehicle::parallel_for) {
    task made;
    made.by = by;
    made.where = place_for(by);
    made.salt = roll_.bits();
    made.target = target;
    return made;
  }

  task task_for(data_id target) { return task_for(target, some_vehicle()); }

  task task_for(data_id target, vehicle by) {
    task made = plain_task(target, by);
    const shape of = data_[target];
    made.keeps = status_[target].written && roll_.percent(65);
    made.slow = made.sees_host_state() && scope_.passes <= most_slow_passes && roll_.percent(50);
    if (roll_.percent(made.sees_host_state() ? 40 : 5)) made.guard = some_token_use();

    const bool is_cuda = by == vehicle::stream_task || by == vehicle::cuda_kernel;
    if (is_cuda && roll_.percent(35)) made.computes = formula::mix_twice;
    if (by == vehicle::stream_task && roll_.percent(35))
      made.computes = roll_.one_of({formula::copy, formula::set_bytes});

    std::optional<data_id> source;
    const shape summed = some_shape();
    if (by == vehicle::parallel_for && of == scalar_shape && summed != scalar_shape) {
      made.computes = formula::sum;
      source = readable_of_form(summed);
    } else if (made.computes == formula::copy) {
      source = readable(of, [&](data_id id) { return data_[id] == of && id != target; });
    } else if (made.computes != formula::set_bytes && roll_.percent(85)) {
      source = readable_of_form(of);
    }
    if (source) made.from = inputs{*source, readable_of_form(scalar_shape)};
    return made;
  }

  token_use some_token_use() {
    std::optional<data_id> token = pick([this](data_id id) { return data_[id].kind == form::token; });
    if (!token || roll_.percent(5)) token = declare({token_shape});
    return {*token,
            roll_.one_of({token_mode::read, token_mode::read, token_mode::write, token_mode::rw, token_mode::rw})};
  }

  data_id some_target() {
    const auto found = pick([this](data_id id) { return data_[id].kind != form::token && !status_[id].counts_passes; });
    return found ? *found : add_datum(some_shape());
  }

  task random_task() { return task_for(some_target()); }

  void add_task(const task& added) {
    status_[added.target].written = true;
    emit(added);
  }

  void add_throwing_task() {
    scope_ = {};
    task thrower = task_for(some_target(), vehicle::cpu_task);
    thrower.throws = true;
    add_task(thrower);
    has_thrown_ = true;
  }

  dice roll_;
  std::vector<shape> shapes_;
  std::vector<datum> data_;
  std::vector<status> status_;
  sequence statements_;  ///< Of the innermost open loop.
  scope scope_;
  bool has_thrown_ = false;
};

}  // namespace random_programs

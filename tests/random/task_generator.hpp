// The part of the generator that makes single tasks.
#pragma once

#include <optional>

#include "data_generator.hpp"

namespace random_programs {

class task_generator : protected data_generator {
 protected:
  explicit task_generator(std::uint64_t seed) : data_generator(seed) {}

  // Operands

  /// Data with a value that suits. If there is none, it is made with the shape `fallback`.
  template <class Suits>
  data_id readable(shape fallback, const Suits& suits) {
    if (const auto found = pick([&](data_id id) { return is_written(id) && suits(id); })) return *found;
    const data_id made = add_datum(fallback);
    if (!is_written(made)) add_task(plain_task(made));
    return made;
  }

  data_id readable_of_form(shape like) {
    return readable(like, [&](data_id id) { return data_[id].kind == like.kind; });
  }

  data_id changeable_of_shape(shape like) {
    return readable(like, [&](data_id id) { return data_[id] == like && is_changeable(id); });
  }

  void add_swap() {
    const auto part = pick([this](data_id id) { return data_[id].made_from == origin::part && is_written(id); });
    const data_id first = part && roll_.percent(50) ? *part : changeable_of_shape(some_shape());
    const shape shared = data_[first];
    const auto suits = [&](data_id id) { return data_[id] == shared && is_changeable(id) && are_apart(id, first); };
    const data_id second = roll_.percent(10) ? first : readable(shared, suits);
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
    if (may_use_host && roll_.percent(25)) return {place::kind::host};
    return roll_.percent(12) ? place{place::kind::any_device} : device_place();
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
    if (by == vehicle::parallel_for && scope_.tasks == style::mixed && roll_.percent(15))
      made.where = {place::kind::all_devices};
    made.salt = roll_.bits();
    made.target = target;
    return made;
  }

  task task_for(data_id target) { return task_for(target, some_vehicle()); }

  task task_for(data_id target, vehicle by) {
    task made = plain_task(target, by);
    const shape of = data_[target];
    made.keeps = is_written(target) && roll_.percent(65);
    made.slow = made.sees_host_state() && scope_.passes <= most_slow_passes && roll_.percent(50);
    if (roll_.percent(made.sees_host_state() ? 40 : 5)) made.guard = some_token_use();

    if (made.is_cuda() && roll_.percent(35)) made.computes = formula::mix_twice;
    if (by == vehicle::stream_task && roll_.percent(35))
      made.computes = roll_.one_of({formula::copy, formula::set_bytes});

    std::optional<data_id> source;
    const shape summed = some_shape();
    if (by == vehicle::parallel_for && of == scalar_shape && summed != scalar_shape) {
      made.computes = formula::sum;
      source = readable_of_form(summed);
    } else if (made.computes == formula::copy) {
      source = readable(of, [&](data_id id) { return data_[id] == of && are_apart(id, target); });
    } else if (made.computes != formula::set_bytes && roll_.percent(85)) {
      source = readable_of_form(of);
    }
    if (source) made.from = inputs{*source, readable_of_form(scalar_shape)};
    made.relaxed = made.keeps && made.from && made.computes == formula::mix && roll_.percent(15);
    if (by == vehicle::parallel_for) vary_loop(made);
    return made;
  }

  void vary_loop(task& made) {
    const bool sums = made.computes == formula::sum;
    const shape indexed = data_[sums ? made.from->source : made.target];
    if (indexed.is_array() && roll_.percent(30)) {
      for (std::size_t d = 0; d < indexed.rank(); ++d)
        made.first_index[d] = roll_.one_of<std::ptrdiff_t>({-70, -1, 0, 1, 3, 32, 1001});
    }
    if (made.where.at != place::kind::all_devices) return;
    // Whether a failed total would reach the token depends on the number of devices.
    if (sums && made.keeps) made.guard.reset();
    made.tiled = indexed.is_array() && made.from && !made.relaxed && !(sums && made.keeps) && roll_.percent(60);
  }

  token_use some_token_use() {
    std::optional<data_id> token = pick([this](data_id id) { return data_[id].kind == form::token; });
    if (!token || roll_.percent(5)) token = declare({token_shape});
    return {*token, roll_.one_of({use_mode::read, use_mode::read, use_mode::write, use_mode::rw, use_mode::rw})};
  }

  data_id some_target() {
    const auto found = pick([this](data_id id) { return is_changeable(id); });
    return found ? *found : add_datum(some_shape());
  }

  task random_task() { return task_for(some_target()); }

  [[nodiscard]] window shared_with_target(data_id source, data_id target) const {
    const datum& read = data_[source];
    if (source == target || are_apart(source, target)) return {};
    const region common = intersection(read.bounds(), data_[target].bounds());
    window shared{read.extents[0], read.extents[1]};
    for (std::size_t d = 0; d < 3; ++d) {
      shared.begin[d] = common.begin[d] - read.begin[d];
      shared.end[d] = common.end(d) - read.begin[d];
    }
    return shared;
  }

  void add_task(task added) {
    if (added.from) added.from->shared = shared_with_target(added.from->source, added.target);
    mark_written(added.target);
    emit(added);
  }

  std::vector<data_id> add_used_parts() {
    const std::vector<data_id> parts = add_parts();
    const std::size_t chance = roll_.one_of<std::size_t>({30, 100});
    for (const data_id part : parts) {
      if (roll_.percent(chance)) add_task(task_for(part));
    }
    return parts;
  }

  void add_throwing_task() {
    scope_ = {};
    const std::vector<data_id> parts = roll_.percent(40) ? add_used_parts() : std::vector<data_id>{};
    task thrower = task_for(parts.empty() ? some_target() : roll_.one_of(parts), vehicle::cpu_task);
    thrower.throws = true;
    add_task(thrower);
    has_thrown_ = true;
  }

  bool has_thrown_ = false;
};

}  // namespace random_programs

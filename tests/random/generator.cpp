#include "generator.hpp"

#include <algorithm>
#include <utility>

#include "dice.hpp"
#include "shapes.hpp"

namespace random_programs {
namespace {

// These keep a program's run short. Each counts all passes of the enclosing loops.
constexpr std::size_t most_elements_per_task = std::size_t{1} << 20;
constexpr std::size_t most_nested_passes = 120;
constexpr std::size_t most_slow_passes = 6;
constexpr std::size_t deepest_nesting = 3;

constexpr shape scalar_shape{form::scalar};
constexpr shape token_shape{form::token};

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

class generator {
 public:
  explicit generator(std::uint64_t seed) : roll_(seed), shapes_(random_shapes(roll_)) {}

  program run(failures wanted) && {
    if (roll_.percent(25)) choose_style();
    for (std::size_t left = roll_.between(2, 5); left > 0; --left) add_datum(some_shape());
    add_statements(roll_.between(5, 30));
    if (wanted == failures::one_task_throws) add_throwing_task();
    add_statements(roll_.between(5, 30));
    for (data_id id = 0; id < status_.size(); ++id) {
      const bool left_to_finalize = data_[id].made_from == origin::wrapped && roll_.percent(70);
      if (status_[id].live && status_[id].written && !left_to_finalize) emit(wait{id});
    }
    std::size_t line = 0;
    for_each_statement(statements_, [&line](statement& each) { each.line = ++line; });
    return {std::move(data_), std::move(statements_)};
  }

 private:
  template <class Action>
  void emit(Action action) {
    statements_.push_back({std::move(action)});
  }

  void add_statements(std::size_t count) {
    for (; count > 0; --count) add_statement();
  }

  void add_statement() {
    const bool outside_loops = scope_.depth == 0;
    if (roll_.percent(10) && scope_.depth < deepest_nesting && !has_thrown_) return add_loop();
    if (roll_.percent(7) && outside_loops) return add_wait();
    if (roll_.percent(2) && outside_loops) return emit(fence{});
    if (roll_.percent(2) && outside_loops) return add_repeated_stretch();
    if (roll_.percent(2) && scope_.passes <= most_nested_passes / 4) return add_wide_run();
    if (roll_.percent(7)) return add_drop();
    if (roll_.percent(6) && allows_default_place()) return add_swap();
    if (roll_.percent(12)) {
      const data_id fresh = add_datum(some_shape());
      if (roll_.percent(70)) add_task(task_for(fresh));
      return;
    }
    add_task(random_task());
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

  // Patterns

  /// Independent tasks of one kernel, which a graph launches as batches. Their results are folded into one datum.
  void add_wide_run() {
    shape of = some_shape();
    if (of.size() > large_size) of = scalar_shape;
    const data_id folded = changeable_of_shape(of);
    task member = task_for(folded, vehicle::parallel_for);
    member.keeps = false;
    member.guard.reset();
    const bool reads_large_data = member.from && data_[member.from->source].size() > large_size;

    std::vector<data_id> results(roll_.between(2, reads_large_data || roll_.percent(70) ? 6 : 40));
    for (data_id& result : results) {
      member.target = result = declare({of});
      member.salt = roll_.bits();
      add_task(member);
    }
    for (const data_id result : results) {
      task fold = plain_task(folded);
      fold.keeps = true;
      fold.from = inputs{result, readable_of_form(scalar_shape)};
      add_task(fold);
    }
    for (const data_id result : results) drop_datum(result);
  }

  /// The same tasks between fences: a cached graph, of which some arguments must be set again.
  void add_repeated_stretch() {
    const scope outer = scope_;
    if (roll_.percent(70)) choose_style();
    std::vector<task> stretch(roll_.between(1, 6));
    for (task& each : stretch) add_task(each = random_task());
    for (std::size_t left = roll_.between(2, 4); left > 0; --left) {
      emit(fence{});
      for (task& each : stretch) {
        if (roll_.percent(30)) each.salt = roll_.bits();
        add_task(each);
      }
    }
    emit(fence{});
    scope_ = outer;
  }

  // Loops

  void choose_style() {
    scope_.tasks = roll_.one_of({style::one_device, style::generated_kernels});
    scope_.device = device_place();
  }

  std::size_t some_pass_count() {
    if (roll_.percent(15)) return 0;
    // Driven from the host, this many passes outlast the scheduler's memory of earlier operations.
    if (scope_.depth == 0 && roll_.percent(2)) return roll_.between(700, 1400);
    const std::size_t count = roll_.percent(50) ? roll_.between(1, 4) : roll_.between(5, 40);
    return count * scope_.passes <= most_nested_passes ? count : roll_.between(1, 2);
  }

  void add_to_counter(data_id counter, bool keeps, word amount) {
    task counting = plain_task(counter);
    counting.computes = formula::add;
    counting.keeps = keeps;
    counting.salt = amount;
    add_task(counting);
  }

  void add_loop() {
    loop made;
    made.kind = roll_.one_of({loop_form::repeat_n, loop_form::repeat_n, loop_form::while_condition,
                              loop_form::while_condition, loop_form::while_scalar});
    made.passes = some_pass_count();
    const bool tested = made.kind != loop_form::repeat_n;
    if (tested) {
      made.counter = declare({scalar_shape});
      status_[made.counter].counts_passes = true;
      add_to_counter(made.counter, false, made.passes);
    }

    const std::vector<status> before = status_;
    const scope outer = scope_;
    sequence enclosing = std::exchange(statements_, {});
    if (scope_.tasks == style::mixed && roll_.percent(60)) choose_style();
    ++scope_.depth;
    scope_.passes *= std::max<std::size_t>(made.passes, 1);
    made.tested_at = place_for(vehicle::parallel_for);

    add_statements(roll_.below(5));
    if (tested) add_to_counter(made.counter, true, ~word{0});
    add_statements(roll_.below(3));
    for (data_id id = before.size(); id < status_.size(); ++id) {
      if (status_[id].live && roll_.percent(75)) drop_datum(id);
    }

    made.body = std::exchange(statements_, std::move(enclosing));
    scope_ = outer;
    if (tested) status_[made.counter].counts_passes = false;
    for (data_id id = 0; made.passes == 0 && id < status_.size(); ++id) {
      status_[id].written = data_[id].kind == form::token || (id < before.size() && before[id].written);
    }
    emit(std::move(made));
  }

  dice roll_;
  std::vector<shape> shapes_;
  std::vector<datum> data_;
  std::vector<status> status_;
  sequence statements_;  ///< Of the innermost open loop.
  scope scope_;
  bool has_thrown_ = false;
};

}  // namespace

program generate(std::uint64_t seed, failures wanted) { return generator(seed).run(wanted); }

}  // namespace random_programs

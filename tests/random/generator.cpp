#include "generator.hpp"

#include <algorithm>
#include <utility>

#include "task_generator.hpp"

namespace random_programs {
namespace {

constexpr std::size_t most_launching_passes = 6;

class generator : task_generator {
 public:
  explicit generator(std::uint64_t seed) : task_generator(seed) {}

  program run(failures wanted) && {
    if (roll_.percent(25)) choose_style();
    for (std::size_t left = roll_.between(2, 5); left > 0; --left) add_datum(some_shape());
    add_statements(roll_.between(5, 30));
    if (wanted == failures::one_task_throws) add_throwing_task();
    add_statements(roll_.between(5, 30));
    for (data_id id = 0; id < status_.size(); ++id) {
      const bool left_to_finalize = data_[data_[id].whole].made_from == origin::wrapped && roll_.percent(70);
      if (status_[id].live && is_written(id) && !left_to_finalize) emit(wait{id});
    }
    std::size_t line = 0;
    for_each_statement(statements_, [&line](statement& each) { each.line = ++line; });
    return {std::move(data_), std::move(statements_)};
  }

 private:
  void add_statements(std::size_t count) {
    for (; count > 0; --count) add_statement();
  }

  void add_statement() {
    const bool outside_loops = scope_.depth == 0;
    const bool may_nest = scope_.depth < deepest_nesting && !has_thrown_;
    if (roll_.percent(10) && may_nest) return add_loop();
    if (roll_.percent(outside_loops ? 4 : 8) && may_nest) return add_branch();
    if (roll_.percent(3) && may_nest && outside_loops) return add_graph();
    if (roll_.percent(10) && !has_thrown_ && !live_graphs_.empty() && scope_.passes <= most_launching_passes)
      return add_launch();
    if (roll_.percent(3)) return emit(log_value{readable_of_form(scalar_shape)});
    if (roll_.percent(3)) return add_partial_update();
    if (roll_.percent(2) && allows_default_place()) return add_set();
    if (roll_.percent(7) && outside_loops) return add_wait();
    if (roll_.percent(2) && outside_loops) return emit(fence{});
    if (roll_.percent(2) && outside_loops) return add_repeated_stretch();
    if (roll_.percent(2) && scope_.passes <= most_nested_passes / 4) return add_wide_run();
    if (roll_.percent(7)) return static_cast<void>(add_used_parts());
    if (roll_.percent(outside_loops ? 4 : 2)) return add_discard();
    if (roll_.percent(outside_loops ? 4 : 1)) return add_prefetch();
    if (roll_.percent(4) && outside_loops) return add_frozen_stretch();
    if (roll_.percent(8)) return add_drop();
    if (roll_.percent(6) && allows_default_place()) return add_swap();
    if (roll_.percent(12)) {
      const data_id fresh = add_datum(some_shape());
      if (roll_.percent(70)) add_task(task_for(fresh));
      return;
    }
    add_task(random_task());
  }

  // Data outside tasks

  void add_discard() {
    const bool has_effect = scope_.depth == 0;
    const auto found = pick([&](data_id id) {
      const bool may_be_read_by_graph = !live_graphs_.empty() && data_[id].whole < data_known_to_graphs_;
      return is_changeable(id) && !(has_effect && may_be_read_by_graph);
    });
    if (!found) return;
    if (has_effect) mark_unwritten(*found);
    emit(discard{*found});
    if (roll_.percent(40)) add_task(task_for(*found));
  }

  void add_prefetch() {
    const auto found = pick([this](data_id id) { return data_[id].kind != form::token; });
    const place device = device_place();
    if (found) emit(prefetch{*found, roll_.one_of({device, device, {place::kind::host}, {place::kind::all_devices}})});
  }

  /// Tasks go on meanwhile, on other parts of the same whole too.
  void add_frozen_stretch() {
    const use_mode mode = roll_.one_of({use_mode::read, use_mode::write, use_mode::rw});
    const auto found =
        pick([&](data_id id) { return is_changeable(id) && (mode == use_mode::write || is_written(id)); });
    if (!found) return;
    emit(*(frozen_ = freeze{*found, mode}));
    for (std::size_t left = roll_.below(4); left > 0; --left) add_task(random_task());
    frozen_.reset();
    mark_written(*found);
    emit(unfreeze{roll_.bits()});
  }

  // Patterns

  /// Independent tasks of one kernel, which a graph launches as batches. Their results are folded into one datum.
  void add_wide_run() {
    shape of = some_shape();
    if (of.size() > large_size) of = scalar_shape;
    const data_id folded = changeable_of_shape(of);
    task member = task_for(folded, vehicle::parallel_for);
    member.keeps = member.relaxed = false;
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
    std::vector<task> stretch(roll_.between(1, 9));
    for (task& each : stretch) add_task(each = random_task());
    for (std::size_t left = roll_.between(2, 8); left > 0; --left) {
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

  /// What the body writes may not have been written afterwards, unless it `always_runs`.
  template <class Fill>
  sequence make_body(const scope& inner, bool always_runs, const Fill& fill) {
    const std::vector<status> before = status_;
    const scope outer = std::exchange(scope_, inner);
    sequence enclosing = std::exchange(statements_, {});
    ++scope_.depth;
    fill();
    for (data_id id = before.size(); id < status_.size(); ++id) {
      if (status_[id].live && roll_.percent(75)) drop_datum(id);
    }
    for (data_id id = 0; !always_runs && id < status_.size(); ++id) {
      if (id < before.size()) {
        status_[id].unwritten = before[id].unwritten;
      } else if (data_[id].whole == id) {
        mark_unwritten(id);
      }
    }
    scope_ = outer;
    return std::exchange(statements_, std::move(enclosing));
  }

  void maybe_choose_style() {
    if (scope_.tasks == style::mixed && roll_.percent(60)) choose_style();
  }

  void add_loop() {
    loop made;
    made.kind = roll_.one_of({loop_form::repeat_n, loop_form::repeat_n, loop_form::repeat_scalar,
                              loop_form::while_condition, loop_form::while_condition, loop_form::while_scalar});
    made.passes = some_pass_count();
    const bool counts_down = made.kind == loop_form::while_condition || made.kind == loop_form::while_scalar;
    if (made.kind != loop_form::repeat_n) {
      made.counter = declare({scalar_shape});
      status_[made.counter].counts_passes = counts_down;
      add_to_counter(made.counter, false, made.passes);
    }
    if (roll_.percent(20)) made.pass_copy = declare({scalar_shape});

    scope inner = scope_;
    inner.passes *= std::max<std::size_t>(made.passes, 1);
    made.body = make_body(inner, made.passes > 0, [&] {
      maybe_choose_style();
      made.tested_at = place_for(vehicle::parallel_for);
      if (made.pass_copy) mark_written(*made.pass_copy);
      add_statements(roll_.below(5));
      if (counts_down) add_to_counter(made.counter, true, ~word{0});
      add_statements(roll_.below(3));
    });
    if (counts_down) status_[made.counter].counts_passes = false;
    emit(std::move(made));
  }

  // Branches and graphs

  /// A new scalar below `limit`, which depends on the data so far.
  data_id add_choice(word limit) {
    const data_id factor = readable_of_form(scalar_shape);
    task choosing = plain_task(declare({scalar_shape}));
    choosing.computes = formula::choose;
    choosing.salt = limit;
    choosing.from = inputs{factor, factor};
    add_task(choosing);
    return choosing.target;
  }

  void add_partial_update() {
    const auto found = pick([this](data_id id) { return is_written(id) && data_[id].kind == form::vector; });
    if (!found) return;
    task partial = plain_task(*found);
    partial.keeps = true;
    partial.extent = add_choice(data_[*found].size() + 1);
    add_task(partial);
  }

  void add_set() {
    task setting = plain_task(changeable_of_shape(scalar_shape));
    setting.computes = formula::set;
    add_task(setting);
  }

  void add_branch() {
    branch made;
    made.kind = roll_.one_of({branch_form::if_scalar, branch_form::if_condition, branch_form::if_condition,
                              branch_form::switch_scalar, branch_form::switch_scalar, branch_form::switch_on_host});
    const bool is_if = made.kind == branch_form::if_scalar || made.kind == branch_form::if_condition;
    made.selector = add_choice(is_if ? 2 : 4);
    made.host_index = roll_.below(4);
    const scope outer = scope_;
    maybe_choose_style();
    made.tested_at = place_for(vehicle::parallel_for);
    for (std::size_t left = is_if ? roll_.between(1, 2) : 3; left > 0; --left) {
      scope inner = scope_;
      // A loop on a device then has to leave it for this case.
      if (roll_.percent(15)) inner.tasks = style::mixed;
      made.cases.push_back(make_body(inner, false, [this] { add_statements(roll_.below(4)); }));
    }
    scope_ = outer;
    emit(std::move(made));
  }

  void add_graph() {
    record_graph made{graphs_made_++, roll_.percent(30), {}};
    made.body = make_body({style::mixed, {}, 1, most_launching_passes}, false, [this] {
      maybe_choose_style();
      add_statements(roll_.below(6));
    });
    live_graphs_.push_back(made.graph);
    data_known_to_graphs_ = data_.size();
    emit(std::move(made));
  }

  void add_launch() {
    const launch_graph made{roll_.one_of(live_graphs_), roll_.percent(15)};
    if (made.then_drops) std::erase(live_graphs_, made.graph);
    emit(made);
  }

  std::size_t graphs_made_ = 0;
  std::size_t data_known_to_graphs_ = 0;
  std::vector<std::size_t> live_graphs_;
};

}  // namespace

program generate(std::uint64_t seed, failures wanted) { return generator(seed).run(wanted); }

}  // namespace random_programs

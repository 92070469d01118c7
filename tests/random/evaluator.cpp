#include "evaluator.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "printer.hpp"
#include "variables.hpp"

namespace random_programs {
namespace {

class evaluator {
 public:
  explicit evaluator(const program& evaluated, std::vector<task_launch>* launches = nullptr)
      : program_(&evaluated), launches_(launches), variables_(evaluated.data) {
    for_each_statement(evaluated.statements, [this](const statement& each) {
      if (const auto* const recorded = std::get_if<record_graph>(&each.action))
        graphs_[recorded->graph] = &recorded->body;
    });
  }

  trace run() && {
    for (const statement& each : program_->statements) {
      observe_drops(each);
      run(each);
    }
    finalize();
    return std::move(trace_);
  }

 private:
  // A body's host code runs once and before any pass, so a buffer dropped in it has its value from before the loop.
  void observe_drops(const statement& outer) {
    for_each_body(outer, [this](const sequence& body) {
      for (const statement& each : body) observe_drops(each);
    });
    if (const auto* const dropped = std::get_if<drop>(&outer.action)) {
      const data_id whole = program_->data[dropped->data].whole;
      variables_.drop(dropped->data);
      if (program_->data[whole].made_from == origin::wrapped && !variables_.has_handle(whole))
        observe_buffer(whole, outer.line);
    }
  }

  void observe_buffer(data_id id, std::size_t line) {
    const datum& data = program_->data[id];
    observation& seen = trace_.emplace_back(
        observation{line, "the buffer of " + name_of(id), outcome::succeeded, data.initial_buffer()});
    if (line == 0 && !variables_.has_handle(id)) {
      std::ranges::fill(seen.values, garbage);
      return;
    }
    const std::vector<word> values = variables_.values_of(id);
    for (std::size_t i = 0; i < data.size(); ++i) seen.values[data.offset_of(i)] = values[i];
    for (const std::size_t position : variables_.lost_in(id)) seen.unspecified.push_back(data.offset_of(position));
  }

  void finalize() {
    trace_.push_back({0, "finalize", unreported_failure_ ? outcome::threw : outcome::succeeded, {}});
    trace_.push_back({0, "the log", outcome::succeeded, log_});
    for (data_id id = 0; id < program_->data.size(); ++id) {
      if (program_->data[id].made_from == origin::wrapped) observe_buffer(id, 0);
      if (program_->data[id].kind == form::token) {
        trace_.push_back({0, name_of(id), outcome::succeeded, variables_.values_of(id)});
      }
    }
  }

  void run(const statement& next) {
    line_ = next.line;
    std::visit([this](const auto& action) { this->perform(action); }, next.action);
  }

  void run(const sequence& body) {
    ++depth_;
    for (const statement& each : body) run(each);
    --depth_;
  }

  void perform(const create& action) {
    const datum& data = program_->data[action.data];
    if (data.made_from == origin::shape_and_value) variables_.store(action.data, std::vector(data.size(), data.value));
    if (data.made_from == origin::wrapped) {
      const std::vector<word> buffer = data.initial_buffer();
      std::vector<word> values(data.size());
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = buffer[data.offset_of(i)];
      variables_.store(action.data, values);
    }
  }

  void perform(const partition_data& /*action*/) {}
  void perform(const drop& /*action*/) {}
  void perform(const prefetch& /*action*/) {}

  void perform(const discard& action) {
    if (depth_ == 0) variables_.discard(action.data);
  }

  void perform(const wait& action) {
    if (variables_.has_failed(action.data)) return report_failure_of(action.data);
    trace_.push_back({line_, name_of(action.data), outcome::succeeded, variables_.values_of(action.data)});
  }

  void report_failure_of(data_id id) {
    unreported_failure_ = false;
    trace_.push_back({line_, name_of(id), outcome::threw, {}});
  }

  void perform(const freeze& action) {
    const bool fails = action.mode != use_mode::write && variables_.has_failed(action.data);
    if (action.mode != use_mode::read) variables_.note_write(action.data, fails);
    if (fails) return report_failure_of(action.data);
    trace_.push_back({line_, name_of(action.data), outcome::succeeded, {}});
    lent_ = action;
  }

  void perform(const unfreeze& action) {
    if (!lent_) return;
    const auto [id, mode] = *std::exchange(lent_, std::nullopt);
    if (mode != use_mode::write) perform(wait{id});
    if (mode == use_mode::read) return;
    std::vector<word> values = variables_.values_of(id);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = mixed(action.salt, i, mode == use_mode::rw ? values[i] : 0, 0);
    variables_.store(id, values);
  }

  void perform(const fence& /*action*/) { trace_.push_back({line_, "the log", outcome::succeeded, log_}); }

  void perform(const log_value& action) {
    if (!variables_.has_failed(action.data)) log_.push_back(variables_.value_of(action.data));
  }

  void perform(const swap_data& action) {
    const std::vector<word> first = variables_.values_of(action.first);
    variables_.store(action.first, variables_.values_of(action.second));
    variables_.store(action.second, first);
    const bool fails = variables_.has_failed(action.first) || variables_.has_failed(action.second);
    for (const data_id id : {action.first, action.second}) variables_.note_write(id, fails);
  }

  void perform(const loop& action) {
    const bool is_counted = action.kind == loop_form::repeat_n || action.kind == loop_form::repeat_scalar;
    const auto goes_on = [&](std::size_t done) {
      return is_counted ? done < action.passes : variables_.value_of(action.counter) != 0;
    };
    for (passes_.push_back(0); goes_on(passes_.back()); ++passes_.back()) {
      if (action.pass_copy) variables_.value_of(*action.pass_copy) = passes_.back();
      run(action.body);
    }
    passes_.pop_back();
  }

  void perform(const branch& action) {
    const word value =
        action.kind == branch_form::switch_on_host ? action.host_index : variables_.value_of(action.selector);
    const bool is_if = action.kind == branch_form::if_scalar || action.kind == branch_form::if_condition;
    const word taken = !is_if ? value : value != 0 ? 0 : 1;
    if (taken < action.cases.size()) run(action.cases[taken]);
  }

  // A graph may be recorded in a body that never runs.
  void perform(const record_graph& /*action*/) {}
  void perform(const launch_graph& action) { run(*graphs_.at(action.graph)); }

  void perform(const task& action) {
    const bool fails = action.throws || reads_failed_data(action);
    unreported_failure_ |= action.throws;
    // A relaxed task runs whatever has become of its target.
    variables_.note_write(action.target, fails || (action.relaxed && variables_.has_failed(action.target)));
    if (action.guard && action.guard->mode != use_mode::read) variables_.note_write(action.guard->token, fails);
    if (fails) return;

    word salt = action.salt;
    if (action.guard && action.sees_host_state()) {
      word& guarded = variables_.value_of(action.guard->token);
      if (action.guard->mode != use_mode::write) salt = mixed(salt, 0, guarded, 0);
      if (action.guard->mode != use_mode::read) guarded = salt;
    }
    if (action.by == vehicle::host_launch) log_.push_back(line_);
    const std::vector<word> result = result_of(action, salt);
    variables_.store(action.target, result);
    const bool is_one_launch = !action.relaxed && action.where.at != place::kind::all_devices;
    if (launches_ != nullptr && action.computes == formula::mix && !action.extent && is_one_launch)
      launches_->push_back({line_, passes_, result});
  }

  [[nodiscard]] bool reads_failed_data(const task& action) const {
    return (action.keeps && !action.relaxed && variables_.has_failed(action.target)) ||
           (action.extent && variables_.has_failed(*action.extent)) ||
           (action.from &&
            (variables_.has_failed(action.from->source) || variables_.has_failed(action.from->factor))) ||
           (action.guard && action.guard->mode != use_mode::write && variables_.has_failed(action.guard->token));
  }

  [[nodiscard]] std::vector<word> result_of(const task& action, word salt) const {
    const std::vector<word> source = action.from ? variables_.values_of(action.from->source) : std::vector<word>{};
    const word factor = action.from ? variables_.value_of(action.from->factor) : 0;
    std::vector<word> result = variables_.values_of(action.target);
    if (!action.keeps) std::ranges::fill(result, 0);

    switch (action.computes) {
      case formula::copy: result = source; break;
      case formula::set_bytes: std::ranges::fill(result, repeated_byte(salt)); break;
      case formula::add: result[0] += salt; break;
      case formula::choose: result[0] = chosen_below(salt, factor); break;
      case formula::set: result[0] = salt; break;
      case formula::sum:
        for (std::size_t i = 0; i < source.size(); ++i) result[0] += mixed(salt, i, 0, combined(source[i], factor));
        break;
      case formula::mix:
      case formula::mix_twice:
        for (std::size_t i = 0; i < (action.extent ? variables_.value_of(*action.extent) : result.size()); ++i) {
          const std::size_t at = source.empty() ? 0 : source_position(i, source.size(), action.source_is_target());
          const word input = combined(source.empty() || action.from->shared.contains(at) ? 0 : source[at], factor);
          result[i] = action.relaxed ? result[i] + mixed(salt, i, 0, input) : mixed(salt, i, result[i], input);
          if (action.computes == formula::mix_twice) result[i] = mixed(salt, i, result[i], 0);
        }
        break;
    }
    return result;
  }

  const program* program_;
  std::vector<task_launch>* launches_;
  std::vector<std::size_t> passes_;
  variables variables_;
  std::optional<freeze> lent_;  ///< Empty if its view could not be had.
  std::map<std::size_t, const sequence*> graphs_;
  std::vector<word> log_;
  trace trace_;
  std::size_t line_ = 0;
  std::size_t depth_ = 0;
  bool unreported_failure_ = false;  ///< At most one task throws, so any wait that throws reports that one.
};

}  // namespace

trace evaluate(const program& evaluated) { return evaluator(evaluated).run(); }

std::vector<task_launch> launches_in(const program& evaluated) {
  std::vector<task_launch> launches;
  evaluator(evaluated, &launches).run();
  return launches;
}

}  // namespace random_programs

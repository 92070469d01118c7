#include "evaluator.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "printer.hpp"

namespace random_programs {
namespace {

struct variable {
  std::vector<word> values;  ///< A token's is the word that it guards.
  bool failed = false;
  bool dropped = false;
};

class evaluator {
 public:
  explicit evaluator(const program& evaluated, std::vector<task_launch>* launches = nullptr)
      : program_(&evaluated), launches_(launches) {
    for (const datum& data : evaluated.data) variables_.push_back({std::vector<word>(data.size())});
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
      if (program_->data[dropped->data].made_from == origin::wrapped) observe_buffer(dropped->data, outer.line);
      variables_[dropped->data].dropped = true;
    }
  }

  void observe_buffer(data_id id, std::size_t line) {
    const datum& data = program_->data[id];
    const variable& held = variables_[id];
    std::vector<word> buffer = data.initial_buffer();
    for (std::size_t i = 0; i < data.size(); ++i) buffer[data.offset_of(i)] = held.values[i];
    if (held.dropped) std::ranges::fill(buffer, garbage);
    const outcome result = held.failed && !held.dropped ? outcome::unspecified : outcome::succeeded;
    trace_.push_back({line, "the buffer of " + name_of(id), result, std::move(buffer)});
  }

  void finalize() {
    trace_.push_back({0, "finalize", unreported_failure_ ? outcome::threw : outcome::succeeded, {}});
    trace_.push_back({0, "the log", outcome::succeeded, log_});
    for (data_id id = 0; id < program_->data.size(); ++id) {
      if (program_->data[id].made_from == origin::wrapped) observe_buffer(id, 0);
      if (program_->data[id].kind == form::token) {
        trace_.push_back({0, name_of(id), outcome::succeeded, variables_[id].values});
      }
    }
  }

  void run(const statement& next) {
    line_ = next.line;
    std::visit([this](const auto& action) { this->perform(action); }, next.action);
  }

  void run(const sequence& body) {
    for (const statement& each : body) run(each);
  }

  void perform(const create& action) {
    const datum& data = program_->data[action.data];
    std::vector<word>& values = variables_[action.data].values;
    if (data.made_from == origin::shape_and_value) std::ranges::fill(values, data.value);
    if (data.made_from == origin::wrapped) {
      const std::vector<word> buffer = data.initial_buffer();
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = buffer[data.offset_of(i)];
    }
  }

  void perform(const drop& /*action*/) {}

  void perform(const wait& action) {
    const variable& awaited = variables_[action.data];
    if (awaited.failed) {
      unreported_failure_ = false;
      trace_.push_back({line_, name_of(action.data), outcome::threw, {}});
    } else {
      trace_.push_back({line_, name_of(action.data), outcome::succeeded, awaited.values});
    }
  }

  void perform(const fence& /*action*/) { trace_.push_back({line_, "the log", outcome::succeeded, log_}); }

  void perform(const log_value& action) {
    if (!variables_[action.data].failed) log_.push_back(variables_[action.data].values[0]);
  }

  void perform(const swap_data& action) {
    variable& first = variables_[action.first];
    variable& second = variables_[action.second];
    first.values.swap(second.values);
    first.failed = second.failed = first.failed || second.failed;
  }

  void perform(const loop& action) {
    const bool is_counted = action.kind == loop_form::repeat_n || action.kind == loop_form::repeat_scalar;
    const auto goes_on = [&](std::size_t done) {
      return is_counted ? done < action.passes : variables_[action.counter].values[0] != 0;
    };
    for (passes_.push_back(0); goes_on(passes_.back()); ++passes_.back()) {
      if (action.pass_copy) variables_[*action.pass_copy].values[0] = passes_.back();
      run(action.body);
    }
    passes_.pop_back();
  }

  void perform(const branch& action) {
    const word value =
        action.kind == branch_form::switch_on_host ? action.host_index : variables_[action.selector].values[0];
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
    variables_[action.target].failed = fails;
    if (action.guard && action.guard->mode != token_mode::read) variables_[action.guard->token].failed = fails;
    if (fails) return;

    word salt = action.salt;
    if (action.guard && action.sees_host_state()) {
      word& guarded = variables_[action.guard->token].values[0];
      if (action.guard->mode != token_mode::write) salt = mixed(salt, 0, guarded, 0);
      if (action.guard->mode != token_mode::read) guarded = salt;
    }
    if (action.by == vehicle::host_launch) log_.push_back(line_);
    variables_[action.target].values = result_of(action, salt);
    if (launches_ != nullptr && action.computes == formula::mix && !action.extent) {
      launches_->push_back({line_, passes_, variables_[action.target].values});
    }
  }

  [[nodiscard]] bool reads_failed_data(const task& action) const {
    return (action.keeps && variables_[action.target].failed) || (action.extent && variables_[*action.extent].failed) ||
           (action.from && (variables_[action.from->source].failed || variables_[action.from->factor].failed)) ||
           (action.guard && action.guard->mode != token_mode::write && variables_[action.guard->token].failed);
  }

  [[nodiscard]] std::vector<word> result_of(const task& action, word salt) const {
    const std::vector<word> none;
    const std::vector<word>& source = action.from ? variables_[action.from->source].values : none;
    const word factor = action.from ? variables_[action.from->factor].values[0] : 0;
    std::vector<word> result = variables_[action.target].values;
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
        for (std::size_t i = 0; i < (action.extent ? variables_[*action.extent].values[0] : result.size()); ++i) {
          const word read = source.empty() ? 0 : source[source_position(i, source.size(), action.source_is_target())];
          result[i] = mixed(salt, i, result[i], combined(read, factor));
          if (action.computes == formula::mix_twice) result[i] = mixed(salt, i, result[i], 0);
        }
        break;
    }
    return result;
  }

  const program* program_;
  std::vector<task_launch>* launches_;
  std::vector<std::size_t> passes_;
  std::vector<variable> variables_;
  std::map<std::size_t, const sequence*> graphs_;
  std::vector<word> log_;
  trace trace_;
  std::size_t line_ = 0;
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

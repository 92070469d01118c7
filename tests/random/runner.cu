#include <algorithm>
#include <exception>
#include <functional>
#include <map>
#include <sluice/sluice.hpp>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "bodies.hpp"
#include "printer.hpp"
#include "runner.hpp"

#ifdef __CUDACC__
#include "cuda_bodies.cuh"
#endif

namespace random_programs {
namespace {

using scalar = sluice::scalar_view<word>;
template <std::size_t Rank>
using array = sluice::slice<word, Rank>;
template <class View>
using handle = sluice::logical_data<View>;
using any_handle =
    std::variant<std::monostate, handle<scalar>, handle<array<1>>, handle<array<2>>, handle<array<3>>, sluice::token>;

template <class View>
auto indices_of(const handle<View>& data) {
  if constexpr (rank_of<View> == 0) {
    return sluice::box<1>(sluice::interval(1));
  } else {
    return data.shape();
  }
}

class runner {
 public:
  runner(const program& submitted, const sluice::options& chosen)
      : program_(&submitted),
        draws_(chosen.observe.draws),
        buffers_(submitted.data.size()),
        ctx_(chosen),
        handles_(submitted.data.size()) {
    state_.guarded.resize(submitted.data.size());
  }

  run_result run() && {
#ifdef __CUDACC__
    if (ctx_.uses_gpu() && program_->data.size() % 2 == 0) make_first_stream_tasks_urgent();
#endif
    submit(program_->statements);
    line_ = 0;
    observe("finalize", [this] {
      ctx_.finalize();
      return std::vector<word>{};
    });
    if (draws_ && !ctx_.to_dot().ends_with("}\n")) throw std::logic_error("the drawing is cut short");
    observe_log();
    for (data_id id = 0; id < program_->data.size(); ++id) {
      if (program_->data[id].made_from == origin::wrapped) observe_buffer(id);
      if (program_->data[id].kind == form::token) note(name_of(id), {state_.guarded[id]});
    }
    return {std::move(trace_), ctx_.statistics()};
  }

 private:
  /// Sluice tells kinds of stream task apart by their line, so all come from this one.
  template <class... Arguments>
  [[nodiscard]] auto stream_task(const Arguments&... arguments) const {
    return ctx_.task(arguments...);
  }

  void make_first_stream_tasks_urgent() const {
    const sluice::token popular = ctx_.token();
    stream_task(popular.write())->*[](cudaStream_t) {};
    for (int reader = 0; reader < 8; ++reader)
      ctx_.task(popular.read(), popular.read(), popular.read())->*[](cudaStream_t) {};
  }

  void note(const std::string& subject, std::vector<word> values) {
    trace_.push_back({line_, subject, outcome::succeeded, std::move(values)});
  }

  template <class Call>
  void observe(const std::string& subject, const Call& call) {
    try {
      note(subject, call());
    } catch (const sluice::task_error& failure) {
      if (!is_planted(failure)) throw;
      trace_.push_back({line_, subject, outcome::threw, {}});
    }
  }

  static bool is_planted(const sluice::task_error& failure) {
    try {
      std::rethrow_exception(failure.cause());
    } catch (const planted_failure&) {
      return true;
    } catch (...) {
      return false;
    }
  }

  void observe_buffer(data_id id) { note("the buffer of " + name_of(id), buffers_[id]); }

  void observe_log() {
    const std::lock_guard lock(state_.log_mutex);
    note("the log", state_.log);
  }

  template <class View>
  const handle<View>& get(data_id id) const {
    return std::get<handle<View>>(handles_[id]);
  }

  template <class Use>
  void with_handle(data_id id, const Use& use) const {
    switch (program_->data[id].kind) {
      case form::scalar: return use(get<scalar>(id));
      case form::vector: return use(get<array<1>>(id));
      case form::matrix: return use(get<array<2>>(id));
      default: return use(get<array<3>>(id));
    }
  }

  [[nodiscard]] sluice::exec_place place_of(place where) const {
    if (where.at == place::kind::host) return sluice::exec_place::host();
    if (where.at == place::kind::device) return sluice::exec_place::device(where.ordinal % ctx_.device_count());
    return {};
  }

  void submit(const sequence& statements) {
    for (const statement& each : statements) {
      line_ = each.line;
      std::visit([this](const auto& action) { this->perform(action); }, each.action);
    }
  }

  void perform(const create& action) {
    const data_id id = action.data;
    const datum& data = program_->data[id];
    if (data.made_from == origin::wrapped) buffers_[id] = data.initial_buffer();
    switch (data.kind) {
      case form::scalar: return make(id, scalar(buffers_[id].data()), sluice::shape_of<scalar>{});
      case form::vector: return make_array(id, std::make_index_sequence<1>{});
      case form::matrix: return make_array(id, std::make_index_sequence<2>{});
      case form::cube: return make_array(id, std::make_index_sequence<3>{});
      case form::token: handles_[id] = ctx_.token().set_symbol(name_of(id));
    }
  }

  template <std::size_t... D>
  void make_array(data_id id, std::index_sequence<D...> /*dimensions*/) {
    const datum& data = program_->data[id];
    array<sizeof...(D)> buffer;
    if (data.made_from == origin::wrapped) {
      buffer = sluice::make_slice(buffers_[id].data(), std::make_tuple(data.extents[D]...), data.strides[D]...);
    }
    make(id, buffer, sluice::shape_of<array<sizeof...(D)>>(data.extents[D]...));
  }

  template <class View>
  void make(data_id id, const View& buffer, const sluice::shape_of<View>& extents) {
    const datum& data = program_->data[id];
    handle<View> made;
    switch (data.made_from) {
      case origin::wrapped: made = ctx_.logical_data(buffer); break;
      case origin::shape_only: made = ctx_.logical_data(extents); break;
      case origin::shape_and_value: made = ctx_.logical_data(extents, data.value); break;
    }
    handles_[id] = std::move(made).set_symbol(name_of(id));
  }

  void perform(const drop& action) {
    handles_[action.data] = std::monostate{};
    if (program_->data[action.data].made_from != origin::wrapped) return;
    observe_buffer(action.data);
    std::ranges::fill(buffers_[action.data], garbage);
  }

  void perform(const wait& action) {
    observe(name_of(action.data), [&] {
      std::vector<word> values;
      if (program_->data[action.data].kind == form::token) {
        ctx_.wait(get<sluice::void_interface>(action.data));
        values.push_back(state_.guarded[action.data]);
      } else {
        with_handle(action.data, [&](const auto& data) { values = std::vector<word>{ctx_.wait(data)}; });
      }
      return values;
    });
  }

  void perform(const fence& /*action*/) {
    ctx_.fence();
    observe_log();
  }

  void perform(const swap_data& action) {
    with_handle(action.first, [&](const auto& first) {
      ctx_.swap(first, std::get<std::decay_t<decltype(first)>>(handles_[action.second]));
    });
  }

  void perform(const log_value& action) {
    ctx_.log(get<scalar>(action.data))->*[state = &state_](word value) {
      const std::lock_guard lock(state->log_mutex);
      state->log.push_back(value);
    };
  }

  void perform(const loop& action) {
    if (!action.pass_copy) return repeat(action, std::function<void()>([&] { submit(action.body); }));
    repeat(action, std::function<void(const sluice::pass_number&)>([&](const sluice::pass_number& pass) {
             ctx_.parallel_for(place_of(action.tested_at), sluice::box(1), get<scalar>(*action.pass_copy).write(),
                               pass.read())
                     .set_symbol("pass of line " + std::to_string(line_))
                     ->*choose_loop{0};
             submit(action.body);
           }));
  }

  template <class Body>
  void repeat(const loop& action, const Body& body) {
    if (action.kind == loop_form::repeat_n) return ctx_.repeat_n(action.passes, body);
    const handle<scalar>& counter = get<scalar>(action.counter);
    if (action.kind == loop_form::repeat_scalar) return ctx_.repeat_n(counter, body);
    if (action.kind == loop_form::while_scalar) return ctx_.while_loop(counter, body);
    ctx_.while_loop(test_of(action.counter, action.tested_at), body);
  }

  sluice::loop_test test_of(data_id tested, place where) const {
    return ctx_.condition(place_of(where), get<scalar>(tested).read())->*is_not_zero{};
  }

  void perform(const branch& action) {
    const auto body = [&](std::size_t number) { return [&, number] { submit(action.cases[number]); }; };
    const auto choose = [&](const auto& test) {
      action.cases.size() == 1 ? ctx_.if_then(test, body(0)) : ctx_.if_else(test, body(0), body(1));
    };
    switch (action.kind) {
      case branch_form::if_scalar: return choose(get<scalar>(action.selector));
      case branch_form::if_condition: return choose(test_of(action.selector, action.tested_at));
      case branch_form::switch_scalar: return ctx_.switch_case(get<scalar>(action.selector), body(0), body(1), body(2));
      case branch_form::switch_on_host: return ctx_.switch_case(action.host_index, body(0), body(1), body(2));
    }
  }

  void perform(const record_graph& action) {
    if (action.by_scope) {
      sluice::graph_capture capture{ctx_};
      submit(action.body);
      graphs_[action.graph] = capture.finish();
    } else {
      graphs_[action.graph] = ctx_.record([&] { submit(action.body); });
    }
  }

  void perform(const launch_graph& action) {
    graphs_.at(action.graph).launch();
    if (action.then_drops) graphs_.erase(action.graph);
  }

  void perform(const task& action) {
    if (action.computes == formula::set) return ctx_.set(get<scalar>(action.target), action.salt);
    if (action.computes == formula::add) {
      const handle<scalar>& counter = get<scalar>(action.target);
      launch(action, ctx_.parallel_for(place_of(action.where), indices_of(counter), output(action, counter)),
             add_loop{action.salt, action.keeps});
    } else if (action.computes == formula::choose) {
      launch(action,
             ctx_.parallel_for(place_of(action.where), sluice::box(1), get<scalar>(action.target).write(),
                               get<scalar>(action.from->factor).read()),
             choose_loop{action.salt});
    } else if (action.extent) {
      launch(action,
             ctx_.parallel_for(place_of(action.where), sluice::extent_from(get<scalar>(*action.extent)),
                               get<array<1>>(action.target).rw()),
             mix_loop<std::size_t>{mixer::first_pass(action, action.salt)});
    } else if (action.computes == formula::sum) {
      with_handle(action.from->source, [&](const auto& source) { this->submit_sum(action, source); });
    } else {
      with_handle(action.target, [&](const auto& target) { this->submit_update(action, target); });
    }
  }

  template <class View>
  static sluice::dependency<View> output(const task& action, const handle<View>& target) {
    return action.keeps ? target.rw() : target.write();
  }

  template <class View>
  void submit_sum([[maybe_unused]] const task& action, [[maybe_unused]] const handle<View>& source) {
    if constexpr (rank_of<View> > 0) {
      const handle<scalar>& total = get<scalar>(action.target);
      if (action.keeps) {
        submit_sum(action, source, total.reduce(sluice::reducer::sum<word>{}, sluice::no_init{}));
      } else {
        submit_sum(action, source, total.reduce(sluice::reducer::sum<word>{}));
      }
    }
  }

  template <class View, class Reduction>
  void submit_sum(const task& action, const handle<View>& source, const Reduction& total) {
    const handle<scalar>& factor = get<scalar>(action.from->factor);
    launch(action, ctx_.parallel_for(place_of(action.where), source.shape(), total, source.read(), factor.read()),
           loop_over<sum_loop, View>{action.salt});
  }

  template <class View>
  void submit_update(const task& action, const handle<View>& target) {
    if (!action.from) return submit_with(action, target, output(action, target));
    submit_with(action, target, output(action, target), get<View>(action.from->source).read(),
                get<scalar>(action.from->factor).read());
  }

  template <class View, class... Dependencies>
  void submit_with(const task& action, const handle<View>& target, const Dependencies&... uses) {
    const sluice::exec_place where = place_of(action.where);
    if (action.by == vehicle::parallel_for) {
      return launch(action, ctx_.parallel_for(where, indices_of(target), uses...),
                    loop_over<mix_loop, View>{mixer::first_pass(action, action.salt)});
    }
#ifdef __CUDACC__
    if (ctx_.uses_gpu() && !action.sees_host_state()) {
      if (action.by == vehicle::stream_task) return launch(action, stream_task(where, uses...), stream_body{&action});
      if (action.computes == formula::mix)
        return launch(action, ctx_.cuda_kernel(where, uses...), kernel_body{&action});
      return launch(action, ctx_.cuda_kernel_chain(where, uses...), kernel_chain_body{&action});
    }
#endif
    const cpu_body body(action, line_, state_);
    if (action.by == vehicle::host_launch) return launch(action, ctx_.host_launch(uses...), body);
    // A CPU task can run on a device only where the CPU stands in for it.
    const bool misplaced = ctx_.uses_gpu() && action.where.at == place::kind::device;
    launch(action, ctx_.task(misplaced ? sluice::exec_place{} : where, uses...), body);
  }

  template <class Builder, class Body>
  void launch(const task& action, Builder builder, const Body& body) {
    Builder& complete = action.guard ? builder.add_deps(use_of(*action.guard)) : builder;
    complete.set_symbol("line " + std::to_string(line_))->*body;
  }

  [[nodiscard]] sluice::dependency<sluice::void_interface> use_of(token_use guard) const {
    const sluice::token& token = get<sluice::void_interface>(guard.token);
    if (guard.mode == token_mode::read) return token.read();
    return guard.mode == token_mode::write ? token.write() : token.rw();
  }

  const program* program_;
  bool draws_;
  trace trace_;
  std::size_t line_ = 0;
  // Tasks use these two until the context has ended, so they come before it.
  std::vector<std::vector<word>> buffers_;
  host_state state_;
  sluice::context ctx_;
  std::vector<any_handle> handles_;
  std::map<std::size_t, sluice::graph> graphs_;
};

}  // namespace

run_result run(const program& submitted, const sluice::options& chosen) { return runner(submitted, chosen).run(); }

}  // namespace random_programs

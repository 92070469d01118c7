// CUDASTF's stackable_ctx, whose scopes are loops or plain groups of tasks.
#pragma once

#include <concepts>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <functional>
#include <memory>
#include <sluice/context.hpp>
#include <utility>
#include <vector>

namespace sluice::cudastf {

template <data_view View>
using stackable_logical_data = logical_data<View>;

/// It tells the handles of cond_handle(), which are addresses, from CUDA's own.
inline constexpr unsigned long long own_handle_mark = 0xC0DEULL << 48;

/// A loop whose body is the tasks submitted during its life. An exception that ends it discards them.
class [[nodiscard]] loop_scope {
 public:
  loop_scope(std::shared_ptr<detail::runtime> owner, const detail::control_header& header)
      : recording_(std::move(owner), header) {}
  loop_scope(const loop_scope&) = delete;
  loop_scope& operator=(const loop_scope&) = delete;
  virtual ~loop_scope() {
    if (is_ending_normally()) recording_.finish_without_throwing(flag_.untyped());
  }

 protected:
  [[nodiscard]] bool is_ending_normally() const { return std::uncaught_exceptions() == exceptions_; }

  loop_test::flag flag_;

 private:
  detail::recording_scope recording_;
  int exceptions_ = std::uncaught_exceptions();
};

inline namespace SLUICE_COMPILER {

/// A do-while loop. The last `update_cond(dependencies...)->*body` in it says whether to go on, or else a kernel that
/// calls `cudaGraphSetConditional` with cond_handle().
class [[nodiscard]] while_scope : public loop_scope {
  template <class Condition>
  struct [[nodiscard]] update {
    Condition condition;
    while_scope* loop;

    template <class Body>
    void operator->*(Body body) const {
      loop->decide_by(condition->*std::move(body));
    }
  };

 public:
  while_scope(const context& ctx, std::shared_ptr<detail::runtime> owner, detail::source_site site)
      : loop_scope(owner, {"while_graph_scope", site, detail::control_kind::post_test}),
        ctx_(ctx),
        owner_(std::move(owner)),
        site_(site),
        answer_(ctx.logical_data(shape_of<scalar_view<bool>>{}, site).set_symbol("the loop's condition")) {}

  ~while_scope() override {
    try {
      if (read_handle_ && is_ending_normally()) read_handle_();
    } catch (const std::exception& failure) {
      // Without a test the loop fails, and a later wait or finalize says so.
      std::fprintf(stderr, "sluice: %s\n", failure.what());
    }
  }

  SLUICE_TASK_TEMPLATE update<condition_builder<SLUICE_TASK_SIGNATURE>> update_cond(SLUICE_TASK_PARAMETERS) {
    return {{owner_, detail::task_kind::condition, SLUICE_TASK_ARGUMENTS}, this};
  }

  template <class Value = unsigned>
  unsigned long long cond_handle() {
    if (handle_ != 0) return handle_;
    const auto value = ctx_.logical_data(shape_of<scalar_view<Value>>{}, site_).set_symbol("the loop's handle");
    handle_ = own_handle_mark | reinterpret_cast<std::uintptr_t>(detail::expose_scalar(value.untyped(), site_));
    // Any task of the loop may set it, so each reads this, in whatever memory it runs.
    const auto turn = ctx_.token(site_);
    detail::expose_scalar(turn.untyped(), site_);
    ctx_.parallel_for(box(1), value.write(), turn.write()).set_symbol("set")->*detail::fill_elements<Value>{1};
    read_handle_ = [this, value, turn] {
      if (!flag_) decide_by(ctx_.condition(value.rw(), turn.rw())->*detail::is_not_zero<Value>{});
    };
    return handle_;
  }

 private:
  void decide_by(const loop_test& test) {
    test.evaluate(answer_);
    flag_ = answer_;
  }

  context ctx_;
  std::shared_ptr<detail::runtime> owner_;
  detail::source_site site_;
  loop_test::flag answer_;
  unsigned long long handle_ = 0;
  std::function<void()> read_handle_;
};

class stackable_ctx : public context {
  using site_type = detail::source_site;

 public:
  /// Sluice turns what repeats into graphs by itself, and building one to run it once only costs time. So the tasks of
  /// a plain scope are submitted as they come.
  struct [[maybe_unused]] graph_scope_guard {
    explicit graph_scope_guard(const stackable_ctx& /*owner*/) {}
  };
  struct while_graph_scope_guard : while_scope {
    explicit while_graph_scope_guard(const stackable_ctx& owner, site_type site = site_type::current())
        : while_scope(owner, owner.runtime(), site) {}
  };

  struct repeat_graph_scope_guard : loop_scope {
    template <std::integral Count>
    repeat_graph_scope_guard(const stackable_ctx& owner, Count count, site_type site = site_type::current())
        : loop_scope(owner.runtime(), {"repeat_graph_scope", site, detail::control_kind::counted,
                                       detail::checked_count(static_cast<long long>(count), site)}) {}
  };

  using context::context;

  [[nodiscard]] graph_scope_guard graph_scope() const { return graph_scope_guard(*this); }
  while_scope while_graph_scope(site_type site = site_type::current()) const { return {*this, runtime(), site}; }

  template <std::integral Count>
  [[nodiscard]] repeat_graph_scope_guard repeat_graph_scope(Count count, site_type site = site_type::current()) const {
    return {*this, count, site};
  }

  void push() const { scopes_->emplace_back(); }

  /// With a default value of 0, the loop never runs.
  template <class Value = unsigned>
  void push_while(unsigned long long* handle, unsigned default_value = 1, unsigned /*flags*/ = 0,
                  site_type site = site_type::current()) const {
    pushed_scope pushed;
    if (default_value == 0) {
      const detail::control_header never{"push_while", site, detail::control_kind::counted, 0};
      pushed.outer = std::make_unique<loop_scope>(runtime(), never);
    }
    pushed.loop = std::make_unique<while_scope>(*this, runtime(), site);
    *handle = pushed.loop->template cond_handle<Value>();
    scopes_->push_back(std::move(pushed));
  }

  void pop() const {
    if (scopes_->empty()) throw usage_error("pop: no scope is open. Call push() first.");
    scopes_->pop_back();
  }

 private:
  struct pushed_scope {
    std::unique_ptr<loop_scope> outer;
    std::unique_ptr<while_scope> loop;
  };

  // A vector by itself would end the outermost first.
  struct scope_stack : std::vector<pushed_scope> {
    ~scope_stack() {
      while (!empty()) pop_back();
    }
  };

  std::shared_ptr<scope_stack> scopes_ = std::make_shared<scope_stack>();
};

}  // namespace SLUICE_COMPILER

SLUICE_HOST_DEVICE inline void set_conditional(unsigned long long handle, unsigned value) {
#ifdef __CUDA_ARCH__
  if (handle >> 48 != own_handle_mark >> 48) return cudaGraphSetConditional(handle, value);
#endif
  *reinterpret_cast<unsigned*>(handle ^ own_handle_mark) = value;  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace sluice::cudastf

// A loop may be unrolled, or driven by the host, so its test is a scalar rather than a node's handle.
#define cudaGraphSetConditional sluice::cudastf::set_conditional  // NOLINT(readability-identifier-naming)

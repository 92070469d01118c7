// CUDASTF's spellings of what Sluice has under other names. This layer adds no runtime logic.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <sluice/sluice.hpp>
#include <string>
#include <type_traits>
#include <utility>

namespace sluice::cudastf {

using namespace sluice;  // NOLINT(google-build-using-namespace): one using-directive must bring in everything

class stream_ctx : public context {
 public:
  stream_ctx() : context(options{.backend = sluice::backend::stream}) {}
  explicit stream_ctx(cudaStream_t stream) : context(options{.backend = sluice::backend::stream, .stream = stream}) {}
};

class graph_ctx : public context {
 public:
  graph_ctx() : context(options{.backend = sluice::backend::graph}) {}
  explicit graph_ctx(cudaStream_t stream) : context(options{.backend = sluice::backend::graph, .stream = stream}) {}
};

/// A loop whose body is the tasks submitted during its life. An exception that ends it discards them.
class [[nodiscard]] loop_scope {
 public:
  loop_scope(std::shared_ptr<detail::runtime> owner, const detail::control_header& header)
      : recording_(std::move(owner), header) {}
  loop_scope(const loop_scope&) = delete;
  loop_scope& operator=(const loop_scope&) = delete;
  ~loop_scope() {
    if (std::uncaught_exceptions() == exceptions_) recording_.finish_without_throwing(flag_.untyped());
  }

 protected:
  loop_test::flag flag_;

 private:
  detail::recording_scope recording_;
  int exceptions_ = std::uncaught_exceptions();
};

/// A do-while loop. The last `update_cond(dependencies...)->*body` in it says whether to go on.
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
        owner_(std::move(owner)),
        answer_(ctx.logical_data(shape_of<scalar_view<bool>>{}, site).set_symbol("the loop's condition")) {}

  SLUICE_TASK_TEMPLATE update<condition_builder<SLUICE_TASK_SIGNATURE>> update_cond(SLUICE_TASK_PARAMETERS) {
    return {{owner_, detail::task_kind::condition, SLUICE_TASK_ARGUMENTS}, this};
  }

 private:
  void decide_by(const loop_test& test) {
    test.evaluate(answer_);
    flag_ = answer_;
  }

  std::shared_ptr<detail::runtime> owner_;
  loop_test::flag answer_;
};

class stackable_ctx : public context {
  using site_type = detail::source_site;

 public:
  using context::context;

  while_scope while_graph_scope(site_type site = site_type::current()) const { return {*this, runtime(), site}; }

  template <std::integral Count>
  loop_scope repeat_graph_scope(Count count, site_type site = site_type::current()) const {
    const std::uint64_t passes = detail::checked_count(static_cast<long long>(count), site);
    return {runtime(), {"repeat_graph_scope", site, detail::control_kind::counted, passes}};
  }
};

/// Throws cuda_error unless `status`, from CUDA or one of its libraries, means success.
template <class Status>
  requires std::is_enum_v<Status>
void cuda_safe_call(Status status, detail::source_site site = detail::source_site::current()) {
  if (static_cast<int>(status) == 0) return;
  std::string what = "status " + std::to_string(static_cast<int>(status));
  if constexpr (requires { cudaGetErrorString(status); }) what = cudaGetErrorString(status);
  throw cuda_error("a CUDA call at " + std::string(site.file) + ":" + std::to_string(site.line) + " failed: " + what,
                   static_cast<int>(status));
}

}  // namespace sluice::cudastf

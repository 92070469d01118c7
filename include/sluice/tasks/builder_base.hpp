// What all kinds of task share between `ctx.task(...)` and `->*`.
#pragma once

#include <cstddef>
#include <memory>
#include <sluice/box.hpp>
#include <sluice/detail/runtime_api.hpp>
#include <sluice/extent_from.hpp>
#include <sluice/logical_data.hpp>
#include <string>
#include <type_traits>
#include <utility>

namespace sluice::detail {

/// An argument that the caller left out.
struct absent {};
/// Marks a task that only stores a value that the user gave.
struct given_value {};

template <class A>
concept task_argument = task_dependency<A> || std::is_base_of_v<exec_place, A> || index_space<A> ||
                        std::is_same_v<A, absent> || std::is_same_v<A, given_value>;

/// The compile-time facts among a task's arguments. `Rank` is 0 if there was no shape.
template <bool HostOnly, std::size_t Rank, class... Dependencies>
struct signature {};

template <class Signature, class... Arguments>
struct read_signature {
  using type = Signature;
};

// Not a constraint on the next specialization: nvcc 13.0 can misjudge that, and then drops dependencies.
template <bool HostOnly, std::size_t Rank, class... Dependencies, class... Rest>
struct read_signature<signature<HostOnly, Rank, Dependencies...>, absent, Rest...> {
  using type = signature<HostOnly, Rank, Dependencies...>;
};

template <bool HostOnly, std::size_t Rank, class... Dependencies, class Next, class... Rest>
struct read_signature<signature<HostOnly, Rank, Dependencies...>, Next, Rest...> {
  static_assert(task_argument<Next>,
                "sluice: a task's arguments are a place, a shape, and dependencies such as x.read() or x.rw()");

  static auto extended() {
    if constexpr (is_computed_extent<Next>) {
      static_assert(Rank == 0, "sluice: a task has only one shape");
      return signature<HostOnly, 1, Dependencies..., Next>{};
    } else if constexpr (task_dependency<Next>) {
      return signature<HostOnly, Rank, Dependencies..., Next>{};
    } else if constexpr (index_space<Next>) {
      static_assert(Rank == 0, "sluice: a task has only one shape");
      return signature<HostOnly, Next::rank, Dependencies...>{};
    } else {
      return signature<std::is_same_v<Next, host_place>, Rank, Dependencies...>{};
    }
  }
  using type = typename read_signature<decltype(extended()), Rest...>::type;
};

template <class... Arguments>
using signature_of = typename read_signature<signature<false, 0>, Arguments...>::type;

template <class Builder>
class builder_base {
 public:
  template <class... Arguments>
  builder_base(const std::shared_ptr<runtime>& owner, task_kind kind, source_site site, Arguments&&... arguments) {
    request_.owner = owner;
    request_.kind = kind;
    request_.site = site;
    (take(arguments), ...);
  }

  /// Names the task in messages.
  Builder& set_symbol(std::string symbol) {
    request_.symbol = std::move(symbol);
    return static_cast<Builder&>(*this);
  }

  /// Adds dependencies that are known only at run time. The body gets no arguments for them; see get().
  template <task_dependency... Added>
  Builder& add_deps(Added... added) {
    static_assert(!(Added::reduces || ...), "sluice: reduce() cannot be passed to add_deps");
    static_assert(!(is_computed_extent<Added> || ...), "sluice: extent_from() cannot be passed to add_deps");
    (take(added), ...);
    return static_cast<Builder&>(*this);
  }

  /// Within the body: the view of the task's dependency number `index`.
  template <data_view View>
  static View get(std::size_t index) {
    return make_view<View>(current_view(index, *view_traits<View>::type()));
  }

 protected:
  task_request request_;
  index_range range_;

 private:
  template <class Argument>
  void take([[maybe_unused]] Argument& argument) {
    if constexpr (task_dependency<Argument>) {
      request_.accesses.push_back(std::move(argument.access));
    } else if constexpr (index_space<Argument>) {
      const auto bounds = to_box(argument);
      range_.rank = Argument::rank;
      for (std::size_t d = 0; d < Argument::rank; ++d) {
        range_.begin[d] = bounds.get_begin(d);
        range_.extents[d] = bounds.extent(d);
      }
    } else if constexpr (std::is_base_of_v<exec_place, Argument>) {
      request_.where = argument.get();
    } else if constexpr (std::is_same_v<Argument, given_value>) {
      request_.stores_given_value = true;
    }
  }
};

}  // namespace sluice::detail

#pragma once

#include <optional>
#include <sluice/compiler.hpp>
#include <sluice/detail/data_description.hpp>
#include <span>

#include "graph/labels.hpp"
#include "support/utility.hpp"

namespace sluice::detail {

class runtime;

/// Marks this thread as running a user's body, which may ask for its views but must not call into its context.
class task_scope : immovable {
 public:
  task_scope(const runtime* owner, std::span<const view> views, std::span<const datum_label> names = {})
      : owner_(owner), views_(views), names_(names), outer_(innermost) {
    innermost = this;
  }
  ~task_scope() { innermost = outer_; }

  /// Null outside any body.
  static const task_scope* current() { return innermost; }

  /// For a new thread that runs part of a body, and ends before it.
  static void join(const task_scope* of_the_body) { innermost = of_the_body; }

  static bool is_inside(const runtime* owner) {
    const task_scope* scope = innermost;
    while (scope != nullptr && scope->owner_ != owner) scope = scope->outer_;
    return scope != nullptr;
  }

  [[nodiscard]] std::span<const view> views() const { return views_; }
  /// One for each view, or none.
  [[nodiscard]] std::span<const datum_label> names() const { return names_; }

  std::optional<cudaStream_t> stream;  ///< For a body that takes one.

 private:
  static inline thread_local const task_scope* innermost = nullptr;

  const runtime* owner_;
  std::span<const view> views_;
  std::span<const datum_label> names_;
  const task_scope* outer_;
};

}  // namespace sluice::detail

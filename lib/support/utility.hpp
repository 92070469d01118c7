#pragma once

#include <utility>

namespace sluice::detail {

/// A visitor for std::visit, made of lambdas.
template <class... Cases>
struct overloaded : Cases... {
  using Cases::operator()...;
};

template <class... Cases>
overloaded(Cases...) -> overloaded<Cases...>;

/// The one `T` of the process. It is never destroyed, so static contexts and handles can use it at exit.
template <class T>
T& immortal() {
  static T* const object = new T;
  return *object;
}

/// Runs `Action` at the end of its scope, however that ends.
template <class Action>
class on_exit {
 public:
  explicit on_exit(Action action) : action_(std::move(action)) {}
  on_exit(const on_exit&) = delete;
  on_exit& operator=(const on_exit&) = delete;
  ~on_exit() { action_(); }

 private:
  Action action_;
};

/// A base for types whose address matters.
struct immovable {
  immovable() = default;
  immovable(const immovable&) = delete;
  immovable& operator=(const immovable&) = delete;
  ~immovable() = default;
};

}  // namespace sluice::detail

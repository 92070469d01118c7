#pragma once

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

/// A base for types whose address matters.
struct immovable {
  immovable() = default;
  immovable(const immovable&) = delete;
  immovable& operator=(const immovable&) = delete;
  ~immovable() = default;
};

}  // namespace sluice::detail

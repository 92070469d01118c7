#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

namespace sluice::detail {

template <class Signature>
class function_ref;

/// A callable that is borrowed for the length of a call, without the allocation of a std::function.
template <class Result, class... Arguments>
class function_ref<Result(Arguments...)> {
 public:
  template <class Callable>
    requires(!std::same_as<Callable, function_ref>)
  function_ref(const Callable& callable)
      : object_(std::addressof(callable)), call_([](const void* object, Arguments... arguments) -> Result {
          return (*static_cast<const Callable*>(object))(std::forward<Arguments>(arguments)...);
        }) {}

  Result operator()(Arguments... arguments) const { return call_(object_, std::forward<Arguments>(arguments)...); }

 private:
  const void* object_;
  Result (*call_)(const void*, Arguments...);
};

}  // namespace sluice::detail

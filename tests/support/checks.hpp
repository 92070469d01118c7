// Checks on errors, and synchronization that fails a test instead of hanging it.
#pragma once

#include <condition_variable>
#include <functional>
#include <initializer_list>
#include <mutex>
#include <string>
#include <string_view>
#include <typeinfo>

namespace sluice::test {

struct location {
  const char* file;
  int line;

  static location current(const char* file = __builtin_FILE(), int line = __builtin_LINE()) { return {file, line}; }
};

using phrases = std::initializer_list<std::string_view>;

/// `file:line` of the line after the caller's.
std::string next_line(location caller = location::current());

void expect_phrases(const std::string& text, phrases expected, location caller = location::current());

void expect_error(const std::type_info& type, phrases expected, const std::function<void()>& action, location caller);

/// `action` must throw exactly `Error`, a sluice::error, with each of the phrases in its message.
template <class Error>
void expect_error(phrases expected, const std::function<void()>& action, location caller = location::current()) {
  expect_error(typeid(Error), expected, action, caller);
}

/// Runs `checks` in a new process, which must then exit normally. Call it first in a test: the process repeats
/// whatever comes before.
void in_a_new_process(const std::function<void()>& checks);

/// A std::latch whose wait gives up.
class latch {
 public:
  explicit latch(int count = 1) : count_(count) {}

  void count_down();
  /// Whether the count reached zero, in a time that no working run comes near.
  [[nodiscard]] bool wait();

 private:
  std::mutex mutex_;
  std::condition_variable reached_zero_;
  int count_;
};

}  // namespace sluice::test

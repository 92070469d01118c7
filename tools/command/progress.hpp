#pragma once

#include <chrono>
#include <string>

namespace sluice::command {

/// Shows on stderr how far some work has got, once it has taken a second.
class progress_meter {
 public:
  explicit progress_meter(std::string work);
  progress_meter(const progress_meter&) = delete;
  progress_meter& operator=(const progress_meter&) = delete;
  ~progress_meter();

  void operator()(double share);

 private:
  std::string work_;
  bool on_terminal_;
  bool has_shown_ = false;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace sluice::command

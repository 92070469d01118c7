#include "progress.hpp"

#include <unistd.h>

#include <cstdio>
#include <utility>

namespace sluice::command {

using namespace std::chrono_literals;

progress_meter::progress_meter(std::string work)
    : work_(std::move(work)), on_terminal_(isatty(STDERR_FILENO) != 0), next_(std::chrono::steady_clock::now() + 1s) {}

progress_meter::~progress_meter() {
  if (has_shown_ && on_terminal_) std::fputs("\r\033[K", stderr);
}

void progress_meter::operator()(double share) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_) return;
  // A log gets whole lines, and few of them.
  next_ = now + (on_terminal_ ? 200ms : 5s);
  has_shown_ = true;
  std::fprintf(stderr, on_terminal_ ? "\rsluice: %s: %3.0f%%" : "sluice: %s: %3.0f%%\n", work_.c_str(), 100 * share);
}

}  // namespace sluice::command

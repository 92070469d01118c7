// SLUICE_TRACE_FILE, in the Trace Event format that Perfetto opens.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>

#include "graph/labels.hpp"
#include "observe/growing_file.hpp"

namespace sluice::detail {

struct timed_work {
  std::string name;
  const char* category = "";
  source_site site;
  std::size_t bytes = 0;         ///< Of a copy.
  std::optional<device_id> gpu;  ///< Without one, it ran on the calling thread.
};

/// One thread at a time.
class timeline : immovable {
 public:
  explicit timeline(const std::string& file_name);
  ~timeline() { flush(); }

  /// The times are those of the steady clock.
  void add(const timed_work& work, std::chrono::nanoseconds begin, std::chrono::nanoseconds end);
  void flush();

 private:
  struct rows;

  growing_file* file_;
  rows* rows_;
  std::string unwritten_;
};

}  // namespace sluice::detail

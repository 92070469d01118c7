#include "observe/timeline.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "dump/wording.hpp"

namespace sluice::detail {
namespace {

using std::chrono::nanoseconds;

constexpr std::size_t host_process = 1;
constexpr std::size_t first_device_process = 2;
constexpr std::size_t most_unwritten_text = std::size_t{256} << 10;

std::string microseconds_text(nanoseconds time) {
  const auto count = std::max<nanoseconds::rep>(time.count(), 0);
  return std::to_string(count / 1000) + "." + std::to_string(1000 + count % 1000).substr(1);
}

std::string event_start(const char* phase, const std::string& name, std::size_t process, std::size_t thread) {
  return std::string(",\n{\"ph\":\"") + phase + "\",\"name\":" + json_string(name) +
         ",\"pid\":" + std::to_string(process) + ",\"tid\":" + std::to_string(thread);
}

std::string naming_event(const char* what, std::size_t process, std::size_t thread, const std::string& name) {
  return event_start("M", what, process, thread) + R"(,"args":{"name":)" + json_string(name) + "}}";
}

}  // namespace

/// Events of one row must not overlap, so a device has as many rows as it ran things at once. Contexts share them.
struct timeline::rows {
  std::mutex mutex;
  nanoseconds origin = std::chrono::steady_clock::now().time_since_epoch();
  std::map<device_id, std::vector<nanoseconds>> busy_until;
  std::set<std::tuple<const growing_file*, std::size_t, std::size_t>> named;
};

timeline::timeline(const std::string& file_name)
    : file_(&growing_file::at(file_name, "SLUICE_TRACE_FILE",
                              "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[" +
                                  naming_event("process_name", host_process, 0, "host").substr(1),
                              "\n]}\n")),
      rows_(&immortal<rows>()) {}

void timeline::add(const timed_work& work, nanoseconds begin, nanoseconds end) {
  const std::size_t process = work.gpu ? first_device_process + index_of_id(*work.gpu) : host_process;
  auto row = static_cast<std::size_t>(gettid());
  {
    const std::lock_guard lock(rows_->mutex);
    if (work.gpu) {
      std::vector<nanoseconds>& ends = rows_->busy_until[*work.gpu];
      const auto index = static_cast<std::size_t>(
          std::ranges::find_if(ends, [begin](nanoseconds each) { return each <= begin; }) - ends.begin());
      (index < ends.size() ? ends[index] : ends.emplace_back()) = end;
      row = 1000 * process + index;  // Viewers expect a thread's id to be unique across processes.
    }
    if (rows_->named.emplace(file_, process, row).second) {
      if (work.gpu)
        unwritten_ += naming_event("process_name", process, row, "device " + std::to_string(index_of_id(*work.gpu)));
      unwritten_ += naming_event("thread_name", process, row,
                                 work.gpu               ? "row"
                                 : gettid() == getpid() ? "main thread"
                                                        : "worker");
    }
  }
  unwritten_ += event_start("X", work.name, process, row) + R"(,"cat":")" + work.category + R"(","ts":)" +
                microseconds_text(begin - rows_->origin) + ",\"dur\":" + microseconds_text(end - begin) + ",\"args\":{";
  if (work.site.line != 0)
    unwritten_ += "\"source\":" + json_string(work.site.file + (":" + std::to_string(work.site.line)));
  if (work.bytes != 0) unwritten_ += "\"bytes\":" + std::to_string(work.bytes);
  unwritten_ += "}}";
  if (unwritten_.size() > most_unwritten_text) flush();
}

void timeline::flush() {
  if (!unwritten_.empty()) file_->add(std::exchange(unwritten_, {}));
}

}  // namespace sluice::detail

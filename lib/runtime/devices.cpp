// The public questions about the machine.
#include <cstdlib>
#include <fstream>
#include <sluice/devices.hpp>
#include <sluice/error.hpp>
#include <sluice/graph.hpp>

#include "cpu/worker_pool.hpp"
#include "execute/accelerator.hpp"
#include "support/text.hpp"

namespace sluice {
namespace {

/// What follows the colon on the first line of `file` that starts with `key`.
std::string system_entry(const char* file, std::string_view key) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(key)) return std::string(detail::trimmed(line.substr(line.find(':') + 1)));
  }
  return "";
}

device_info describe_cpu() {
  const auto memory = [](const char* key) {
    return std::strtoull(system_entry("/proc/meminfo", key).c_str(), nullptr, 10) << 10;
  };
  device_info cpu;
  cpu.name = system_entry("/proc/cpuinfo", "model name");
  if (cpu.name.empty()) cpu.name = "CPU";
  cpu.free_memory = memory("MemAvailable");
  cpu.total_memory = memory("MemTotal");
  cpu.multiprocessors = detail::worker_pool::hardware_threads();
  cpu.why_no_gpu = detail::why_no_gpu();
  return cpu;
}

}  // namespace

int device_info::attribute(int id) const {
  if (kind == device_kind::cpu) throw usage_error("attribute: the CPU has no CUDA attributes. Ask a GPU.");
  return detail::gpu_attribute(ordinal, id);
}

std::vector<device_info> devices() {
  std::vector<device_info> all;
  all.reserve(static_cast<std::size_t>(detail::gpu_count()) + 1);
  for (int ordinal = 0; ordinal < detail::gpu_count(); ++ordinal) all.push_back(detail::describe_gpu(ordinal));
  all.push_back(describe_cpu());
  return all;
}

device_info gpu_info(int ordinal) {
  if (ordinal >= 0 && ordinal < detail::gpu_count()) return detail::describe_gpu(ordinal);
  const std::string& reason = detail::why_no_gpu();
  throw usage_error(
      "there is no GPU " + std::to_string(ordinal) + ": " +
      (reason.empty() ? "the machine has " + std::to_string(detail::gpu_count()) + ", numbered from 0" : reason) + ".");
}

bool graph_capture_available(exec_place where) noexcept {
  const detail::place place = where.get();
  return place.kind != detail::place_kind::host && place.ordinal >= 0 && place.ordinal < detail::gpu_count();
}

bool supports_conditional_nodes() noexcept { return detail::has_conditional_nodes(); }

}  // namespace sluice

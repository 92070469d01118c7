#include "plan/device_chooser.hpp"

#include <algorithm>

namespace sluice::detail {
namespace {

// Only their proportions matter.
constexpr double launch_nanoseconds = 4'000;
constexpr double copy_nanoseconds = 8'000;
constexpr double bytes_computed_per_nanosecond = 2'000;
constexpr double bytes_copied_per_nanosecond = 50;

}  // namespace

// Copies count as the device's own work, so that it takes more than a passing imbalance to move data.
double device_chooser::end_of(const task& next, device_id device) const {
  const memory_id memory = machine_->memory_of(device);
  double start = free_at_[index_of_id(device)];
  double length = launch_nanoseconds;
  for (const datum_use& use : merged_uses(next)) {
    const datum& data = *use.data;
    start = std::max(start, data.ready_at);
    length += static_cast<double>(data.bytes) / bytes_computed_per_nanosecond;
    if (!use.reads || data.expected_in == memory) continue;
    // A recorded task has not moved or written anything yet.
    const bool is_unwritten = data.expected_in != memory_id::host && !data.has_value();
    if (const std::size_t missing = is_unwritten ? data.bytes : data.bytes_missing_in(memory))
      length += copy_nanoseconds + static_cast<double>(missing) / bytes_copied_per_nanosecond;
  }
  return start + length;
}

device_id device_chooser::choose(const task& next) const {
  device_id best{};
  for (std::size_t index = 1; index < free_at_.size(); ++index) {
    if (end_of(next, static_cast<device_id>(index)) < end_of(next, best)) best = static_cast<device_id>(index);
  }
  return best;
}

void device_chooser::note(const task& placed) {
  const bool is_on_one_device = placed.memory != memory_id::host && placed.memory != memory_id::spread;
  double end = 0;
  if (is_on_one_device) {
    end = end_of(placed, device_of(placed.memory));
    free_at_[index_of_id(device_of(placed.memory))] = end;
  }
  for (const task_access& each : placed.accesses) {
    if (!writes(each.mode)) continue;
    each.data->expected_in = placed.memory;
    each.data->ready_at = std::max(each.data->ready_at, end);
  }
}

}  // namespace sluice::detail

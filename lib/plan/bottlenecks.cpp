#include "plan/bottlenecks.hpp"

#include <algorithm>

namespace sluice::detail {
namespace {

/// They are searched for each task. Later lines are never taken for bottlenecks.
constexpr std::size_t most_producers = 32;
constexpr std::uint64_t times_the_usual_readers = 2;

}  // namespace

std::size_t bottleneck_finder::position_of(source_site site) const {
  return static_cast<std::size_t>(std::ranges::find(producers_, site, &producer::site) - producers_.begin());
}

bool bottleneck_finder::is_bottleneck(source_site site) const {
  const std::size_t position = position_of(site);
  if (position == producers_.size()) return false;
  const auto readers_each = [](const counts& of) {
    return static_cast<double>(of.readers) / static_cast<double>(of.tasks);
  };
  return readers_each(producers_[position]) >= times_the_usual_readers * std::max(readers_each(all_), 1.0);
}

void bottleneck_finder::note(const task& accepted) {
  const std::size_t position = position_of(accepted.label.site);
  if (position == producers_.size() && position < most_producers) producers_.push_back({{}, accepted.label.site});
  const bool is_known = position < producers_.size();
  if (is_known) ++producers_[position].tasks;
  ++all_.tasks;
  for (const auto& [data, mode, next_use] : accepted.accesses) {
    if (writes(mode)) {
      data->producer = is_known ? static_cast<producer_id>(position + 1) : producer_id::none;
    } else if (data->producer != producer_id::none) {
      ++producers_[index_of_id(data->producer) - 1].readers;
      ++all_.readers;
    }
  }
}

}  // namespace sluice::detail

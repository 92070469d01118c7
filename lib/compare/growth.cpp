#include "compare/growth.hpp"

#include <algorithm>
#include <sluice/detail/extent.hpp>

#include "dump/filter.hpp"
#include "dump/wording.hpp"

namespace sluice::detail {
namespace {

constexpr std::size_t most_points = 512;
constexpr std::size_t most_series = 2048;
constexpr std::uint64_t writes_looked_ahead = 8;
/// The series that all data past the limit share.
constexpr std::uint64_t other_data = 0;

std::uint64_t key_of(const datum_history& datum) {
  const datum_info& info = datum.info;
  const std::uint64_t origin =
      info.name.empty() ? chained(hash_of_text(info.site.file), info.site.line) : hash_of_text(info.name);
  return chained(origin, datum.signature);
}

void halve(error_series& series) {
  std::vector<error_point>& points = series.points;
  for (std::size_t i = 0; i < points.size() / 2; ++i) {
    points[i] = {points[2 * i].number, points[2 * i].iteration, std::max(points[2 * i].error, points[2 * i + 1].error)};
  }
  points.resize(points.size() / 2);
  series.stride *= 2;
}

}  // namespace

error_series& error_growth::series_of(const write& reference) {
  const std::uint64_t key = key_of(*reference.datum);
  const bool has_room = series_.size() < most_series || series_.contains(key);
  const auto [entry, is_new] = series_.try_emplace(has_room ? key : other_data);
  if (is_new) {
    const datum_info& info = reference.datum->info;
    entry->second.name = !has_room ? "other data" : info.name.empty() ? describe(info.site) : info.name;
  }
  return entry->second;
}

void error_growth::add(const write& reference, double error) {
  error_series& series = series_of(reference);
  if (series.writes++ % series.stride == 0) {
    if (series.points.size() == most_points) halve(series);
    series.points.push_back({reference.number, iteration_of(reference.recorded), 0});
  }
  series.points.back().error = std::max(series.points.back().error, error);
  series.largest = std::max(series.largest, error);
}

void error_growth::add_unmeasured(const write& reference) { series_of(reference).has_unmeasured = true; }

const error_series* error_growth::find(const write& reference) const {
  auto found = series_.find(key_of(*reference.datum));
  if (found == series_.end()) found = series_.find(other_data);
  return found == series_.end() ? nullptr : &found->second;
}

double error_growth::level_at(const write& reference) const {
  const error_series* const series = find(reference);
  if (series == nullptr) return 0;
  double level = 0;
  std::uint64_t ahead = divide_up(writes_looked_ahead, series->stride);
  for (const error_point& point : series->points) {
    if (point.number > reference.number && ahead-- == 0) break;
    level = std::max(level, point.error);
  }
  return level;
}

std::vector<error_series> error_growth::with_errors() const {
  std::multimap<std::uint64_t, const error_series*> by_onset;
  for (const auto& [key, series] : series_) {
    const auto first = std::ranges::find_if(series.points, [](const error_point& point) { return point.error > 0; });
    if (first != series.points.end()) by_onset.emplace(first->number, &series);
  }
  std::vector<error_series> ordered;
  for (const auto& [onset, series] : by_onset) ordered.push_back(*series);
  return ordered;
}

}  // namespace sluice::detail

// Seeing what ran: drawings, timelines and summaries. See docs/seeing.md.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <sluice/detail/task_request.hpp>
#include <string>
#include <string_view>

namespace sluice {

/// A field left unset or empty comes from the environment variable named beside it.
struct observation_options {
  bool draws = false;                                ///< Keeps the tasks for `context::to_dot`.
  std::string dot_file = {};                         ///< `SLUICE_DOT_FILE`; it implies `draws`.
  std::optional<int> dot_max_depth = std::nullopt;   ///< `SLUICE_DOT_MAX_DEPTH`: deeper clusters become one node each.
  std::optional<bool> dot_transfers = std::nullopt;  ///< `SLUICE_DOT_TRANSFERS`
  std::optional<bool> dot_timings = std::nullopt;    ///< `SLUICE_DOT_TIMINGS`
  std::string trace_file = {};                       ///< `SLUICE_TRACE_FILE`
  std::optional<bool> summary = std::nullopt;        ///< `SLUICE_STATS`
  std::optional<bool> dot_color_by_device = std::nullopt;  ///< `SLUICE_DOT_COLOR_BY_DEVICE`
  std::optional<bool> dot_hide_data = std::nullopt;        ///< `SLUICE_DOT_HIDE_DATA`
};

/// Groups the tasks that are submitted during its life in a drawing. Made by `context::dot_section`.
class [[nodiscard]] section {
 public:
  section(std::shared_ptr<detail::runtime> owner, std::string_view name, detail::source_site site);
  section(section&&) noexcept = default;
  section& operator=(section&&) = delete;
  ~section() { end(); }

  void end() noexcept;

 private:
  std::shared_ptr<detail::runtime> owner_;  ///< Null once it has ended.
  std::size_t cluster_;
};

}  // namespace sluice

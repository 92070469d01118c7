#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dump/events.hpp"

namespace sluice::detail {

/// Selects records, as in `task=solve*,data=u,iteration=30-40`. Of the terms with one key, any may match; every key
/// that is given must. A bare name is that of a task or a datum, and a bare range is one of iterations.
class record_filter {
 public:
  record_filter() = default;
  /// Throws setting_error, naming `setting`.
  record_filter(std::string_view text, std::string_view setting);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool takes_names(const std::string& task, std::uint64_t line, const std::string& datum) const;
  /// What is not known yet is left empty, and then does not exclude the record.
  [[nodiscard]] bool takes_moment(std::optional<std::uint64_t> iteration, std::optional<std::uint64_t> step,
                                  std::optional<std::uint64_t> launch) const;
  [[nodiscard]] bool takes(const task_info& task, const datum_info& datum, const record& candidate) const;

 private:
  struct range {
    std::uint64_t first;
    std::uint64_t last;
  };

  /// Returns false if the term makes no sense.
  bool add(std::string_view term);
  static bool contains(const std::vector<range>& ranges, std::optional<std::uint64_t> number);

  std::string text_;
  std::vector<std::string> tasks_;
  std::vector<std::string> data_;
  std::vector<std::string> names_;
  std::vector<range> lines_;
  std::vector<range> iterations_;
  std::vector<range> steps_;
  std::vector<range> launches_;
};

/// The pass of the outermost loop; outside loops the latest mark's number; without marks the launch.
std::uint64_t iteration_of(const record& placed);

}  // namespace sluice::detail

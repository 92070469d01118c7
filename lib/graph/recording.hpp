// The body of a loop: a tree of tasks and inner loops.
#pragma once

#include <memory>
#include <optional>
#include <sluice/detail/runtime_api.hpp>
#include <span>
#include <unordered_map>
#include <variant>
#include <vector>

#include "graph/task.hpp"

namespace sluice::detail {

/// What a whole loop does to one datum.
struct recorded_use {
  std::shared_ptr<datum> data;
  bool needs_value = false;  ///< The value from before the loop may be read, or may be the one that remains.
  bool writes = false;
  bool address_fixed = false;  ///< GPU work holds the address of one of its instances.
};

class recording {
 public:
  using item = std::variant<task, std::unique_ptr<recording>>;

  explicit recording(const loop_header& header) : header_(header) {}

  /// `owners` has the data of the task's accesses, in their order.
  void add(task recorded, std::span<const std::shared_ptr<datum>> owners);
  void add(std::unique_ptr<recording> inner);
  /// Ends the body. A tested loop goes on while `flag` is not zero.
  void close(const std::shared_ptr<datum>& flag);

  [[nodiscard]] const loop_header& header() const { return header_; }
  [[nodiscard]] const std::vector<item>& items() const { return items_; }
  [[nodiscard]] const std::vector<recorded_use>& uses() const { return uses_; }
  [[nodiscard]] const recorded_use* use_of(const datum& data) const;
  [[nodiscard]] datum* flag() const { return flag_; }
  [[nodiscard]] bool never_runs() const { return header_.kind == loop_kind::counted && header_.count == 0; }

  /// The GPU, if one graph on it can hold the whole loop.
  [[nodiscard]] std::optional<device_id> single_gpu() const { return fits_one_graph_ ? gpu_ : std::nullopt; }

 private:
  void note(const recorded_use& use);
  void note_gpu(std::optional<device_id> gpu);

  loop_header header_;
  std::vector<item> items_;
  std::vector<recorded_use> uses_;
  std::unordered_map<const datum*, std::size_t> positions_;
  datum* flag_ = nullptr;
  std::optional<device_id> gpu_;
  bool fits_one_graph_ = true;
};

}  // namespace sluice::detail

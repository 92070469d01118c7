#include "graph/recording.hpp"

#include <utility>

namespace sluice::detail {

void recording::add(task recorded, std::span<const std::shared_ptr<datum>> owners) {
  const auto* const fixed = std::get_if<std::shared_ptr<const fixed_work>>(&recorded.body);
  // Within one task, reads come before writes whatever the order of its arguments.
  for (const bool writing : {false, true}) {
    for (std::size_t i = 0; i < owners.size(); ++i) {
      const access_mode mode = recorded.accesses[i].mode;
      if (writing ? writes(mode) : reads(mode)) note({owners[i], !writing, writing, fixed != nullptr});
    }
  }
  note_gpu(fixed != nullptr && !(*fixed)->embeddable() ? std::nullopt : recorded.gpu);
  items_.emplace_back(std::move(recorded));
}

void recording::add(std::unique_ptr<recording> inner) {
  for (const recorded_use& use : inner->uses_) note(use);
  note_gpu(inner->single_gpu());
  items_.emplace_back(std::move(inner));
}

void recording::close(const std::shared_ptr<datum>& flag) {
  flag_ = flag.get();
  if (flag) note({.data = flag, .needs_value = true});
  if (header_.kind != loop_kind::pre_test) return;
  // After zero passes, what the body would have overwritten must still be there.
  for (recorded_use& use : uses_) use.needs_value = true;
}

const recorded_use* recording::use_of(const datum& data) const {
  const auto found = positions_.find(&data);
  return found == positions_.end() ? nullptr : &uses_[found->second];
}

void recording::note(const recorded_use& use) {
  const auto [position, is_first] = positions_.try_emplace(use.data.get(), uses_.size());
  if (is_first) {
    uses_.push_back(use);
  } else {
    uses_[position->second].writes |= use.writes;
    uses_[position->second].address_fixed |= use.address_fixed;
  }
}

void recording::note_gpu(std::optional<device_id> gpu) {
  if (!gpu || (gpu_ && gpu_ != gpu)) fits_one_graph_ = false;
  gpu_ = gpu;
}

}  // namespace sluice::detail

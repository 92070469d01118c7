#include "plan/repetition.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace sluice::detail {
namespace {

/// A larger kernel runs for longer than the next takes to launch.
constexpr std::size_t most_blocks_replayed = 2048;
constexpr std::size_t most_elements_replayed = std::size_t{1} << 20;

std::uint64_t folded(std::uint64_t hash, std::uint64_t value) {
  return (std::rotl(hash, 23) ^ value) * 0x9E37'79B9'7F4A'7C15;
}

std::uint64_t kernel_of(const operation& next) {
  const auto* const generated = std::get_if<generated_launch>(&next.work);
  const void* const function =
      generated != nullptr ? generated->function()
                           : std::get<std::shared_ptr<const fixed_work>>(next.work)->kernels[0].function.address;
  return folded(index_of_id(next.gpu.value_or(device_id{})) + 1, reinterpret_cast<std::uintptr_t>(function));
}

// Not its closure, which may hold the number of the step.
std::uint64_t data_of(const operation& next) {
  std::uint64_t hash = 0;
  for (const block_use& use : next.uses) hash = folded(hash, reinterpret_cast<std::uintptr_t>(use.target));
  return hash;
}

std::size_t slot_of(std::uint64_t hash, std::size_t size) { return (hash >> 40) % size; }

}  // namespace

bool repetition_memory::recalls(std::uint64_t signature, unsigned times) {
  for (unsigned time = 0; time < times; ++time) {
    std::atomic<std::uint64_t>& slot = signatures_[(slot_of(signature, size) + time) % size];
    if (slot.exchange(signature, std::memory_order_relaxed) != signature) return false;
  }
  return true;
}

void repetition_memory::predict(std::uint64_t first_kernel, bool repeats) {
  repeating_[slot_of(first_kernel, size)].store(repeats ? first_kernel : 0, std::memory_order_relaxed);
}

bool repetition_memory::predicts_repeat(std::uint64_t first_kernel) const {
  return repeating_[slot_of(first_kernel, size)].load(std::memory_order_relaxed) == first_kernel;
}

bool stretch_finder::takes(const operation& next) {
  const auto is_small = [](const auto& launch) { return launch.shape.grid.volume() <= most_blocks_replayed; };
  if (const auto* const generated = std::get_if<generated_launch>(&next.work))
    return generated->elements <= most_elements_replayed;
  const auto* const fixed = std::get_if<std::shared_ptr<const fixed_work>>(&next.work);
  return fixed != nullptr && !(*fixed)->kernels.empty() && std::ranges::all_of((*fixed)->kernels, is_small);
}

bool stretch_finder::is_cut_before(const operation& next) const {
  if (length_ < usual_length) return false;
  // With new data in every step, only the kernel comes round.
  const bool comes_round =
      kernel_of(next) == first_kernel_ && (length_ >= 2 * usual_length || data_of(next) == first_data_);
  return comes_round || length_ == longest;
}

bool stretch_finder::add(const operation& next) {
  const std::uint64_t kernel = kernel_of(next);
  if (length_++ == 0) {
    first_id_ = next.id;
    first_kernel_ = kernel;
    first_data_ = data_of(next);
    signature_ = 0;
    is_expected_ = memory_->predicts_repeat(kernel);
  }
  std::uint64_t edges = 0;
  for (const op_id before : next.predecessors)
    edges = before < first_id_ ? 0 : 1031 * edges + (index_of_id(next.id) - index_of_id(before));
  signature_ = folded(signature_, kernel + edges);
  return is_expected_;
}

void stretch_finder::end() {
  const std::size_t length = std::exchange(length_, 0);
  if (length > 0)
    memory_->predict(first_kernel_, length >= shortest_replayed && memory_->recalls(signature_, repeats_required));
}

}  // namespace sluice::detail

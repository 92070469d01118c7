#include "plan/threads.hpp"

#include <algorithm>
#include <sluice/detail/data_description.hpp>
#include <sluice/error.hpp>
#include <string>
#include <utility>

namespace sluice::detail {
namespace {

constexpr std::size_t usual_block_size = 256;
constexpr std::size_t most_launched_blocks = (std::size_t{1} << 31) - 1;
/// It does not follow the machine, so that a result never depends on the number of workers.
constexpr std::size_t usual_cpu_width = 64;
constexpr std::size_t largest_cpu_team = 4096;

std::size_t times(std::size_t a, std::size_t b) {
  std::size_t product = 0;
  if (!__builtin_mul_overflow(a, b, &product) && product <= ~std::size_t{0} / 8) return product;
  throw usage_error("its threads or their memory are too many to count. Check its widths and its mem().");
}

class draft {
 public:
  explicit draft(std::span<const thread_level> given)
      : levels(std::span(layout.levels).subspan(most_levels - given.size(), given.size())) {
    for (std::size_t i = 0; i < given.size(); ++i)
      levels[i] = {
          .width = given[i].width, .bytes = given[i].bytes, .scope = given[i].scope, .can_sync = given[i].can_sync};
  }
  draft(const draft&) = delete;
  draft& operator=(const draft&) = delete;

  /// The first open width that `may_be_wide` gets what is left of `wanted` threads, and any other 1.
  template <class MayBeWide>
  void settle_widths(std::size_t wanted, const MayBeWide& may_be_wide) {
    std::size_t fixed = 1;
    for (const placed_level& each : levels) fixed = times(fixed, std::max<std::size_t>(each.width, 1));
    std::size_t left = std::max<std::size_t>(wanted / fixed, 1);
    // From the inside, because the outermost of three levels is meant for devices.
    for (std::size_t i = levels.size(); i-- > 0;) {
      if (levels[i].width == 0) levels[i].width = may_be_wide(levels[i]) ? std::exchange(left, 1) : 1;
      layout.threads = levels[i].group_size = times(layout.threads, levels[i].width);
    }
  }

  /// Returns the offset.
  std::size_t add_scratch(std::size_t bytes) {
    return std::exchange(layout.scratch_bytes, layout.scratch_bytes + round_up(bytes, max_alignment));
  }

  void keep_in_scratch(placed_level& level) {
    level.stride = round_up(times(level.bytes, 1), max_alignment);
    level.offset = add_scratch(times(layout.threads / level.group_size, level.stride));
  }

  thread_layout layout;
  std::span<placed_level> levels;
};

}  // namespace

thread_layout layout_on_gpu(std::span<const thread_level> levels, const kernel_limits& limits) {
  draft made(levels);
  thread_layout& layout = made.layout;
  placed_level& innermost = made.levels.back();
  const std::size_t usual = std::min(usual_block_size, limits.most_block_size);
  // Bodies count on the innermost of several levels being a block, whose threads share their __shared__ variables.
  if (levels.size() > 1 && innermost.width == 0) innermost.width = usual;
  if (levels.size() > 1 && innermost.width > limits.most_block_size) {
    throw usage_error("its innermost level has " + std::to_string(innermost.width) +
                      " threads, but is one block, which has at most " + std::to_string(limits.most_block_size) +
                      " for this body. Make that level narrower.");
  }
  const std::size_t most_in_one_block = levels.size() > 1 || innermost.can_sync ? limits.most_block_size : usual;
  const bool is_one_block = innermost.width > 0 && innermost.width <= most_in_one_block;
  layout.block_size = is_one_block ? innermost.width : usual;
  if (is_one_block && innermost.bytes <= limits.most_shared_bytes) layout.shared_bytes = innermost.bytes;
  const std::size_t resident = limits.resident_blocks(layout.block_size, layout.shared_bytes);
  made.settle_widths(resident * layout.block_size, [](const placed_level& /*any*/) { return true; });

  for (placed_level& each : made.levels) {
    if (each.can_sync && each.group_size > layout.block_size)
      each.counters = made.add_scratch(times(layout.threads / each.group_size, sizeof(unsigned long long)));
  }
  layout.counter_bytes = layout.scratch_bytes;
  for (placed_level& each : made.levels) {
    if (each.bytes > 0 && (&each != &innermost || layout.shared_bytes == 0)) made.keep_in_scratch(each);
  }
  const std::size_t blocks = divide_up(layout.threads, layout.block_size);
  if (blocks <= (layout.counter_bytes > 0 ? resident : most_launched_blocks)) return layout;
  throw usage_error(
      "it has " + std::to_string(blocks) + " blocks of " + std::to_string(layout.block_size) + " threads, but " +
      (layout.counter_bytes > 0 ? "a con() level needs them all at once, and the GPU runs " + std::to_string(resident)
                                : "a kernel has at most " + std::to_string(most_launched_blocks)) +
      ". Leave the width out, and Sluice chooses one that fits.");
}

thread_layout layout_on_cpu(std::span<const thread_level> levels) {
  draft made(levels);
  const auto first_con = std::ranges::find_if(made.levels, &placed_level::can_sync);
  // Only the par() levels outside all con() ones come cheap: the others need a thread of the system for each member.
  const auto is_cheap = [&](const placed_level& each) { return first_con == made.levels.end() || &each < &*first_con; };
  std::size_t team = 1;
  for (auto each = first_con; each != made.levels.end(); ++each)
    team = times(team, std::max<std::size_t>(each->width, 1));
  if (team > largest_cpu_team) {
    throw usage_error("a con() level has " + std::to_string(team) + " threads in it, and the CPU runs at most " +
                      std::to_string(largest_cpu_team) + " at once. Leave its width out, and Sluice chooses one.");
  }
  made.settle_widths(usual_cpu_width * team, is_cheap);
  made.layout.block_size = team;
  for (placed_level& each : made.levels) {
    if (each.bytes > 0) made.keep_in_scratch(each);
  }
  return made.layout;
}

}  // namespace sluice::detail

#include "plan/geometry.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <sluice/kernels/parameters.hpp>

namespace sluice::detail {
namespace {

using extent3 = std::array<std::size_t, 3>;

constexpr std::size_t warp_size = 32;
constexpr extent3 most_threads{128, max_block_threads, 64};
constexpr extent3 most_blocks{std::size_t{1} << 30, 65535, 65535};
/// Below these, giving a thread several elements leaves too few blocks to fill a GPU. Reductions and stencils gain from
/// it sooner, by sharing atomics and loads.
constexpr std::size_t fewest_unrolled_in_a_reduction = (std::size_t{1} << 16) + 1;
constexpr std::size_t fewest_unrolled_in_a_grid = std::size_t{1} << 17;
constexpr std::size_t fewest_unrolled_in_a_line = std::size_t{1} << 18;
/// A shorter line is served by the cache.
constexpr std::size_t fewest_in_a_large_line = std::size_t{1} << 23;
/// With this many, one more tile costs less than warps that straddle sectors of memory.
constexpr std::size_t tiles_that_repay_a_lead = 8;
/// Every block of a reduction pays for a fence and an atomic, so there are only as many as keep a GPU evenly busy.
constexpr std::size_t elements_per_reducing_block = 8192;
constexpr std::size_t fewest_reducing_blocks = 512;
constexpr std::size_t most_reducing_blocks = 4096;

extent3 block_for(const extent3& extents, std::size_t elements) {
  const std::size_t threads = elements <= warp_size ? warp_size : max_block_threads;
  extent3 block{};
  std::size_t left = threads;
  for (std::size_t d = 0; d < block.size(); ++d) {
    block[d] = std::bit_ceil(std::clamp(extents[d], std::size_t{1}, std::min(left, most_threads[d])));
    left >>= std::countr_zero(block[d]);
  }
  block[0] *= left;
  return block;
}

std::size_t lead_for(const index_range& range, std::size_t tile_width) {
  if (range.rank == 1 || tile_width < warp_size) return 0;
  const std::size_t lead = static_cast<std::size_t>(range.begin[0]) % warp_size;
  const std::size_t tiles = divide_up(range.extents[0], tile_width);
  return tiles >= tiles_that_repay_a_lead || range.extents[0] + lead <= tiles * tile_width ? lead : 0;
}

// The largest count up to `limit` that leaves every block about the same number of turns.
std::size_t balanced(std::size_t wanted, std::size_t limit) { return divide_up(wanted, divide_up(wanted, limit)); }

}  // namespace

geometry geometry_for(const index_range& range, bool reduces) {
  extent3 extents{range.extents[0], range.extents[1], range.extents[2] * range.extents[3]};
  const std::size_t elements = extents[0] * extents[1] * extents[2];
  if (elements == 0) return {{1, warp_size}};

  const extent3 block = block_for(extents, elements);
  const std::size_t marched = std::min(range.rank, block.size()) - 1;
  const std::size_t fewest = reduces          ? fewest_unrolled_in_a_reduction
                             : range.rank > 1 ? fewest_unrolled_in_a_grid
                                              : fewest_unrolled_in_a_line;
  const bool unrolls = elements >= fewest && extents[marched] >= unrolled_items * block[marched];
  const std::uint8_t items = unrolls ? unrolled_items : 1;
  const std::size_t lead = lead_for(range, block[0]);
  extents[0] += lead;

  extent3 grid{};
  std::size_t left = std::clamp(elements / elements_per_reducing_block, fewest_reducing_blocks, most_reducing_blocks);
  for (std::size_t d = 0; d < grid.size(); ++d) {
    const std::size_t wanted = divide_up(extents[d], block[d] * (d == marched ? items : 1));
    grid[d] = balanced(wanted, reduces ? left : most_blocks[d]);
    if (reduces) left /= grid[d];
  }
  return {{{grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}},
          items,
          static_cast<std::uint16_t>(lead),
          unrolls && (range.rank > 1 || elements >= fewest_in_a_large_line)};
}

}  // namespace sluice::detail

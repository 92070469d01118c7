#include "shapes.hpp"

#include <algorithm>
#include <utility>

namespace random_programs {
namespace {

std::size_t random_size(dice& roll) {
  if (roll.percent(8)) return 0;
  if (roll.percent(20)) return roll.one_of<std::size_t>({1, 2, 31, 32, 33, 255, 256, 257, 1024});
  return roll.between(1, roll.percent(50) ? 200 : 6000);
}

// It has at least `size` elements, and less than twice as many.
shape shape_near(dice& roll, form kind, std::size_t size) {
  shape result{kind};
  const std::size_t rank = result.rank();
  for (std::size_t d = 0; d + 1 < rank; ++d) {
    const std::size_t longest = roll.percent(50) ? 12 : 400;
    result.extents[d] = roll.between(1, std::clamp<std::size_t>(size, 1, longest));
    size = (size + result.extents[d] - 1) / result.extents[d];
  }
  result.extents[rank - 1] = size;
  std::swap(result.extents[rank - 1], result.extents[roll.below(rank)]);
  return result;
}

}  // namespace

std::vector<shape> random_shapes(dice& roll) {
  const auto random_form = [&roll] { return roll.one_of({form::vector, form::vector, form::matrix, form::cube}); };
  const form usual = random_form();
  std::vector<shape> shapes;
  for (std::size_t left = roll.between(1, 3); left > 0; --left) {
    const form kind = roll.percent(70) ? usual : random_form();
    shapes.push_back(shape_near(roll, kind, random_size(roll)));
  }
  if (roll.percent(10)) shapes.push_back(shape_near(roll, usual, large_size + roll.between(1, 50000)));
  return shapes;
}

sizes random_strides(dice& roll, const shape& of) {
  const std::size_t rank = of.rank();
  const bool padded = roll.percent(50);
  const bool row_major = roll.percent(15);
  std::size_t next = rank > 0 && roll.percent(25) ? roll.between(2, 3) : 1;
  sizes strides{1, 1, 1};
  for (std::size_t i = 0; i < rank; ++i) {
    const std::size_t d = row_major ? rank - 1 - i : i;
    strides[d] = next;
    next = next * std::max<std::size_t>(of.extents[d], 1) + (padded ? roll.between(1, 3) : 0);
  }
  return strides;
}

region random_region(dice& roll, const shape& within) {
  region chosen{{}, within.extents};
  for (std::size_t d = 0; d < within.rank(); ++d) {
    const std::size_t extent = within.extents[d];
    if (extent == 0 || roll.percent(within.rank() == 1 ? 8 : 35)) continue;
    const std::size_t first = roll.percent(25) ? 0 : roll.below(extent);
    chosen.set(d, first, roll.percent(25) ? extent : roll.between(first + 1, extent));
  }
  if (roll.percent(8)) chosen.extents[roll.below(within.rank())] = 0;
  return chosen;
}

partition_data random_partition(dice& roll, const shape& of) {
  partition_data made;
  made.in_tiles = roll.percent(50);
  const bool has_halo = roll.percent(60);
  for (std::size_t d = 0; d < of.rank(); ++d) {
    const std::size_t count = roll.between(1, 6 - of.rank());
    made.cuts[d] = made.in_tiles ? std::max<std::size_t>(of.extents[d] / count + roll.below(2), 1) : count;
    made.halo[d] = has_halo ? roll.one_of<std::size_t>({0, 1, 1, 2, 40}) : 0;
  }
  return made;
}

std::vector<region> regions_of(const partition_data& grid, const shape& of) {
  std::vector<region> regions(1);
  for (std::size_t d = 0; d < of.rank(); ++d) {
    const std::vector<region> across = std::exchange(regions, {});
    const std::size_t extent = of.extents[d];
    for (std::size_t i = 0, first = 0; grid.in_tiles ? first < extent : i < grid.cuts[d]; ++i) {
      const std::size_t blocks_left = grid.cuts[d] - i;
      const std::size_t length =
          grid.in_tiles ? std::min(grid.cuts[d], extent - first) : (extent - first + blocks_left - 1) / blocks_left;
      for (const region& each : across) regions.emplace_back(each).set(d, first, first + length);
      first += length;
    }
  }
  return regions;
}

region with_halo(region part, const sizes& halo, const shape& of) {
  for (std::size_t d = 0; d < of.rank(); ++d)
    part.set(d, part.begin[d] - std::min(part.begin[d], halo[d]), std::min(part.end(d) + halo[d], of.extents[d]));
  return part;
}

}  // namespace random_programs

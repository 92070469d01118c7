// Random sizes, memory layouts and parts.
#pragma once

#include <cstddef>
#include <vector>

#include "dice.hpp"
#include "program.hpp"

namespace random_programs {

/// Kernels over more elements than this run for long enough to overlap, and take several elements per thread.
inline constexpr std::size_t large_size = std::size_t{1} << 18;

/// The shapes of one program's arrays. They are few, so that data can be swapped and blocks get reused.
std::vector<shape> random_shapes(dice& roll);

/// Packed, padded, with a first stride above 1, or row-major.
sizes random_strides(dice& roll, const shape& of);

/// Now and then it is empty, or all of the array.
region random_region(dice& roll, const shape& within);

/// None of its parts is taken yet.
partition_data random_partition(dice& roll, const shape& of);

/// Where its parts lie, in the order of their numbers.
std::vector<region> regions_of(const partition_data& grid, const shape& of);
region with_halo(region part, const sizes& halo, const shape& of);

}  // namespace random_programs

// Lets GPUs use each other's memory.
#pragma once

#include <span>

namespace sluice::detail::cuda {

/// It starts none of them.
bool can_all_be_peers(std::span<const int> ordinals);

/// Lets each of two GPUs reach the other's memory, for the life of the process.
void make_peers(int one, int other);

}  // namespace sluice::detail::cuda

#pragma once

#include <cstddef>
#include <sluice/detail/function_ref.hpp>

namespace sluice::detail {

/// Calls `body` on this thread. oneTBB's algorithms in it use at most `threads`, and take no other work while they
/// wait.
void run_in_private_arena(std::size_t threads, function_ref<void()> body);

}  // namespace sluice::detail

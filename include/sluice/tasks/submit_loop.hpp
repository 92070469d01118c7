// Hands a loop's body to the runtime, as a generated kernel or as CPU work.
#pragma once

#include <sluice/detail/body_traits.hpp>
#include <sluice/kernels/host_loop.hpp>
#include <sluice/tasks/builder_base.hpp>
#include <type_traits>
#include <utility>

#ifdef __NVCC__
#include <sluice/kernels/device_loop.cuh>
#endif

namespace sluice::detail {
inline namespace SLUICE_COMPILER {

/// What may be compiled for `Body`. A body sent to `exec_place::host()` need not be valid GPU code.
template <class Body, class Placement>
constexpr body_target usable_target() {
  constexpr bool is_host_only = std::is_same_v<Placement, host_placement>;
  return is_host_only && target_of<Body>() == body_target::both ? body_target::cpu : target_of<Body>();
}

template <std::size_t Rank, class Slots, class Extent = fixed_extent, class Body>
void submit_host_loop(const task_request& request, const index_range& range, Body body) {
  if constexpr (loop_signature<Body, std::make_index_sequence<Rank>, Slots>::fits) {
    submit_host(request, host_loop<Rank, Slots, Body, Extent>(range, std::move(body)));
  }
}

template <body_target Target, std::size_t Rank, class Slots, class Extent = fixed_extent, class Body>
void submit_loop(const task_request& request, const index_range& range, Body body) {
  [[maybe_unused]] const bool on_gpu = runs_on_gpu(request, Target);
#ifdef __NVCC__
  if constexpr (Target != body_target::cpu) {
    if (on_gpu) return submit_generated(request, generated_kernel_of<Rank, Slots, Body, true, Extent>(), range, &body);
  }
#endif
  if constexpr (Target != body_target::gpu) submit_host_loop<Rank, Slots, Extent>(request, range, std::move(body));
}

}  // namespace SLUICE_COMPILER
}  // namespace sluice::detail

// ctx.parallel_for.
#pragma once

#include <memory>
#include <sluice/detail/body_traits.hpp>
#include <sluice/kernels/host_loop.hpp>
#include <sluice/tasks/builder_base.hpp>
#include <type_traits>
#include <utility>

#ifdef __NVCC__
#include <sluice/kernels/device_loop.cuh>
#endif

namespace sluice {
namespace detail {
inline namespace SLUICE_COMPILER {

/// What may be compiled for `Body`. A body sent to `exec_place::host()` need not be valid GPU code.
template <class Body, bool HostOnly>
constexpr body_target usable_target() {
  return HostOnly && target_of<Body>() == body_target::both ? body_target::cpu : target_of<Body>();
}

template <std::size_t Rank, class Slots, class Extent = fixed_extent, class Body>
void submit_host_loop(const task_request& request, const index_range& range, Body body) {
  if constexpr (loop_signature<Body, std::make_index_sequence<Rank>, Slots>::fits) {
    submit_host(request, host_loop<Rank, Slots, Body, Extent>(range, std::move(body)));
  }
}

}  // namespace SLUICE_COMPILER
}  // namespace detail

inline namespace SLUICE_COMPILER {

template <class Signature>
class parallel_for_builder;

/// A task whose body is called once for each index of a shape. `->*` submits it.
template <bool HostOnly, std::size_t Rank, class... Dependencies>
class parallel_for_builder<detail::signature<HostOnly, Rank, Dependencies...>>
    : public detail::builder_base<parallel_for_builder<detail::signature<HostOnly, Rank, Dependencies...>>> {
  static_assert(Rank > 0, "sluice: parallel_for needs a shape, such as x.shape() or box(n)");

 public:
  using detail::builder_base<parallel_for_builder>::builder_base;

  template <class Body>
  void operator->*(Body body) const {
    using slots = detail::slots_without_tokens<Dependencies...>;
    using extent = typename detail::find_extent<0, Dependencies...>::type;
    constexpr detail::body_target target = detail::usable_target<Body, HostOnly>();
    [[maybe_unused]] const bool on_gpu = detail::runs_on_gpu(this->request_, target);
#ifdef __NVCC__
    if constexpr (target != detail::body_target::cpu) {
      if (on_gpu) {
        const auto& kernel = detail::generated_kernel_of<Rank, slots, Body, true, extent>();
        return detail::submit_generated(this->request_, kernel, this->range_, &body);
      }
    }
#endif
    if constexpr (target != detail::body_target::gpu) {
      detail::submit_host_loop<Rank, slots, extent>(this->request_, this->range_, std::move(body));
    }
  }
};

}  // namespace SLUICE_COMPILER
}  // namespace sluice

// ctx.parallel_for.
#pragma once

#include <sluice/tasks/shared_loop.hpp>
#include <type_traits>
#include <utility>

namespace sluice {
inline namespace SLUICE_COMPILER {

template <class Signature>
class parallel_for_builder;

/// A task whose body is called once for each index of a shape. `->*` submits it.
template <class Placement, std::size_t Rank, class... Dependencies>
class parallel_for_builder<detail::signature<Placement, Rank, Dependencies...>>
    : public detail::builder_base<parallel_for_builder<detail::signature<Placement, Rank, Dependencies...>>> {
  static_assert(Rank > 0, "sluice: parallel_for needs a shape, such as x.shape() or box(n)");

  using extent = typename detail::find_extent<0, Dependencies...>::type;

 public:
  using detail::builder_base<parallel_for_builder>::builder_base;

  template <class Body>
  void operator->*(Body body) const {
    constexpr detail::body_target target = detail::usable_target<Body, Placement>();
    detail::with_private_copies<Placement, Dependencies...>(this->request_, target, [&](const auto& request) {
      if (share_out<target>(request, body, Placement{})) return;
      detail::submit_loop<target, Rank, detail::slots_without_tokens<Dependencies...>, extent>(request, this->range_,
                                                                                               std::move(body));
    });
  }

 private:
  /// Returns false if the loop is for one device, as one with a computed extent always is.
  template <detail::body_target Target, class Body, std::size_t Tile>
  bool share_out([[maybe_unused]] const detail::task_request& request, [[maybe_unused]] const Body& body,
                 detail::chosen_placement<Tile> /*placement*/) const {
    if constexpr (extent::access == detail::no_access && std::is_copy_constructible_v<Body>) {
      if (request.where.kind != detail::place_kind::all_devices) return false;
      const detail::turn own(request);
      if (own.shares() > 1)
        detail::submit_shares<Target, Tile, Rank, Dependencies...>(request, own.shares(), this->range_, body);
      return own.shares() > 1;
    } else {
      return false;
    }
  }

  template <detail::body_target, class Body, class Other>
  static bool share_out(const detail::task_request& /*request*/, const Body& /*body*/, Other /*placement*/) {
    return false;
  }
};

}  // namespace SLUICE_COMPILER
}  // namespace sluice

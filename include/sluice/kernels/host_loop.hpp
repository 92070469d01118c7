// The CPU code that parallel_for and CPU tasks generate.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstring>
#include <sluice/detail/body_traits.hpp>
#include <sluice/detail/task_request.hpp>
#include <sluice/extent_from.hpp>
#include <type_traits>
#include <utility>

namespace sluice::detail {
inline namespace SLUICE_COMPILER {

template <class Body, class Slots>
class host_task final : public host_work {
 public:
  explicit host_task(Body body) : body_(std::move(body)) {
    static std::atomic<float> cost{0};
    nanoseconds_per_element = &cost;
  }

  void run(const view* views, std::size_t /*first*/, std::size_t /*last*/, std::byte* /*partial*/) override {
    static_cast<void>(call_with_views(body_, Slots{}, views));
  }

 private:
  Body body_;
};

template <std::size_t Rank, class Slots, class Body, class Extent = fixed_extent>
class host_loop;

template <std::size_t Rank, std::size_t A, std::size_t W, std::size_t PartialSize, class... Slots, class Body,
          class Extent>
class host_loop<Rank, slot_list<A, W, PartialSize, Slots...>, Body, Extent> final : public host_work {
 public:
  host_loop(const index_range& range, Body body) : range_(range), body_(std::move(body)) {
    static std::atomic<float> cost{0};
    if constexpr (Extent::access != no_access) range_.extents[0] = ~std::size_t{0};
    for (const std::size_t extent : range_.extents) elements *= extent;
    partial_size = PartialSize;
    is_loop = true;
    nanoseconds_per_element = &cost;
  }

  [[nodiscard]] std::size_t elements_in([[maybe_unused]] const view* views) const override {
    if constexpr (Extent::access != no_access) return Extent::read(views[Extent::access].address);
    return elements;
  }

  void run([[maybe_unused]] const view* views, std::size_t first, std::size_t last,
           [[maybe_unused]] std::byte* partial) override {
    // The compiler can tell that stores through the views leave a local copy's captures alone.
    constexpr bool cheap_to_copy = std::is_trivially_copy_constructible_v<Body> && sizeof(Body) <= 256;
    const std::conditional_t<cheap_to_copy, Body, const Body&> body = body_;
    [[maybe_unused]] arguments<Slots...> values{{initial<Slots>(views)}...};
    const std::size_t width = range_.extents[0];
    while (first < last) {
      std::size_t index[Rank];
      std::size_t rest = first;
      for (std::size_t d = 0; d + 1 < Rank; ++d) {
        index[d] = rest % range_.extents[d];
        rest /= range_.extents[d];
      }
      index[Rank - 1] = rest;
      const std::size_t count = last - first < width - index[0] ? last - first : width - index[0];
      for (std::size_t d = 0; d < Rank; ++d) index[d] += static_cast<std::size_t>(range_.begin[d]);
      run_row(body, index, count, values, std::make_index_sequence<Rank - 1>{});
      first += count;
    }
    (store_partial<Slots>(values.template get<Slots>(), partial), ...);
  }

  void combine([[maybe_unused]] const view* views, [[maybe_unused]] const std::byte* partials,
               [[maybe_unused]] std::size_t count) override {
    (combine_slot<Slots>(views, partials, count), ...);
  }

 private:
  template <std::size_t... Outer>
  static void run_row(const Body& body, const std::size_t* index, std::size_t count,
                      [[maybe_unused]] arguments<Slots...>& values, std::index_sequence<Outer...> /*unused*/) {
    const std::size_t start = index[0];
    for (std::size_t i = 0; i < count; ++i) {
      body(start + i, std::size_t{index[Outer + 1]}..., values.template get<Slots>()...);
    }
  }

  template <class Slot>
  static typename Slot::argument initial([[maybe_unused]] const view* views) {
    if constexpr (Slot::reduces) {
      typename Slot::argument value{};
      Slot::dependency::reducer::init_op(value);
      return value;
    } else {
      return make_view<typename Slot::view>(views[Slot::access]);
    }
  }

  template <class Slot>
  static void store_partial([[maybe_unused]] const typename Slot::argument& value,
                            [[maybe_unused]] std::byte* partial) {
    if constexpr (Slot::reduces) std::memcpy(partial + Slot::partial, &value, sizeof value);
  }

  template <class Slot>
  static void combine_slot([[maybe_unused]] const view* views, [[maybe_unused]] const std::byte* partials,
                           [[maybe_unused]] std::size_t count) {
    if constexpr (Slot::reduces) {
      using reducer = typename Slot::dependency::reducer;
      auto total = initial<Slot>(views);
      for (std::size_t piece = 0; piece < count; ++piece) {
        auto value = total;
        std::memcpy(static_cast<void*>(&value), partials + piece * PartialSize + Slot::partial, sizeof value);
        reducer::apply_op(total, value);
      }
      auto& result = *static_cast<typename Slot::argument*>(views[Slot::access].address);
      if constexpr (Slot::dependency::keeps_value) {
        reducer::apply_op(result, total);
      } else {
        result = total;
      }
    }
  }

  index_range range_;
  Body body_;
};

/// A condition's body as the body of a loop over one index.
template <class Body>
struct host_test {
  Body body;

  template <class... Views>
  void operator()(std::size_t /*index*/, [[maybe_unused]] scalar_view<bool> flag,
                  [[maybe_unused]] Views&... views) const {
    if constexpr (check_condition_signature<Body, Views...>()) *flag = static_cast<bool>(body(views...));
  }
};

}  // namespace SLUICE_COMPILER
}  // namespace sluice::detail

// The context's loops and branches. The runtime knows only sequences, loops and branches on a scalar; conditions,
// computed counts and pass numbers are small tasks around those.
#pragma once

#include <cstdint>
#include <sluice/context.hpp>
#include <utility>

namespace sluice {

template <class Body>
void context::sequence(const detail::control_header& header, Body& body, const detail::datum_ref& flag) const {
  detail::recording_scope recording(runtime_, header);
  body();
  recording.finish(flag);
}

/// Calls `loop` with a body that takes no arguments.
template <loop_body Body, class Loop>
void context::count_passes(Body& body, site_type site, const Loop& loop) const {
  if constexpr (std::invocable<Body>) {
    loop(body);
  } else {
    const auto whole = [&] {
      const auto pass = logical_data(shape_of<scalar_view<std::uint64_t>>{}, 0, site).set_symbol("the pass number");
      const auto counted = [&] {
        body(pass_number(pass.untyped(), {}));
        own_loop("count the pass", site, box(1), pass.rw())->*detail::add_one{};
      };
      loop(counted);
    };
    sequence({"the loop", site, detail::control_kind::once}, whole);
  }
}

/// Calls `use` with a scalar that holds the test's answer, and with a function that brings it up to date.
template <flow_test Test, class Use>
void context::with_flag(const Test& test, const char* operation, site_type site, const Use& use) const {
  if constexpr (std::same_as<Test, loop_test>) {
    const auto whole = [&] {
      const auto answer = logical_data(shape_of<scalar_view<bool>>{}, site).set_symbol("the condition");
      test.evaluate(answer);
      use(answer.untyped(), [&] { test.evaluate(answer); });
    };
    sequence({operation, site, detail::control_kind::once}, whole);
  } else {
    use(detail::datum_ref(test.untyped()), [] {});  // A copy, because a body may rebind the handle.
  }
}

template <class... Bodies>
void context::branch(const detail::control_header& header, const detail::datum_ref& flag, Bodies&... bodies) const {
  const auto cases = [&] { (sequence({header.operation, header.site, detail::control_kind::once}, bodies), ...); };
  sequence(header, cases, flag);
}

template <flow_test Test, loop_body Body>
void context::tested_loop(const Test& test, Body& body, const char* operation, site_type site) const {
  count_passes(body, site, [&](auto& plain_body) {
    with_flag(test, operation, site, [&](const detail::datum_ref& flag, const auto& test_again) {
      const auto pass = [&] {
        plain_body();
        test_again();
      };
      sequence({operation, site, detail::control_kind::pre_test}, pass, flag);
    });
  });
}

template <flow_test Test, loop_body Body, class>
void context::while_loop(const Test& test, Body&& body, site_type site) const {
  tested_loop(test, body, "while_loop", site);
}

template <flow_number Count, loop_body Body, class>
void context::repeat_n(const Count& count, Body&& body, site_type site) const {
  if constexpr (std::integral<Count>) {
    const std::uint64_t passes =
        count > 0 ? static_cast<std::uint64_t>(count) : detail::checked_count(static_cast<long long>(count), site);
    count_passes(body, site, [&](auto& plain_body) {
      sequence({"repeat_n", site, detail::control_kind::counted, passes}, plain_body);
    });
  } else {
    const auto whole = [&] {
      const auto left = logical_data(shape_of<scalar_view<std::uint64_t>>{}, site).set_symbol("the passes left");
      const auto given = count.read();
      using number = std::remove_const_t<typename detail::view_traits<typename decltype(given)::view>::element>;
      own_loop("read the count", site, box(1), left.write(), given)->*detail::copy_count<number>{};
      using test = condition_builder<detail::signature_of<decltype(left.rw())>>;
      tested_loop(test(runtime_, kind::condition, site, left.rw())->*detail::take_one{}, body, "repeat_n", site);
    };
    sequence({"repeat_n", site, detail::control_kind::once}, whole);
  }
}

template <flow_test Test, std::invocable Body>
void context::if_then(const Test& test, Body&& body, site_type site) const {
  with_flag(test, "if_then", site, [&](const detail::datum_ref& flag, const auto& /*test_again*/) {
    branch({"if_then", site, detail::control_kind::if_set}, flag, body);
  });
}

template <flow_test Test, std::invocable Then, std::invocable Else>
void context::if_else(const Test& test, Then&& then, Else&& otherwise, site_type site) const {
  with_flag(test, "if_else", site, [&](const detail::datum_ref& flag, const auto& /*test_again*/) {
    branch({"if_else", site, detail::control_kind::if_set}, flag, then, otherwise);
  });
}

template <std::invocable... Bodies>
void context::switch_case(const case_index& index, Bodies&&... bodies) const {
  // The runtime reads the index as unsigned, and no negative value may then name a case.
  static_assert(sizeof...(Bodies) >= 1 && sizeof...(Bodies) <= 128, "sluice: switch_case takes 1 to 128 bodies");
  using detail::control_kind;
  if (index.is_scalar) return branch({"switch_case", index.site, control_kind::switch_on}, index.scalar, bodies...);
  // The others are loops of no pass, so that every body is called once and checked.
  const auto cases = [&] {
    std::uint64_t number = 0;
    (sequence({"switch_case", index.site, number++ == index.on_host ? control_kind::once : control_kind::counted},
              bodies),
     ...);
  };
  sequence({"switch_case", index.site, control_kind::once}, cases);
}

}  // namespace sluice

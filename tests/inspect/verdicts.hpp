#pragma once

#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/inspected_runs.hpp"

namespace sluice::test {

inline void expect_same(const inspection_result& result, std::uint64_t matched, std::uint64_t uncompared = 0,
                        location caller = location::current()) {
  const ::testing::ScopedTrace trace(caller.file, caller.line, result.report);
  EXPECT_EQ(result.verdict, verdict::same);
  EXPECT_EQ(result.matched, matched);
  EXPECT_EQ(result.uncompared, uncompared);
}

/// The phrases must be in the part about the first difference.
inline void expect_cause(const inspection_result& result, phrases expected, location caller = location::current()) {
  const ::testing::ScopedTrace trace(caller.file, caller.line, result.report);
  EXPECT_EQ(result.verdict, verdict::different);
  expect_phrases(lead_of(result), expected, caller);
}

/// A run that wraps a copy of `values` under the name "x" and reads it, so that its one record is that array.
template <class T>
program_run reading(std::vector<T> values) {
  return [values](const options& chosen) {
    const context ctx(chosen);
    ctx.task(ctx.logical_data(values).set_symbol("x").read())->*[](auto /*x*/) {};
  };
}

}  // namespace sluice::test

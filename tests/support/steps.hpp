// Small tasks that many tests share. They are compiled once, and as functors they run on every back end.
#pragma once

#include <cstddef>
#include <sluice/sluice.hpp>
#include <vector>

namespace sluice::test {

using number = logical_data<scalar_view<int>>;
using numbers = logical_data<slice<int>>;

/// Element i is `factor * i + offset`.
std::vector<int> ramp(std::size_t size, int factor = 1, int offset = 0);

number make_number(const context& ctx, int value);
numbers make_numbers(const context& ctx, std::size_t size, int value);
number unwritten_number(const context& ctx);
numbers unwritten_numbers(const context& ctx, std::size_t size);

void multiply_add(const context& ctx, const numbers& x, int factor, int offset, exec_place where = {});
void multiply_add(const context& ctx, const number& x, int factor, int offset, exec_place where = {});
void increment(const context& ctx, const number& x);
/// `to = from + offset`; `to` is only written.
void assign(const context& ctx, const numbers& to, const numbers& from, int offset = 0, exec_place where = {});
void accumulate(const context& ctx, const number& total, const number& term);
void sum_into(const context& ctx, const number& total, const numbers& x);
int sum_of(const context& ctx, const numbers& x);
loop_test is_below(const context& ctx, const number& x, int limit);

/// Changes each element in a way that depends on its old value and on all of its indices.
template <std::size_t Rank>
void stamp(const context& ctx, const logical_data<slice<int, Rank>>& x);

/// What stamp() should do to the memory, without Sluice.
template <std::size_t Rank>
void stamp_directly(slice<int, Rank> x);

}  // namespace sluice::test

#include <array>

#include "support/steps.hpp"

namespace sluice::test {
namespace {

using std::size_t;

struct affine {
  int factor;
  int offset;

  SLUICE_HOST_DEVICE void operator()(size_t i, slice<int> x) const { x(i) = factor * x(i) + offset; }
  SLUICE_HOST_DEVICE void operator()(size_t /*i*/, scalar_view<int> x) const { *x = factor * *x + offset; }
};

struct shifted_copy {
  int offset;

  SLUICE_HOST_DEVICE void operator()(size_t i, slice<int> to, slice<const int> from) const { to(i) = from(i) + offset; }
};

struct add_term {
  SLUICE_HOST_DEVICE void operator()(size_t /*i*/, scalar_view<int> total, scalar_view<const int> term) const {
    *total += *term;
  }
};

struct add_element {
  SLUICE_HOST_DEVICE void operator()(size_t i, slice<const int> x, int& total) const { total += x(i); }
};

struct less_than {
  int limit;

  SLUICE_HOST_DEVICE bool operator()(scalar_view<const int> x) const { return *x < limit; }
};

struct stamper {
  SLUICE_HOST_DEVICE static void mark(int& element, size_t i, size_t j = 0, size_t k = 0, size_t l = 0) {
    element = 2 * element + static_cast<int>(1 + i + 101 * j + 10'007 * k + 1'000'003 * l);
  }

  SLUICE_HOST_DEVICE void operator()(size_t i, slice<int> x) const { mark(x(i), i); }
  SLUICE_HOST_DEVICE void operator()(size_t i, size_t j, slice<int, 2> x) const { mark(x(i, j), i, j); }
  SLUICE_HOST_DEVICE void operator()(size_t i, size_t j, size_t k, slice<int, 3> x) const { mark(x(i, j, k), i, j, k); }
  SLUICE_HOST_DEVICE void operator()(size_t i, size_t j, size_t k, size_t l, slice<int, 4> x) const {
    mark(x(i, j, k, l), i, j, k, l);
  }
};

}  // namespace

std::vector<int> ramp(size_t size, int factor, int offset) {
  std::vector<int> values(size);
  for (size_t i = 0; i < size; ++i) values[i] = factor * static_cast<int>(i) + offset;
  return values;
}

number make_number(const context& ctx, int value) { return ctx.logical_data(shape_of<scalar_view<int>>(), value); }

numbers make_numbers(const context& ctx, size_t size, int value) {
  return ctx.logical_data(shape_of<slice<int>>(size), value);
}

number unwritten_number(const context& ctx) { return ctx.logical_data(shape_of<scalar_view<int>>()); }

numbers unwritten_numbers(const context& ctx, size_t size) { return ctx.logical_data(shape_of<slice<int>>(size)); }

void multiply_add(const context& ctx, const numbers& x, int factor, int offset, exec_place where) {
  ctx.parallel_for(where, x.shape(), x.rw())->*affine{factor, offset};
}

void multiply_add(const context& ctx, const number& x, int factor, int offset, exec_place where) {
  ctx.parallel_for(where, box(1), x.rw())->*affine{factor, offset};
}

void increment(const context& ctx, const number& x) { multiply_add(ctx, x, 1, 1); }

void assign(const context& ctx, const numbers& to, const numbers& from, int offset, exec_place where) {
  ctx.parallel_for(where, to.shape(), to.write(), from.read())->*shifted_copy{offset};
}

void accumulate(const context& ctx, const number& total, const number& term) {
  ctx.parallel_for(box(1), total.rw(), term.read())->*add_term{};
}

void sum_into(const context& ctx, const number& total, const numbers& x) {
  ctx.parallel_for(x.shape(), x.read(), total.reduce(reducer::sum<int>{}))->*add_element{};
}

int sum_of(const context& ctx, const numbers& x) {
  const number total = unwritten_number(ctx);
  sum_into(ctx, total, x);
  return ctx.wait(total);
}

loop_test is_below(const context& ctx, const number& x, int limit) {
  return ctx.condition(x.read())->*less_than{limit};
}

template <size_t Rank>
void stamp(const context& ctx, const logical_data<slice<int, Rank>>& x) {
  ctx.parallel_for(x.shape(), x.rw())->*stamper{};
}

template <size_t Rank>
void stamp_directly(slice<int, Rank> x) {
  for (size_t element = 0; element < x.size(); ++element) {
    std::array<size_t, 4> index{};
    size_t offset = 0;
    for (size_t d = 0, rest = element; d < Rank; rest /= x.extent(d), ++d) {
      index[d] = rest % x.extent(d);
      offset += index[d] * x.stride(d);
    }
    stamper::mark(x.data_handle()[offset], index[0], index[1], index[2], index[3]);
  }
}

template void stamp<1>(const context&, const logical_data<slice<int, 1>>&);
template void stamp<2>(const context&, const logical_data<slice<int, 2>>&);
template void stamp<3>(const context&, const logical_data<slice<int, 3>>&);
template void stamp<4>(const context&, const logical_data<slice<int, 4>>&);
template void stamp_directly<1>(slice<int, 1>);
template void stamp_directly<2>(slice<int, 2>);
template void stamp_directly<3>(slice<int, 3>);
template void stamp_directly<4>(slice<int, 4>);

}  // namespace sluice::test

// CUDASTF's scopes and host loops, and shapes of the user's own.
#include <sluice/cudastf.hpp>

#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/steps.hpp"

using namespace sluice;
using namespace sluice::cudastf;
using namespace sluice::test;
using std::size_t;

namespace scopes_test {

struct diagonal {
  using coords_t = cuda::std::array<size_t, 2>;

  size_t length;

  [[nodiscard]] SLUICE_HOST_DEVICE size_t size() const { return length; }
  [[nodiscard]] SLUICE_HOST_DEVICE coords_t index_to_coords(size_t index) const { return {index, length - 1 - index}; }
};

void go_on_while_below(const context& ctx, unsigned long long handle, const number& x, int limit) {
  ctx.parallel_for(exec_place::device(ctx.device_count() - 1), box(1), x.read())
          ->*[handle, limit]
      __device__(size_t, auto value) { cudaGraphSetConditional(handle, *value < limit ? 1U : 0U); };
}

}  // namespace scopes_test

using namespace scopes_test;

SLUICE_SUITE(scopes);

SLUICE_TEST(scopes, a_kernel_ends_a_loop_through_its_handle) {
  const stackable_ctx ctx(chosen);
  const number x = make_number(ctx, 0);
  const number passes = make_number(ctx, 0);
  {
    const auto outer = ctx.repeat_graph_scope(3);
    ctx.set(x, 0);
    auto inner = ctx.while_graph_scope();
    increment(ctx, x);
    increment(ctx, passes);
    go_on_while_below(ctx, inner.cond_handle(), x, 7);
  }
  EXPECT_EQ(ctx.wait(passes), 21);
}

SLUICE_TEST(scopes, push_while_runs_unless_its_default_is_zero) {
  const stackable_ctx ctx(chosen);
  const number x = make_number(ctx, 0);
  for (const unsigned default_value : {0U, 1U}) {
    unsigned long long handle = 0;
    ctx.push_while(&handle, default_value);
    increment(ctx, x);
    go_on_while_below(ctx, handle, x, 5);
    ctx.pop();
    EXPECT_EQ(ctx.wait(x), static_cast<int>(5 * default_value));
  }
}

SLUICE_TEST(scopes, plain_scopes_nest_and_keep_the_order_of_tasks) {
  const stackable_ctx ctx(chosen);
  const number x = make_number(ctx, 1);
  ctx.push();
  x.push(access_mode::rw);
  multiply_add(ctx, x, 10, 2);
  {
    const auto scope = ctx.graph_scope();
    multiply_add(ctx, x, 10, 3);
  }
  ctx.pop();
  EXPECT_EQ(ctx.wait(x), 123);
  expect_error<usage_error>({"no scope is open"}, [&] { ctx.pop(); });
}

SLUICE_TEST(scopes, repeat_counts_passes_or_asks_a_function) {
  const context ctx(chosen);
  const number x = make_number(ctx, 9);
  const auto append_pass = [&x](const context& each, size_t pass) {
    multiply_add(each, x, 10, static_cast<int>(pass));
  };
  ctx.repeat(3)->*append_pass;
  int left = 2;
  ctx.repeat([&left] { return left-- > 0; })->*append_pass;
  EXPECT_EQ(ctx.wait(x), 901201);
}

SLUICE_TEST(scopes, a_shape_of_the_users_own_gives_the_indices) {
  const context ctx(chosen);
  const numbers x = make_numbers(ctx, 50, 0);
  ctx.parallel_for(diagonal{50}, x.rw())->*[] __device__(size_t i, size_t j, auto out) {
    out(i) += static_cast<int>(j);
  };
  EXPECT_EQ(ctx.wait(x), ramp(50, -1, 49));
}

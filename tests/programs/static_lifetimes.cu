// A static context and static handles, with work in flight when main returns.
#include <cstdio>
#include <cstdlib>
#include <sluice/sluice.hpp>
#include <vector>

using namespace sluice;
using numbers = logical_data<slice<int>>;

namespace {

constexpr int skipped = 77;
constexpr std::size_t size = 1'000'000;

/// Checks its elements when it is destroyed, which is after everything that is declared below it.
struct checked_array {
  int expected;
  std::vector<int> elements = std::vector(size, 1);

  ~checked_array() {
    if (elements == std::vector(size, expected)) return;
    std::fprintf(stderr, "at exit an array starts with %d, but should be all %d\n", elements[0], expected);
    std::_Exit(EXIT_FAILURE);
  }
};

context make_context() {
  try {
    return {};
  } catch (const no_gpu_error&) {
    std::_Exit(skipped);
  }
}

checked_array first{22};
checked_array second{42};
numbers outlives_the_context;
const context ctx = make_context();
const numbers goes_before_the_context = ctx.logical_data(first.elements);

}  // namespace

void add(const context& to, const numbers& x, int term) {
  to.parallel_for(x.shape(), x.rw())->*[term] __device__(std::size_t i, slice<int> x) { x(i) += term; };
}

void submit(const context& to, const numbers& x, int term) {
  to.repeat_n(20, [&] { add(to, x, term); });
  to.parallel_for(exec_place::host(), x.shape(), x.rw())->*[](std::size_t i, slice<int> x) { x(i) += 2; };
  add(to, x, -1);
}

int main() {
  outlives_the_context = ctx.logical_data(second.elements);
  submit(ctx, goes_before_the_context, 1);
  submit(ctx, outlives_the_context, 2);

  static checked_array third{62};
  static const context made_in_main;
  static const numbers handle = made_in_main.logical_data(third.elements);
  submit(made_in_main, handle, 3);
}

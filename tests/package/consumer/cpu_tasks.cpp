#include <algorithm>
#include <sluice/sluice.hpp>
#include <sluice/version.hpp>
#include <string_view>
#include <vector>

#if SLUICE_VERSION < 100
#error "The version header must serve the preprocessor."
#endif
#ifdef PACKAGE_VERSION
static_assert(std::string_view(SLUICE_VERSION_STRING) == PACKAGE_VERSION);
#endif

int main() {
  std::vector<int> numbers{3, 1, 2};
  const sluice::context ctx;
  const auto x = ctx.logical_data(numbers);
  ctx.task(x.rw())->*[](auto x) { std::sort(x.data_handle(), x.data_handle() + x.size()); };
  ctx.finalize();
  return numbers == std::vector{1, 2, 3} ? 0 : 1;
}

#include <algorithm>
#include <sluice/sluice.hpp>
#include <vector>

int main() {
  std::vector<int> numbers{3, 1, 2};
  const sluice::context ctx;
  const auto x = ctx.logical_data(numbers);
  ctx.task(x.rw())->*[](auto x) { std::sort(x.data_handle(), x.data_handle() + x.size()); };
  ctx.finalize();
  return numbers == std::vector{1, 2, 3} ? 0 : 1;
}

// Tasks that add to one histogram: through private copies at the same time, or one after another.
#include "steps.hpp"

namespace bench {
inline namespace SLUICE_COMPILER {
namespace features::relaxed {

constexpr std::size_t bin_count = 256;

struct count_sample {
  SLUICE_HOST_DEVICE void operator()(std::size_t i, slice<unsigned long long> bins) const {
    atomic_add(&bins(i * 37 % bin_count), 1);
  }
};

void histogram(State& state, std::size_t samples, bool is_relaxed) {
  const context ctx{options{.backend = chosen_backend}};
  std::vector<unsigned long long> counts(bin_count);
  const auto bins = ctx.logical_data(counts);
  time_after_warming(state, array_batch, [&] {
    for (std::size_t task = 0; task < array_batch; ++task) {
      if (is_relaxed) {
        ctx.parallel_for(box(samples), bins.relaxed(reducer::sum<unsigned long long>{}))->*count_sample{};
      } else {
        ctx.parallel_for(box(samples), bins.rw())->*count_sample{};
      }
    }
    finish(ctx);
  });
  ctx.finalize();
  for (const auto count : counts)
    check(static_cast<double>(count), total_with_warming(state, array_batch * samples / bin_count));
}

[[maybe_unused]] const bool listed = [] {
  add_with_and_without("relaxed", "rw", {std::size_t{1} << 10, std::size_t{1} << 20}, histogram);
  return true;
}();

}  // namespace features::relaxed
}  // namespace SLUICE_COMPILER
}  // namespace bench

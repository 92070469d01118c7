// thrust::sort as a task, beside the plain call. Each sort follows a fill that mixes the keys again.
#include <sluice/thrust.hpp>
// Thrust's headers must come second.
#include <thrust/device_vector.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>

#include "steps.hpp"

namespace bench {
inline namespace SLUICE_COMPILER {
namespace features::sorting {

/// A permutation, since the count is a power of two.
struct mixed_key {
  unsigned count;

  SLUICE_HOST_DEVICE unsigned operator()(std::ptrdiff_t i) const {
    return static_cast<unsigned>(i) * 2654435761U % count;
  }
};

template <class Policy>
void mix_and_sort(const Policy& policy, unsigned* keys, std::size_t count) {
  thrust::tabulate(policy, keys, keys + count, mixed_key{static_cast<unsigned>(count)});
  thrust::sort(policy, keys, keys + count);
}

void verify(const std::vector<unsigned>& keys) {
  for (std::size_t i = 0; i < keys.size(); ++i) check(keys[i], static_cast<double>(i));
}

void as_tasks(State& state, std::size_t count, bool is_loop) {
  const context ctx{options{.backend = chosen_backend}};
  const auto keys = ctx.logical_data(shape_of<slice<unsigned>>(count));
  const auto submit = [&] {
    thrust_task(ctx, keys.write())->*[](thrust_policy policy, slice<unsigned> keys) {
      mix_and_sort(policy, keys.data_handle(), keys.size());
    };
  };
  time_after_warming(state, array_batch, [&] {
    if (is_loop) ctx.repeat_n(array_batch, submit);
    for (std::size_t i = 0; i < array_batch && !is_loop; ++i) submit();
    finish(ctx);
  });
  verify(ctx.wait(keys));
}

void plainly(State& state, std::size_t count) {
  thrust::device_vector<unsigned> keys(count);
  time_after_warming(state, array_batch, [&] {
    for (std::size_t i = 0; i < array_batch; ++i) mix_and_sort(thrust::device, keys.data().get(), count);
  });
  std::vector<unsigned> result(count);
  thrust::copy(keys.begin(), keys.end(), result.begin());
  verify(result);
}

[[maybe_unused]] const bool listed = [] {
  constexpr sizes both{std::size_t{1} << 10, std::size_t{1} << (processor == needs::gpu ? 24 : 20)};
  add_feature("thrust_sort", "", both, as_tasks, false);
  add_feature("thrust_sort", "loop", both, as_tasks, true);
  add_baseline("thrust_sort", "plain_call", both, plainly);
  return true;
}();

}  // namespace features::sorting
}  // namespace SLUICE_COMPILER
}  // namespace bench

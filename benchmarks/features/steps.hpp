// What the rows of the features share: a few kernels, and the way that a row is named beside its baseline.
#pragma once

#include <cstddef>
#include <functional>
#include <sluice/sluice.hpp>
#include <string>
#include <vector>

#include "../backends.hpp"

namespace bench {
inline namespace SLUICE_COMPILER {
namespace features {

using namespace sluice;
using benchmark::State;
using matrix = logical_data<slice<double, 2>>;
using scalar = logical_data<scalar_view<double>>;

inline constexpr backend chosen_backend = backends.front();
/// The CPU needs a virtual device for data to move at all.
inline constexpr int one_memory_apart = processor == needs::gpu ? 0 : 1;
inline constexpr int several_devices = 4;

inline void fill(const context& ctx, const matrix& x, double value) {
  ctx.parallel_for(x.shape(), x.write())->*[value] __device__(size_t i, size_t j, auto x) { x(i, j) = value; };
}

inline void add_one(const context& ctx, const matrix& x, exec_place where = {}) {
  ctx.parallel_for(where, x.shape(), x.rw())->*[] __device__(size_t i, size_t j, auto x) { x(i, j) += 1; };
}

/// Adds the elements to `sum`.
inline void add_up(const context& ctx, const matrix& x, const scalar& sum, exec_place where = {}) {
  ctx.parallel_for(where, x.shape(), x.read(), sum.reduce(reducer::sum<double>{}, no_init{}))
          ->*[] __device__(size_t i, size_t j, auto x, double& sum) { sum += x(i, j); };
}

inline scalar zero(const context& ctx) { return ctx.logical_data(shape_of<scalar_view<double>>(), 0.0); }

inline matrix square(const context& ctx, std::size_t edge, double value = 0) {
  const matrix made = ctx.logical_data(shape_of<slice<double, 2>>(edge, edge));
  fill(ctx, made, value);
  return made;
}

inline std::vector<matrix> squares(const context& ctx, std::size_t count, std::size_t edge) {
  std::vector<matrix> made(count);
  for (matrix& each : made) each = square(ctx, edge);
  return made;
}

inline std::vector<matrix> parts_of(const partition<slice<double, 2>>& cut) {
  std::vector<matrix> parts(cut.size());
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = cut(i);
  return parts;
}

/// The same as total(), with the run by which time_after_warming starts.
inline double total_with_warming(const State& state, std::size_t count) {
  return total(state, count) + static_cast<double>(count);
}

/// What `run` is given in the row `small` and in the row `large`.
struct sizes {
  std::size_t small;
  std::size_t large;
};

using sized_run = std::function<void(State&, std::size_t)>;

inline void add_sizes(const std::string& workload, const std::string& rest, sizes both, const sized_run& run) {
  add(workload + "/small" + rest, processor, [=](State& state) { run(state, both.small); });
  add(workload + "/large" + rest, processor, [=](State& state) { run(state, both.large); });
}

/// Lists `workload/size/sluice_backend`, followed by `variant` if there is one.
template <class Run, class... Arguments>
void add_feature(const std::string& workload, const std::string& variant, sizes both, Run run, Arguments... arguments) {
  add_sizes(workload, name_on(chosen_backend, "") + (variant.empty() ? "" : "/" + variant), both,
            [=](State& state, std::size_t size) { run(state, size, arguments...); });
}

/// Lists the same work without the feature, as `workload/size/cpu_name` or `workload/size/gpu_name`.
template <class Run, class... Arguments>
void add_baseline(const std::string& workload, const std::string& name, sizes both, Run run, Arguments... arguments) {
  add_sizes(workload, (processor == needs::gpu ? "/gpu_" : "/cpu_") + name, both,
            [=](State& state, std::size_t size) { run(state, size, arguments...); });
}

/// Lists a feature and its baseline, which `run` tells apart by its last argument.
inline void add_with_and_without(const std::string& workload, const std::string& baseline, sizes both,
                                 void (*run)(State&, std::size_t, bool)) {
  add_feature(workload, "", both, run, true);
  add_baseline(workload, baseline, both, run, false);
}

}  // namespace features
}  // namespace SLUICE_COMPILER
}  // namespace bench

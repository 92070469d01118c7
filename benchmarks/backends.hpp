// The back ends that a file's build runs on: the host compiler's on the CPU ones, and nvcc's on the GPU ones.
#pragma once

#include <array>
#include <sluice/sluice.hpp>
#include <string>

#include "harness.hpp"

#ifdef __CUDACC__
#include "plain_cuda.cuh"
#endif

namespace bench {
inline namespace SLUICE_COMPILER {

#ifdef __CUDACC__
inline constexpr needs processor = needs::gpu;
inline constexpr std::array backends{sluice::backend::automatic, sluice::backend::graph, sluice::backend::stream};

inline void finish(const sluice::context& ctx) { plain_cuda::require(cudaStreamSynchronize(ctx.fence())); }
#else
inline constexpr needs processor = needs::cpu;
inline constexpr std::array backends{sluice::backend::cpu, sluice::backend::serial};

inline void finish(const sluice::context& ctx) { ctx.fence(); }
#endif

template <class... Arguments>
void add_with_options(const std::string& name, const sluice::options& chosen,
                      void (*run)(benchmark::State&, const sluice::context&, Arguments...), Arguments... arguments) {
  add(name, processor, [=](benchmark::State& state) {
    const sluice::context ctx{chosen};
    run(state, ctx, arguments...);
    ctx.finalize();
  });
}

inline std::string name_on(sluice::backend chosen, const std::string& name) {
  return name + "/sluice_" + std::string(to_string(chosen));
}

template <class... Arguments>
void add_for_each_backend(const std::string& name, void (*run)(benchmark::State&, const sluice::context&, Arguments...),
                          Arguments... arguments) {
  for (const sluice::backend chosen : backends)
    add_with_options(name_on(chosen, name), {.backend = chosen}, run, arguments...);
}

}  // namespace SLUICE_COMPILER
}  // namespace bench

#include <cstddef>
#include <sluice/kernels/dependent_launch.cuh>
#include <sluice/kernels/reduce.cuh>
#include <sluice/logical_data.hpp>

#include "cuda/builtin_kernels.hpp"
#include "cuda/message.cuh"
#include "digest/probe.hpp"

namespace sluice::detail::cuda {
namespace {

using probe_parameters = kernel_parameters<1, slot_list<0, 0, 0>, probe_body>;
using probe_batch = kernel_batch<probe_parameters>;

/// `blocks` is 0 in every block but the one that gets the total.
struct block_digests {
  digest total;
  std::uint64_t blocks = 0;

  __device__ static void init_op(block_digests& into) { into = {}; }
  __device__ static void apply_op(block_digests& into, const block_digests& from) {
    into.total.add(from.total);
    into.blocks += from.blocks;
  }
};

using digest_slots = slots_without_tokens<reduction<block_digests, block_digests, false>>;
using digest_slot = slot<reduction<block_digests, block_digests, false>, 0, 0, 0, 0>;

__device__ word_range words_of_thread(const word_array& array) {
  return {std::size_t{blockIdx.x} * blockDim.x + threadIdx.x, array.words, std::size_t{gridDim.x} * blockDim.x};
}

__device__ void append_to_log(const probe_body& body, const digest& found) {
  message sent(body.log, sizeof(probe_id) + (body.checks ? sizeof found : sizeof found.sum));
  sent.put(body.probe);
  body.checks ? sent.put(found) : sent.put(found.sum);
}

struct probing {
  __device__ static void run(const probe_parameters& task) {
    const probe_body& body = task.body;
    arguments<digest_slot> mine{{{digest_of(body.array, words_of_thread(body.array), body.checks), 1}}};
    block_digests all;
    void* const result = &all;
    finish_reductions<digest_slots::partial_size>(mine, &result, task.header.scratch, {0, 1});
    if (all.blocks > 0) append_to_log(body, all.total);
  }
};

struct filling {
  __device__ static void run(const probe_parameters& task) {
    fill_words(task.body.array, words_of_thread(task.body.array));
  }
};

template <class Job>
__device__ void run_guarded(const probe_parameters& task) {
  if (wait_for_turn(task.header)) Job::run(task);
}

template <class Job>
__global__ void __launch_bounds__(max_block_threads) inspect_one(const __grid_constant__ probe_parameters task) {
  run_guarded<Job>(task);
}

template <class Job>
__global__ void __launch_bounds__(max_block_threads) inspect_batch(const __grid_constant__ probe_batch batch) {
  run_guarded<Job>(batch.tasks[blockIdx.z]);
}

template <class Job, std::size_t PartialSize>
const generated_kernel& kernel_of() {
  static const generated_kernel kernel{.function = reinterpret_cast<const void*>(&inspect_one<Job>),
                                       .batch_function = reinterpret_cast<const void*>(&inspect_batch<Job>),
                                       .batch_capacity = probe_batch::capacity,
                                       .parameters_size = sizeof(probe_parameters),
                                       .pointers_offset = offsetof(probe_parameters, pointers),
                                       .body_offset = offsetof(probe_parameters, body),
                                       .body_size = sizeof(probe_body),
                                       .typed_accesses = 0,
                                       .partial_size = PartialSize};
  return kernel;
}

}  // namespace

const generated_kernel& probe_kernel() { return kernel_of<probing, digest_slots::partial_size>(); }
const generated_kernel& fill_kernel() { return kernel_of<filling, 0>(); }

}  // namespace sluice::detail::cuda

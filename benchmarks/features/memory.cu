// What a program may tell Sluice about its memory: an allocator, hints, and loans to code outside tasks.
#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "steps.hpp"

namespace bench {
inline namespace SLUICE_COMPILER {
namespace features::memory {

#ifdef __CUDACC__
using device_array = plain_cuda::device_array;
#else
using device_array = std::vector<double>;
#endif

/// Hands out one allocation piece by piece, and takes nothing back.
struct arena {
  void* allocate(std::size_t bytes, std::size_t alignment) {
    void* const found = std::align(alignment, bytes, next, left);
    if (found == nullptr) return nullptr;
    next = static_cast<std::byte*>(found) + bytes;
    left -= bytes;
    return found;
  }
  void deallocate(void* /*address*/, std::size_t /*bytes*/, std::size_t /*alignment*/) {}

  void* next;
  std::size_t left;
};

/// A context pools what it has been given, so only a new one shows the allocator.
void allocate(State& state, std::size_t edge, bool has_resource) {
  const std::size_t elements = array_batch * edge * edge;
  const std::size_t capacity = 2 * elements + (std::size_t{1} << 16);
  device_array memory(has_resource ? capacity : 1);
  time_after_warming(state, array_batch, [&] {
    arena pieces{memory.data(), capacity * sizeof(double)};
    options chosen{.backend = chosen_backend, .virtual_devices = one_memory_apart};
    if (has_resource) chosen.device_memory = std::ref(pieces);
    const context ctx{chosen};
    const scalar sum = zero(ctx);
    std::vector<matrix> all(array_batch);
    for (matrix& each : all) each = square(ctx, edge, 1);
    for (const matrix& each : all) add_up(ctx, each, sum);
    check(ctx.wait(sum), static_cast<double>(elements));
    check(pieces.next != memory.data(), has_resource);
  });
}

/// The program waits for other work before it submits the task that needs the host's array.
void prefetch(State& state, std::size_t edge, bool is_hinted) {
  const context ctx{options{.backend = chosen_backend, .virtual_devices = one_memory_apart}};
  const matrix input = ctx.logical_data(shape_of<slice<double, 2>>(edge, edge));
  const matrix other = square(ctx, edge);
  const scalar sum = zero(ctx);
  time_after_warming(state, 1, [&] {
    ctx.task(exec_place::host(), input.write())->*[](auto x) { std::fill_n(x.data_handle(), x.size(), 1.0); };
    if (is_hinted) input.prefetch(exec_place::device(0));
    for (std::size_t pass = 0; pass < array_batch; ++pass) add_up(ctx, other, sum);
    ctx.wait(sum);
    add_up(ctx, input, sum);
    finish(ctx);
  });
  check(ctx.wait(sum), total_with_warming(state, edge * edge));
}

/// Scratch arrays that do not all fit are evicted, with or without their values.
void discard(State& state, std::size_t edge, bool is_hinted) {
  const context ctx{options{.backend = chosen_backend,
                            .virtual_devices = one_memory_apart,
                            .memory_limit = array_batch / 2 * edge * edge * sizeof(double)}};
  const std::vector<matrix> scratch = squares(ctx, array_batch, edge);
  const scalar sum = zero(ctx);
  time_after_warming(state, array_batch, [&] {
    for (const matrix& each : scratch) {
      fill(ctx, each, 1);
      add_up(ctx, each, sum);
      if (is_hinted) each.discard();
    }
    finish(ctx);
  });
  check(ctx.wait(sum), total_with_warming(state, array_batch * edge * edge));
}

void skip_write_back(State& state, std::size_t edge, bool is_hinted) {
  std::vector<double> host(edge * edge);
  const context ctx{options{.backend = chosen_backend, .virtual_devices = one_memory_apart}};
  const scalar sum = zero(ctx);
  time_after_warming(state, 1, [&] {
    const matrix x = ctx.logical_data(make_slice(host.data(), edge, edge)).set_write_back(!is_hinted);
    fill(ctx, x, 1);
    add_up(ctx, x, sum);
    finish(ctx);
  });
  check(ctx.wait(sum), total_with_warming(state, host.size()));
  if (!is_hinted) check(host, 1);
}

#ifdef __CUDACC__
__global__ void add_one_kernel(double* x, std::size_t size) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < size) x[i] += 1;
}

/// The user's own code, which a task can call too.
struct own_code {
  void operator()(cudaStream_t stream, slice<double, 2> x) const {
    add_one_kernel<<<static_cast<unsigned>((x.size() + 255) / 256), 256, 0, stream>>>(x.data_handle(), x.size());
  }
};

void run_outside_tasks(frozen_data<slice<double, 2>> frozen) {
  own_code{}(cudaStreamPerThread, frozen.get({}, cudaStreamPerThread));
  frozen.unfreeze(cudaStreamPerThread);
}
#else
struct own_code {
  void operator()(slice<double, 2> x) const {
    for (double& each : std::span(x.data_handle(), x.size())) each += 1;
  }
};

void run_outside_tasks(frozen_data<slice<double, 2>> frozen) {
  own_code{}(frozen.wait());
  frozen.unfreeze();
}
#endif

/// A pass is a generated loop, and then the user's own code.
void freeze(State& state, std::size_t edge, bool is_frozen) {
  const context ctx{options{.backend = chosen_backend}};
  const matrix x = square(ctx, edge);
  time_after_warming(state, array_batch, [&] {
    for (std::size_t pass = 0; pass < array_batch; ++pass) {
      add_one(ctx, x);
      is_frozen ? run_outside_tasks(ctx.freeze(x, access_mode::rw)) : ctx.task(x.rw())->*own_code{};
    }
    finish(ctx);
  });
  check(ctx.wait(x), total_with_warming(state, 2 * array_batch));
}

[[maybe_unused]] const bool listed = [] {
  add_with_and_without("memory_resource", "default", {32, 1024}, allocate);
  add_with_and_without("prefetch", "on_demand", {32, 2048}, prefetch);
  add_with_and_without("discard", "kept", {32, 1024}, discard);
  add_with_and_without("no_write_back", "written_back", {32, 2048}, skip_write_back);
  add_with_and_without("freeze", "task", {32, 2048}, freeze);
  return true;
}();

}  // namespace features::memory
}  // namespace SLUICE_COMPILER
}  // namespace bench

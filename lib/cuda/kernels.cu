#include <sluice/kernels/dependent_launch.cuh>

#include "cuda/kernels.hpp"
#include "cuda/message.cuh"

namespace sluice::detail::cuda {
namespace {

__global__ void control_loop(const loop_control loop) {
  wait_for_previous_kernel();
  bool goes_on = loop.passes > 0;
  if (loop.passes_left != nullptr) {
    *loop.passes_left = goes_on ? loop.passes : *loop.passes_left - 1;
    goes_on = *loop.passes_left > 0;
  }
  // There are at most 128 cases, so any higher byte means none.
  unsigned value = loop.flag_size > 0 ? loop.flag[0] : 0;
  for (std::size_t i = 1; i < loop.flag_size; ++i) value |= loop.flag[i] != 0 ? 256 : 0;
  goes_on = (goes_on || value != 0) && (loop.stop == nullptr || *loop.stop == 0);
  cudaGraphSetConditional(loop.handle, loop.selects != 0 ? value : goes_on ? 1 : 0);
}

__global__ void send_time(const time_stamp stamp) {
  std::uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  message sent(stamp.log, sizeof stamp.tag + sizeof now);
  sent.put(stamp.tag);
  sent.put(now);
}

__global__ void publish(const publication message) {
  wait_for_previous_kernel();
  for (std::size_t i = threadIdx.x; i < message.size; i += blockDim.x) message.to[i] = message.from[i];
  __threadfence_system();
  __syncthreads();
  if (threadIdx.x == 0) *static_cast<volatile std::uint32_t*>(message.arrived) = 1;
}

__device__ std::byte* address_at(const byte_layout& layout, std::size_t position) {
  std::byte* address = layout.address + position % layout.run;
  std::size_t runs = position / layout.run;
  for (std::size_t d = 0; d < max_rank && runs > 0; ++d) {
    address += runs % layout.counts[d] * layout.strides[d];
    runs /= layout.counts[d];
  }
  return address;
}

template <class Word>
__device__ void copy_word(std::byte* to, const std::byte* from) {
  *reinterpret_cast<Word*>(to) = *reinterpret_cast<const Word*>(from);
}

__global__ void copy_strided(const __grid_constant__ strided_copy copy) {
  const std::size_t step = std::size_t{gridDim.x} * blockDim.x * copy.word;
  for (std::size_t done = (std::size_t{blockIdx.x} * blockDim.x + threadIdx.x) * copy.word; done < copy.size;
       done += step) {
    std::byte* const to = address_at(copy.to, copy.to_offset + done);
    const std::byte* const from = address_at(copy.from, copy.from_offset + done);
    switch (copy.word) {
      case 16: copy_word<uint4>(to, from); break;
      case 8: copy_word<std::uint64_t>(to, from); break;
      case 4: copy_word<std::uint32_t>(to, from); break;
      case 2: copy_word<std::uint16_t>(to, from); break;
      default: *to = *from;
    }
  }
}

}  // namespace

const void* loop_control_kernel() { return reinterpret_cast<const void*>(&control_loop); }
const void* time_stamp_kernel() { return reinterpret_cast<const void*>(&send_time); }
const void* publication_kernel() { return reinterpret_cast<const void*>(&publish); }
const void* strided_copy_kernel() { return reinterpret_cast<const void*>(&copy_strided); }

}  // namespace sluice::detail::cuda

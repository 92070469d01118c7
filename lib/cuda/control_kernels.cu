#include <sluice/kernels/device_loop.cuh>

#include "cuda/builtin_kernels.hpp"
#include "cuda/message.cuh"
#include "graph/builtin_bodies.hpp"

namespace sluice::detail::cuda {
namespace {

struct sending_log {
  log_body body;

  __device__ void operator()(std::size_t /*index*/) const {
    std::size_t bytes = sizeof body.tag;
    for (std::uint32_t i = 0; i < body.count; ++i) bytes += (body.scalars[i].size + 3) / 4 * 4;
    message sent(body.log, bytes);
    sent.put(body.tag);
    for (std::uint32_t i = 0; i < body.count; ++i) sent.put(body.scalars[i].address, body.scalars[i].size);
    sent.pass_on_stop(*body.log.cursor, bytes);
  }
};

}  // namespace

const generated_kernel& log_kernel() { return generated_kernel_of<1, slot_list<0, 0, 0>, sending_log, false>(); }

const generated_kernel& bookkeeping_kernel() {
  return generated_kernel_of<1, loop_bookkeeping::slots, loop_bookkeeping, false>();
}

}  // namespace sluice::detail::cuda

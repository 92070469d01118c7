// The runtime's own kernels. Each takes one of these structs, and is launched like any other.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "plan/byte_layout.hpp"
#include "support/message_ring.hpp"

namespace sluice::detail::cuda {

/// Tells a conditional node what to do. One thread.
struct loop_control {
  cudaGraphConditionalHandle handle;
  const unsigned char* flag;  ///< If set, it holds if any of its bytes is not zero.
  std::size_t flag_size;
  std::uint64_t* passes_left;  ///< If set, the loop is counted.
  std::uint64_t passes;        ///< If not zero, this is the start, and at least one pass is made.
  std::uint64_t selects;       ///< If not zero, the node is a SWITCH, and gets the flag's value.
  const std::uint32_t* stop;   ///< If set and not zero, a loop ends.
};

/// Sends its tag and the time. One thread.
struct time_stamp {
  ring_address log;
  std::uint64_t tag;
};

/// Copies a few bytes to mapped host memory and then raises a flag there, which is quicker than the copy engine
/// and an event. One warp.
struct publication {
  const std::byte* from;
  std::byte* to;
  std::size_t size;
  std::uint32_t* arrived;
};

/// Copies `size` bytes between strided positions, `word` bytes at a time. Any one-dimensional launch.
struct strided_copy {
  byte_layout from;
  std::size_t from_offset;
  byte_layout to;
  std::size_t to_offset;
  std::size_t size;
  std::size_t word;
};

const void* loop_control_kernel();
const void* time_stamp_kernel();
const void* publication_kernel();
const void* strided_copy_kernel();

}  // namespace sluice::detail::cuda

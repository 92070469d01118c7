#include "cuda/launch.hpp"

#include <sluice/error.hpp>
#include <string>

namespace sluice::detail::cuda {
namespace {

constexpr std::size_t most_blocks_along_x = (std::size_t{1} << 31) - 1;
constexpr std::size_t most_blocks_along_y_or_z = 65535;
constexpr std::size_t most_threads_along_z = 64;

std::string describe(const launch_extent& extent) {
  return std::to_string(extent.x) + " x " + std::to_string(extent.y) + " x " + std::to_string(extent.z);
}

// The driver's two structs name these fields alike.
template <class Configuration>
Configuration configuration_of(const launch_shape& shape) {
  Configuration result{};
  result.gridDimX = static_cast<unsigned>(shape.grid.x);
  result.gridDimY = static_cast<unsigned>(shape.grid.y);
  result.gridDimZ = static_cast<unsigned>(shape.grid.z);
  result.blockDimX = static_cast<unsigned>(shape.block.x);
  result.blockDimY = static_cast<unsigned>(shape.block.y);
  result.blockDimZ = static_cast<unsigned>(shape.block.z);
  result.sharedMemBytes = static_cast<unsigned>(shape.shared_bytes);
  return result;
}

}  // namespace

launch::launch(CUfunction function, const launch_shape& shape, const std::byte* arguments,
               std::span<const std::size_t> offsets)
    : function_(function), shape_(shape) {
  for (const std::size_t offset : offsets) arguments_.push_back(const_cast<std::byte*>(arguments + offset));
}

launch::launch(CUfunction function, const launch_shape& shape, const void* argument)
    : function_(function), shape_(shape), arguments_{const_cast<void*>(argument)} {}

void launch::enqueue(cudaStream_t on, bool starts_early) {
  CUlaunchAttribute early{};
  early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  early.value.programmaticStreamSerializationAllowed = 1;
  auto configuration = configuration_of<CUlaunchConfig>(shape_);
  configuration.hStream = on;
  configuration.attrs = &early;
  configuration.numAttrs = starts_early ? 1 : 0;
  check(driver().launch_kernel(&configuration, function_, arguments_.data(), nullptr), "cuLaunchKernelEx");
}

CUDA_KERNEL_NODE_PARAMS launch::node_parameters() {
  auto parameters = configuration_of<CUDA_KERNEL_NODE_PARAMS>(shape_);
  parameters.func = function_;
  parameters.kernelParams = arguments_.data();
  return parameters;
}

void check_shape(gpu& on, const kernel_launch& checked) {
  const auto refuse = [](const std::string& why) { throw cuda_error(why, cudaErrorInvalidConfiguration); };
  const auto& [grid, block, shared_bytes] = checked.shape;
  const std::size_t most_threads = on.kernel(checked.function.address).most_threads;
  if (block.volume() == 0 || block.volume() > most_threads || block.z > most_threads_along_z) {
    refuse("its block of " + describe(block) + " threads cannot be launched. This kernel takes 1 to " +
           std::to_string(most_threads) + ", and at most 64 along z.");
  }
  if (grid.x > most_blocks_along_x || grid.y > most_blocks_along_y_or_z || grid.z > most_blocks_along_y_or_z) {
    refuse("its grid of " + describe(grid) + " blocks cannot be launched. Use at most 2147483647 x 65535 x 65535.");
  }
  if (shared_bytes == 0) return;
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, checked.function.address), "cudaFuncGetAttributes");
  if (shared_bytes > static_cast<std::size_t>(attributes.maxDynamicSharedSizeBytes)) {
    refuse("it asks for " + describe_bytes(shared_bytes) + " of dynamic shared memory, and the kernel allows " +
           std::to_string(attributes.maxDynamicSharedSizeBytes) + ". Raise that with cudaFuncSetAttribute.");
  }
}

}  // namespace sluice::detail::cuda

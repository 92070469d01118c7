// What the machine has, and what needs no context.
#include <nvtx3/nvToolsExt.h>

#include <array>

#include "cuda/gpu.hpp"
#include "execute/accelerator.hpp"

namespace sluice::detail {
namespace {

/// The first with IF/ELSE and SWITCH nodes. An empty conditional body hangs older ones.
constexpr int first_driver_with_conditional_nodes = 12080;

}  // namespace

const std::string& why_no_gpu() {
  struct reason {
    std::string text;

    reason() {
      int devices = 0;
      int driver = 0;
      const cudaError_t status = cudaGetDeviceCount(&devices);
      if (cuda::succeeds(status) && devices > 0) return;
      cuda::succeeds(cudaDriverGetVersion(&driver));
      text = driver == 0 ? "this machine has no NVIDIA driver" : "CUDA finds no usable GPU: " + cuda::describe(status);
    }
  };
  return immortal<reason>().text;
}

bool has_conditional_nodes() {
  int driver = 0;
  return gpu_count() > 0 && cuda::succeeds(cudaDriverGetVersion(&driver)) &&
         driver >= first_driver_with_conditional_nodes;
}

int gpu_count() { return cuda::gpu::count(); }

device_info describe_gpu(int ordinal) {
  const cuda::relaxed_capture relaxed;
  const cuda::gpu_scope scope(ordinal);
  cudaDeviceProp properties{};
  cuda::check(cudaGetDeviceProperties(&properties, ordinal), "cudaGetDeviceProperties");
  std::array<char, 32> bus{};
  cuda::check(cudaDeviceGetPCIBusId(bus.data(), static_cast<int>(bus.size()), ordinal), "cudaDeviceGetPCIBusId");

  device_info found;
  found.kind = device_kind::gpu;
  found.ordinal = ordinal;
  found.name = properties.name;
  found.compute_major = properties.major;
  found.compute_minor = properties.minor;
  found.pci_bus_id = bus.data();
  found.multiprocessors = properties.multiProcessorCount;
  found.supports_conditional_nodes = has_conditional_nodes();
  // A GPU that is full, or that another process has to itself, cannot even be asked. It is still there.
  if (!cuda::succeeds(cudaMemGetInfo(&found.free_memory, &found.total_memory))) {
    found.free_memory = 0;
    found.total_memory = properties.totalGlobalMem;
  }
  return found;
}

int gpu_attribute(int ordinal, int id) {
  int value = 0;
  cuda::check(cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(id), ordinal),
              ("asking for attribute " + std::to_string(id)).c_str());
  return value;
}

profiler_range::profiler_range(const char* name) { nvtxRangePushA(name); }

profiler_range::~profiler_range() { nvtxRangePop(); }

}  // namespace sluice::detail

#include "execute/accelerator.hpp"

#include <algorithm>
#include <numeric>

#include "cuda/capture.hpp"
#include "cuda/launch.hpp"
#include "cuda/probes.hpp"
#include "cuda/queue.hpp"

namespace sluice::detail {
namespace cuda {
namespace {

/// Tasks captured on one stream keep their order, so this is the most that can overlap.
constexpr std::size_t capture_streams_per_device = 8;
/// An empty conditional body hangs older drivers.
constexpr int first_driver_with_loops = 12080;

int current_ordinal() {
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "cudaGetDevice");
  return ordinal;
}

std::vector<int> ordinals_for(int virtual_devices) {
  if (virtual_devices > 0) return std::vector<int>(static_cast<std::size_t>(virtual_devices), current_ordinal());
  std::vector<int> all(static_cast<std::size_t>(std::min(gpu::count(), max_devices)));
  std::iota(all.begin(), all.end(), 0);
  return all;
}

cudaPointerAttributes attributes_of(const void* address) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, address), "cudaPointerGetAttributes");
  return attributes;
}

class cuda_accelerator final : public accelerator {
 public:
  explicit cuda_accelerator(const accelerator_settings& chosen)
      : ordinals_(ordinals_for(chosen.virtual_devices)),
        shares_one_gpu_(chosen.virtual_devices > 0 || ordinals_.size() == 1),
        capture_streams_(ordinals_.size() * capture_streams_per_device),
        capturers_(ordinals_.size()),
        queue_(ordinals_, current_device(), chosen) {
    check(cudaDriverGetVersion(&driver_version_), "cudaDriverGetVersion");
    // Starting CUDA now makes it outlive a static context, and reports a GPU that cannot be used here.
    static_cast<void>(hardware_of(current_device()));
  }

  [[nodiscard]] machine description() const override {
    return {.devices = static_cast<int>(ordinals_.size()),
            .gpus = true,
            .separate_memories = true,
            .peer_copies = shares_one_gpu_};
  }

  [[nodiscard]] bool runs_loops() const override { return driver_version_ >= first_driver_with_loops; }

  [[nodiscard]] device_id current_device() const override {
    return static_cast<device_id>(shares_one_gpu_ ? 0 : current_ordinal());
  }

  device_queue& queue() override { return queue_; }

  void* allocate(device_id device, std::size_t bytes) override {
    gpu& hardware = hardware_of(device);
    const gpu_scope scope(hardware);
    return hardware.allocate(bytes);
  }

  void deallocate(device_id device, void* address) noexcept override {
    gpu& hardware = hardware_of(device);
    const gpu_scope scope(hardware);
    hardware.deallocate(address);
  }

  memory_location admit(const void* address) override {
    const cudaPointerAttributes attributes = attributes_of(address);
    if (attributes.type != cudaMemoryTypeDevice) return {std::nullopt, attributes.type == cudaMemoryTypeHost};
    // Sluice's streams do not wait for the default stream, where cudaMemset and cudaMemcpy may still be at work.
    const gpu_scope scope(attributes.device);
    check(cudaStreamSynchronize(cudaStreamLegacy), "cudaStreamSynchronize");
    return {static_cast<device_id>(shares_one_gpu_ ? 0 : attributes.device)};
  }

  std::shared_ptr<const fixed_work> capture(device_id device, function_ref<void(cudaStream_t)> body) override {
    gpu& hardware = hardware_of(device);
    const gpu_scope scope(hardware);
    const std::size_t index =
        index_of_id(device) * capture_streams_per_device + captures_++ % capture_streams_per_device;
    if (!capture_streams_[index]) capture_streams_[index] = hardware.borrow_stream();
    auto work = capturers_[index_of_id(device)].capture(hardware, capture_streams_[index]->handle.get(), body);
    work->capture_stream = index;
    return work;
  }

  void check_launch(device_id device, const kernel_launch& launch) override {
    gpu& hardware = hardware_of(device);
    const gpu_scope scope(hardware);
    check_shape(hardware, launch);
  }

  [[nodiscard]] int ordinal_of(device_id device) const override { return ordinals_[index_of_id(device)]; }
  std::unique_ptr<device_log> make_log(device_id device) override { return make_device_log(hardware_of(device)); }

 private:
  [[nodiscard]] gpu& hardware_of(device_id device) const { return gpu::at(ordinal_of(device)); }

  std::vector<int> ordinals_;
  bool shares_one_gpu_;
  int driver_version_ = 0;
  std::vector<borrowed_stream> capture_streams_;
  std::vector<capturer> capturers_;
  std::size_t captures_ = 0;
  cuda::queue queue_;
};

}  // namespace
}  // namespace cuda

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

std::unique_ptr<accelerator> make_accelerator(const accelerator_settings& chosen) {
  return std::make_unique<cuda::cuda_accelerator>(chosen);
}

bool is_device_memory(const void* address) {
  return why_no_gpu().empty() && cuda::attributes_of(address).type == cudaMemoryTypeDevice;
}

}  // namespace sluice::detail

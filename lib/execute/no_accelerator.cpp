// Takes the place of lib/cuda/ in a build without CUDA.
#include <sluice/error.hpp>

#include "execute/accelerator.hpp"

namespace sluice::detail {

const std::string& why_no_gpu() {
  struct reason {
    std::string text = "Sluice was built without CUDA";
  };
  return immortal<reason>().text;
}

std::unique_ptr<accelerator> make_accelerator(const accelerator_settings& /*chosen*/) {
  throw no_gpu_error(why_no_gpu());
}

bool is_device_memory(const void* /*address*/) { return false; }
bool has_conditional_nodes() { return false; }
int gpu_count() { return 0; }
device_info describe_gpu(int /*ordinal*/) { throw no_gpu_error(why_no_gpu()); }
int gpu_attribute(int /*ordinal*/, int /*id*/) { throw no_gpu_error(why_no_gpu()); }

profiler_range::profiler_range(const char* /*name*/) {}
profiler_range::~profiler_range() = default;

}  // namespace sluice::detail

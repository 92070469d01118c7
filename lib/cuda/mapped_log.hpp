#pragma once

#include "cuda/gpu.hpp"
#include "execute/accelerator.hpp"

namespace sluice::detail::cuda {

class mapped_log final : public message_log {
 public:
  explicit mapped_log(gpu& on);

  [[nodiscard]] kernel_launch stamp(std::uint64_t tag) const override;
  std::int64_t measure_clock_offset() override;

 private:
  gpu* gpu_;
  owned<void*, cudaFreeHost> ring_memory_;
  owned<void*, cudaFree> cursor_memory_;
};

}  // namespace sluice::detail::cuda

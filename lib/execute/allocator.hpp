#pragma once

#include <optional>
#include <sluice/memory_resource.hpp>
#include <string>

#include "execute/accelerator.hpp"

namespace sluice::detail {

struct memory_resources {
  std::optional<memory_resource> host;
  std::optional<memory_resource> device;
};

/// Gets blocks from the user's resources, or else from the system. It takes one caller at a time.
class allocator {
 public:
  /// `gpu` is null on the CPU back ends.
  allocator(accelerator* gpu, memory_resources given) : gpu_(gpu), given_(std::move(given)) {}

  /// Returns false if there is not enough.
  bool allocate(block& wanted, effort made);
  /// Nothing may be using it.
  void deallocate(const block& storage) noexcept;

  [[nodiscard]] const std::string& last_refusal() const { return last_refusal_; }

 private:
  [[nodiscard]] const std::optional<memory_resource>& resource_for(const block& storage) const {
    return storage.memory == memory_id::host ? given_.host : given_.device;
  }
  [[nodiscard]] bool is_cudas(const block& storage) const {
    return gpu_ != nullptr && (storage.memory != memory_id::host || storage.for_eviction);
  }
  void at_place_of(const block& storage, function_ref<void()> call);
  void allocate_from(const memory_resource& resource, block& wanted);

  accelerator* gpu_;
  memory_resources given_;
  std::string last_refusal_;
};

}  // namespace sluice::detail

#pragma once

#include <cstddef>
#include <map>
#include <new>
#include <stdexcept>

#include "support/backends.hpp"

namespace sluice::test {

/// A resource in the form of CCCL 3.1, for the memory that a back end's devices or host would use.
class counting_resource {
 public:
  explicit counting_resource(bool on_gpu) : on_gpu_(on_gpu) {}
  counting_resource(const counting_resource&) = delete;
  counting_resource& operator=(const counting_resource&) = delete;
  ~counting_resource() { EXPECT_TRUE(live_.empty()) << live_.size() << " blocks were not given back"; }

  void* allocate_sync(std::size_t bytes, std::size_t alignment) {
    if (++requests > granted || bytes > capacity - held) throw std::runtime_error("the test's resource is dry");
    void* address = nullptr;
#ifdef __CUDACC__
    if (on_gpu_) {
      EXPECT_EQ(cudaMalloc(&address, bytes), cudaSuccess);
    }
#endif
    if (!on_gpu_) address = ::operator new(bytes, std::align_val_t{alignment});
    live_[address] = bytes;
    held += bytes;
    return address;
  }

  void deallocate_sync(void* address, std::size_t bytes, std::size_t alignment) {
    EXPECT_EQ(live_[address], bytes);
    live_.erase(address);
    held -= bytes;
#ifdef __CUDACC__
    if (on_gpu_) {
      EXPECT_EQ(cudaFree(address), cudaSuccess);
    }
#endif
    if (!on_gpu_) ::operator delete(address, std::align_val_t{alignment});
  }

  [[nodiscard]] bool gave(const void* address) const { return live_.contains(address); }

  std::size_t requests = 0;
  std::size_t granted = ~std::size_t{0};  ///< All requests after so many fail.
  std::size_t held = 0;
  std::size_t capacity = ~std::size_t{0};

 private:
  bool on_gpu_;
  std::map<const void*, std::size_t> live_;
};

}  // namespace sluice::test

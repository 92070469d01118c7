// The caller's allocator, in place of Sluice's own.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

namespace sluice {

/// A memory resource of CCCL 3.1 or later.
template <class R>
concept synchronous_resource = requires(R& resource, void* address, std::size_t size) {
  { resource.allocate_sync(size, size) } -> std::same_as<void*>;
  resource.deallocate_sync(address, size, size);
};

/// One of CCCL 3.0, or a `std::pmr::memory_resource`.
template <class R>
concept plain_resource = requires(R& resource, void* address, std::size_t size) {
  { resource.allocate(size, size) } -> std::same_as<void*>;
  resource.deallocate(address, size, size);
};

/// Owns a resource, or refers to one given with `std::ref`, which must then last until the context is finalized.
/// Sluice pools what it gets, and calls the resource from one thread at a time for each context. A resource says that
/// it has no room by throwing or by returning null.
class memory_resource {
 public:
  template <class R>
    requires(!std::same_as<R, memory_resource> &&
             (synchronous_resource<std::unwrap_reference_t<R>> || plain_resource<std::unwrap_reference_t<R>>))
  memory_resource(R resource) : erased_(std::make_shared<model<std::unwrap_reference_t<R>>>(std::move(resource))) {}

  [[nodiscard]] void* allocate(std::size_t bytes, std::size_t alignment) const {
    return erased_->allocate(bytes, alignment);
  }
  void deallocate(void* address, std::size_t bytes, std::size_t alignment) const {
    erased_->deallocate(address, bytes, alignment);
  }

 private:
  struct interface {
    virtual ~interface() = default;
    virtual void* allocate(std::size_t bytes, std::size_t alignment) = 0;
    virtual void deallocate(void* address, std::size_t bytes, std::size_t alignment) = 0;
  };

  template <class R>
  struct model final : interface {
    explicit model(R given) : resource(std::forward<R>(given)) {}

    void* allocate(std::size_t bytes, std::size_t alignment) override {
      if constexpr (synchronous_resource<R>) {
        return resource.allocate_sync(bytes, alignment);
      } else {
        return resource.allocate(bytes, alignment);
      }
    }
    void deallocate(void* address, std::size_t bytes, std::size_t alignment) override {
      if constexpr (synchronous_resource<R>) {
        resource.deallocate_sync(address, bytes, alignment);
      } else {
        resource.deallocate(address, bytes, alignment);
      }
    }

    R resource;
  };

  std::shared_ptr<interface> erased_;
};

}  // namespace sluice

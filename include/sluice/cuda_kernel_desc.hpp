#pragma once

#include <concepts>
#include <cstddef>
#include <cstring>
#include <sluice/detail/extent.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace sluice {

/// The size of a grid or a block: an integer, `{x, y, z}`, or a `dim3`.
struct launch_extent {
  std::size_t x = 1;
  std::size_t y = 1;
  std::size_t z = 1;

  launch_extent() = default;
  template <std::integral X, std::integral Y = int, std::integral Z = int>
  launch_extent(X along_x, Y along_y = 1, Z along_z = 1)
      : x(detail::to_extent(along_x)), y(detail::to_extent(along_y)), z(detail::to_extent(along_z)) {}
  template <class Dim3>
    requires requires(Dim3 dim) { dim.x + dim.y + dim.z; }
  launch_extent(const Dim3& dim) : x(dim.x), y(dim.y), z(dim.z) {}

  [[nodiscard]] std::size_t volume() const { return x * y * z; }
  friend bool operator==(const launch_extent&, const launch_extent&) = default;
};

/// One launch of a `__global__` function, as the body of a `cuda_kernel` task returns it.
struct cuda_kernel_desc {
  /// Arguments convert to the kernel's parameter types, as in a `<<<...>>>` launch.
  template <class... Parameters, class... Arguments>
  cuda_kernel_desc(void (*kernel)(Parameters...), launch_extent grid_size, launch_extent block_size,
                   std::size_t dynamic_shared_bytes, Arguments&&... values)
      : function(reinterpret_cast<const void*>(kernel)),
        grid(grid_size),
        block(block_size),
        shared_bytes(dynamic_shared_bytes) {
    constexpr bool matches = std::is_invocable_v<void (*)(Parameters...), Arguments...>;
    static_assert(matches, "sluice: the arguments of cuda_kernel_desc do not match the kernel's parameters");
    if constexpr (matches) (append<Parameters>(std::forward<Arguments>(values)), ...);
  }

  const void* function;
  launch_extent grid;
  launch_extent block;
  std::size_t shared_bytes;
  std::vector<std::byte> arguments;
  std::vector<std::size_t> offsets;  ///< Where each argument starts.

 private:
  template <class Parameter>
  void append(const Parameter& value) {
    constexpr std::size_t size = sizeof(Parameter);  // NOLINT(bugprone-sizeof-expression): may be a pointer
    offsets.push_back(arguments.size());
    arguments.resize(offsets.back() + size);
    std::memcpy(arguments.data() + offsets.back(), static_cast<const void*>(&value), size);
  }
};

}  // namespace sluice

// Where tasks run and where data lives.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace sluice {

namespace detail {
enum class place_kind : std::uint8_t { unspecified, managed, host, current_device, device, all_devices, any_device };

struct place {
  place_kind kind = place_kind::unspecified;
  int ordinal = 0;

  [[nodiscard]] constexpr bool names_a_device() const { return kind > place_kind::host; }
  friend constexpr bool operator==(place, place) = default;
};

std::string describe(place where);
}  // namespace detail

class host_place;

/// By default a task runs on the current device if its body can, and on the host otherwise.
class exec_place {
 public:
  constexpr exec_place() = default;

  static constexpr host_place host();
  static constexpr exec_place device(int ordinal) { return exec_place({detail::place_kind::device, ordinal}); }
  static constexpr exec_place current_device() { return exec_place({detail::place_kind::current_device, 0}); }
  /// For parallel_for: each device takes a share of the indices.
  static constexpr exec_place all_devices() { return exec_place({detail::place_kind::all_devices, 0}); }
  /// The device where the task should end soonest, given where its data is and what the devices have to do.
  static constexpr exec_place device_auto() { return exec_place({detail::place_kind::any_device, 0}); }
  /// CUDASTF's grid that names one place several times. Work there runs on that place.
  static constexpr exec_place repeat(exec_place place, std::size_t /*times*/) { return place; }

  [[nodiscard]] constexpr bool is_host() const { return place_.kind == detail::place_kind::host; }
  [[nodiscard]] constexpr bool is_device() const { return !is_host(); }
  [[nodiscard]] std::string to_string() const { return describe(place_); }
  [[nodiscard]] constexpr detail::place get() const { return place_; }
  friend constexpr bool operator==(exec_place, exec_place) = default;

 protected:
  constexpr explicit exec_place(detail::place place) : place_(place) {}

 private:
  detail::place place_;
};

/// The host as a type of its own: a body sent there is never compiled for the GPU.
class host_place : public exec_place {
 public:
  constexpr host_place() : exec_place({detail::place_kind::host, 0}) {}
};

constexpr host_place exec_place::host() { return {}; }

/// How all_devices() shares out the last dimension of a loop: one stretch for each device. This is the default.
struct blocked_partition {};

/// The same in turns of `Size` indices, for loops whose cost is uneven.
template <std::size_t Size>
  requires(Size > 0)
struct tiled_partition {};

using cyclic_partition = tiled_partition<1>;

class data_place {
 public:
  constexpr data_place() = default;

  /// For a task, the memory of the place where it runs. For a user's array, wherever CUDA says it is.
  static constexpr data_place affine() { return {}; }
  static constexpr data_place host() { return data_place({detail::place_kind::host, 0}); }
  static constexpr data_place device(int ordinal) { return data_place({detail::place_kind::device, ordinal}); }
  static constexpr data_place current_device() { return data_place({detail::place_kind::current_device, 0}); }
  /// For a task that takes a stream: memory that both its body and its kernels can use.
  static constexpr data_place managed() { return data_place({detail::place_kind::managed, 0}); }

  [[nodiscard]] constexpr bool is_host() const { return place_.kind == detail::place_kind::host; }
  [[nodiscard]] constexpr bool is_managed() const { return place_.kind == detail::place_kind::managed; }
  [[nodiscard]] constexpr bool is_device() const { return place_.names_a_device(); }
  [[nodiscard]] std::string to_string() const { return describe(place_); }
  [[nodiscard]] constexpr detail::place get() const { return place_; }
  friend constexpr bool operator==(data_place, data_place) = default;

 private:
  constexpr explicit data_place(detail::place place) : place_(place) {}

  detail::place place_;
};

}  // namespace sluice

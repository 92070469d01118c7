// Where tasks run and where data lives.
#pragma once

#include <cstdint>

namespace sluice {

namespace detail {
enum class place_kind : std::uint8_t { unspecified, host, current_device, device };

struct place {
  place_kind kind = place_kind::unspecified;
  int ordinal = 0;

  friend constexpr bool operator==(place, place) = default;
};
}  // namespace detail

class host_place;

/// By default a task runs on the current device if its body can, and on the host otherwise.
class exec_place {
 public:
  constexpr exec_place() = default;

  static constexpr host_place host();
  static constexpr exec_place device(int ordinal) { return exec_place({detail::place_kind::device, ordinal}); }
  static constexpr exec_place current_device() { return exec_place({detail::place_kind::current_device, 0}); }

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

class data_place {
 public:
  constexpr data_place() = default;

  /// For a task, the memory of the place where it runs. For a user's array, wherever CUDA says it is.
  static constexpr data_place affine() { return {}; }
  static constexpr data_place host() { return data_place({detail::place_kind::host, 0}); }
  static constexpr data_place device(int ordinal) { return data_place({detail::place_kind::device, ordinal}); }
  static constexpr data_place current_device() { return data_place({detail::place_kind::current_device, 0}); }

  [[nodiscard]] constexpr detail::place get() const { return place_; }
  friend constexpr bool operator==(data_place, data_place) = default;

 private:
  constexpr explicit data_place(detail::place place) : place_(place) {}

  detail::place place_;
};

}  // namespace sluice

// Data that code outside tasks may use.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <sluice/compiler.hpp>
#include <sluice/logical_data.hpp>
#include <utility>

namespace sluice {
namespace detail {

struct frozen_state;

class frozen_handle {
 public:
  frozen_handle();
  frozen_handle(runtime& owner, datum_ref datum, access_mode mode, place where, source_site site);
  frozen_handle(frozen_handle&& other) noexcept;
  frozen_handle& operator=(frozen_handle&& other) noexcept;
  ~frozen_handle();

  [[nodiscard]] view get(place where, std::optional<cudaStream_t> stream, source_site site) const;
  void unfreeze(std::optional<cudaStream_t> stream, source_site site);

 private:
  std::shared_ptr<frozen_state> state_;  ///< Null once unfrozen.
};

}  // namespace detail

/// `read`, `write` or `rw`, for `context::freeze`.
using detail::access_mode;

/// Made by `context::freeze`. Its views stay valid until it is unfrozen, which its destructor does too.
template <data_view View>
class frozen_data {
  using site_type = detail::source_site;

 public:
  frozen_data() = default;
  frozen_data(detail::frozen_handle handle, access_mode mode) : handle_(std::move(handle)), mode_(mode) {}

  /// Waits until the value is at `where`: by default the place given to freeze, or else the current device.
  [[nodiscard]] View wait(data_place where = {}, site_type site = site_type::current()) const {
    return detail::make_view<View>(handle_.get(where.get(), std::nullopt, site));
  }
  /// The same for work that will be enqueued on `stream`. For a view on a GPU, the stream waits, not the caller.
  [[nodiscard]] View get(data_place where, cudaStream_t stream, site_type site = site_type::current()) const {
    return detail::make_view<View>(handle_.get(where.get(), stream, site));
  }

  /// CUDASTF's form of wait(). The second member stands for the events to wait for, of which there are none.
  [[nodiscard]] std::pair<View, std::array<cudaStream_t, 0>> get(data_place where,
                                                                 site_type site = site_type::current()) const {
    return {wait(where, site), {}};
  }

  /// Waits for all work on the GPUs that have a view.
  void unfreeze(site_type site = site_type::current()) { handle_.unfreeze(std::nullopt, site); }
  /// Later tasks follow the work so far on `stream`, which must include all that uses the views.
  void unfreeze(cudaStream_t stream, site_type site = site_type::current()) { handle_.unfreeze(stream, site); }

  [[nodiscard]] access_mode get_access_mode() const { return mode_; }

 private:
  detail::frozen_handle handle_;
  access_mode mode_ = access_mode::read;
};

}  // namespace sluice

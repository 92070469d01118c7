#pragma once

#include <cstdint>
#include <memory>
#include <sluice/detail/data_description.hpp>
#include <sluice/detail/source_site.hpp>
#include <string>

namespace sluice::detail {

/// Shared by all handles to one datum. The datum is dropped with the last of them.
class datum_owner;
using datum_ref = std::shared_ptr<datum_owner>;

/// The untyped part of logical_data. Assignment is out of line because a recording must learn of it.
class data_handle {
 public:
  data_handle() noexcept;
  explicit data_handle(datum_ref datum) noexcept;
  data_handle(const data_handle& other) noexcept;
  data_handle(data_handle&& other) noexcept;
  data_handle& operator=(const data_handle& other);
  data_handle& operator=(data_handle&& other) noexcept;
  ~data_handle();

  [[nodiscard]] const datum_ref& datum() const noexcept { return datum_; }
  void set_symbol(std::string symbol) const;
  [[nodiscard]] std::string symbol() const;
  void set_read_only() const;
  void set_auto_dump(bool enabled) const;
  void set_write_back(bool enabled) const;
  void discard(source_site site) const;
  void prefetch(place where, source_site site) const;
  [[nodiscard]] datum_ref part(const part_description& description, source_site site) const;

 private:
  void rebind(datum_ref datum) noexcept;

  datum_ref datum_;
  std::uint64_t recordings_before_;  ///< Recordings begun before this handle was made.
  std::uint64_t last_serial_ = 0;    ///< Of the datum last referred to; survives a move.
};

}  // namespace sluice::detail

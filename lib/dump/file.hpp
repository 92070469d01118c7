// POSIX files. Streams would hide why a write failed, and cannot lock.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>
#include <utility>

#include "dump/events.hpp"

namespace sluice::detail {

/// Failures throw std::system_error with the path in the message.
class file {
 public:
  file() = default;
  /// `flags` are those of open(2).
  file(std::filesystem::path path, int flags);
  file(file&& other) noexcept : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}
  file& operator=(file&& other) noexcept;
  ~file();

  void write(std::string_view bytes) const;
  [[nodiscard]] std::size_t size() const;
  /// The first `bytes` of the file, read only as they are touched.
  [[nodiscard]] value_bytes map(std::size_t bytes) const;
  /// False if another open file holds a lock in the way. The lock goes with this object, or with the process.
  [[nodiscard]] bool try_lock(bool exclusive) const;

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  int descriptor_ = -1;
};

/// Makes it absolute. `%p` becomes the process id.
std::filesystem::path resolve_path(const std::string& name);

}  // namespace sluice::detail

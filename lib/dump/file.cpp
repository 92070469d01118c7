#include "dump/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace sluice::detail {

file::file(std::filesystem::path path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail();
}

file& file::operator=(file&& other) noexcept {
  path_.swap(other.path_);
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

file::~file() {
  if (descriptor_ >= 0) close(descriptor_);
}

void file::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

std::size_t file::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail();
  return static_cast<std::size_t>(status.st_size);
}

value_bytes file::map(std::size_t bytes) const {
  void* const address = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, descriptor_, 0);
  if (address == MAP_FAILED) fail();
  return {static_cast<const std::byte*>(address), [address, bytes](const std::byte*) { munmap(address, bytes); }};
}

bool file::try_lock(bool exclusive) const {
  return flock(descriptor_, (exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void file::fail() const { throw std::system_error(errno, std::generic_category(), path_.string()); }

std::filesystem::path resolve_path(const std::string& name) {
  if (name.empty()) return {};
  std::string text = name;
  for (std::size_t at = 0; (at = text.find("%p", at)) != std::string::npos;)
    text.replace(at, 2, std::to_string(getpid()));
  // The program may change its directory later.
  const std::filesystem::path path = std::filesystem::absolute(text).lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

}  // namespace sluice::detail

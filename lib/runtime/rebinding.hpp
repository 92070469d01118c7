#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "support/utility.hpp"

namespace sluice::detail {

class datum_owner;
class runtime;

/// Notices a handle from outside a loop's body being pointed at other data inside it. The body's host code runs
/// once, so the passes would not do what it says. Watches end in reverse order, on the thread that began them.
class rebinding_watch : immovable {
 public:
  explicit rebinding_watch(const runtime* owner);
  ~rebinding_watch();

  /// Null if every handle from outside is as it was. Otherwise names the datum that one of them now refers to.
  [[nodiscard]] const std::string* rebound_to() const;

  static std::uint64_t recordings_begun() noexcept;
  static void note(const void* handle, std::uint64_t recordings_before, std::uint64_t old_serial,
                   const datum_owner& target);

 private:
  struct change {
    std::uint64_t original_serial;
    std::string target;
  };

  const runtime* owner_;
  std::uint64_t number_;
  rebinding_watch* outer_;
  std::unordered_map<const void*, change> changes_;
};

}  // namespace sluice::detail

// CUDA refuses to synchronize a device while any of its streams is being captured, and breaks that capture too. So all
// contexts take turns at the two.
#pragma once

#include <thread>

#include "support/utility.hpp"

namespace sluice::detail::cuda {

/// Lives for as long as a capture.
class capture_permit : immovable {
 public:
  capture_permit();
  ~capture_permit();

 private:
  std::thread::id holder_ = std::this_thread::get_id();
};

/// Waits for all work on the current GPU. Throws usage_error if this thread is capturing.
void synchronize_between_captures();

}  // namespace sluice::detail::cuda

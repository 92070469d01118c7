// Follows values between a datum and its parts. Only the collector calls these, in program order.
#pragma once

#include <memory>
#include <vector>

#include "inspect/steps.hpp"

namespace sluice::detail {

/// The writes whose values a read of the datum gets.
std::vector<origin> origins_of(const std::shared_ptr<watched_datum>& read);

/// Call once its version is the new one. Returns the parts of whose writes nothing stands any more.
std::vector<std::shared_ptr<watched_datum>> note_write(const std::shared_ptr<watched_datum>& written);

}  // namespace sluice::detail

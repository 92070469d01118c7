// The one place that reads the environment.
#pragma once

#include <cstdint>
#include <optional>
#include <sluice/inspection.hpp>
#include <sluice/observation.hpp>
#include <string>

#include "inspect/inspection_settings.hpp"
#include "observe/observation_settings.hpp"

namespace sluice::detail {

/// Without surrounding white space. An empty variable counts as unset.
std::string variable(const std::string& name);

/// Fills what `chosen` leaves open from the AUTO_* variables. Throws setting_error.
inspection_settings read_inspection_settings(const inspection_options& chosen);
/// The same for drawings, timelines and summaries.
observation_settings read_observation_settings(const observation_options& chosen);
/// 0 for none.
std::uint64_t read_memory_limit(std::optional<std::uint64_t> chosen);

}  // namespace sluice::detail

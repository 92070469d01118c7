// Dumping what tasks write, comparing it with an earlier run, and checking it. See docs/divergence.md.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace sluice {

/// A field left unset or empty comes from the environment variable named beside it.
struct inspection_options {
  std::optional<bool> dump = std::nullopt;                ///< `AUTO_DUMP`
  std::optional<bool> compare = std::nullopt;             ///< `AUTO_COMPARE`; it wins over `dump`.
  std::string directory = {};                             ///< `AUTO_DUMP_DIR`; `dump` by default, `%p` the process id.
  std::optional<bool> only_hash = std::nullopt;           ///< `AUTO_DUMP_ONLY_HASH`
  std::string filter = {};                                ///< `AUTO_DUMP_FILTER`: what is recorded.
  std::string values = {};                                ///< `AUTO_DUMP_VALUES`: which records keep their values.
  std::optional<std::uint64_t> max_bytes = std::nullopt;  ///< `AUTO_DUMP_MAX_BYTES`; 0 is no limit.
  std::optional<bool> abort_on_errors = std::nullopt;     ///< `AUTO_COMPARE_ABORT_ON_ERRORS`
  std::optional<double> rtol = std::nullopt;              ///< `AUTO_COMPARE_RTOL`
  std::optional<double> atol = std::nullopt;              ///< `AUTO_COMPARE_ATOL`
  std::optional<std::uint64_t> ulps = std::nullopt;       ///< `AUTO_COMPARE_ULPS`
  std::string noise = {};                                 ///< `AUTO_COMPARE_NOISE`: a second reference dump.
  std::optional<bool> check_nan = std::nullopt;           ///< `AUTO_CHECK=nan`
  std::optional<bool> check_access = std::nullopt;        ///< `AUTO_CHECK=access`
};

/// The values are the exit statuses of `sluice diff`.
enum class verdict : std::uint8_t {
  same = 0,
  different = 1,
  inconclusive = 2,  ///< Nothing was compared, or a dump was missing, damaged or incomplete.
};

struct inspection_result {
  sluice::verdict verdict = sluice::verdict::inconclusive;
  std::uint64_t recorded = 0;  ///< Records written to a dump.
  std::uint64_t matched = 0;
  std::uint64_t different = 0;
  std::uint64_t uncompared = 0;
  std::uint64_t failed_checks = 0;
  std::string report;  ///< All that was printed to stderr.
};

/// Ends the process's dumps, comparisons and checks now rather than at exit, and prints their reports.
/// A context made later starts new ones. Throws usage_error while one of their contexts has not been finalized.
inspection_result finish_inspection();

}  // namespace sluice

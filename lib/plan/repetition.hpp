// Finds the patterns of small kernels that a program repeats. It only predicts: no result depends on it.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "plan/operation.hpp"

namespace sluice::detail {

/// What has been seen, by hashes that may collide and are soon overwritten. Contexts share it, from any thread.
class repetition_memory {
 public:
  /// Notes it, and returns whether it had been noted so many times before.
  bool recalls(std::uint64_t signature, unsigned times = 1);

  void predict(std::uint64_t first_kernel, bool repeats);
  [[nodiscard]] bool predicts_repeat(std::uint64_t first_kernel) const;

 private:
  static constexpr std::size_t size = 1024;

  std::array<std::atomic<std::uint64_t>, size> signatures_{};
  std::array<std::atomic<std::uint64_t>, size> repeating_{};
};

/// Cuts the launches into stretches. One ends when the host waits or launches something else, and a long one where
/// its first launch comes round again, so that a periodic program gives the same stretch every time.
class stretch_finder {
 public:
  /// A graph of fewer is no quicker than its launches.
  static constexpr std::size_t shortest_replayed = 4;
  /// A node takes about 8 µs to build and saves 2.5 µs in each launch, so a stretch must first show that it lasts.
  static constexpr unsigned repeats_required = 3;
  /// The GPU waits while one is gathered.
  static constexpr std::size_t usual_length = 256;
  static constexpr std::size_t longest = 1024;

  explicit stretch_finder(repetition_memory& memory) : memory_(&memory) {}

  /// Whether launching it costs much beside running it.
  [[nodiscard]] static bool takes(const operation& next);

  /// Whether end() must come before adding this.
  [[nodiscard]] bool is_cut_before(const operation& next) const;
  /// Returns whether its stretch is expected to be a repeat. The answer is the same for a whole stretch.
  bool add(const operation& next);
  void end();

 private:
  repetition_memory* memory_;
  std::size_t length_ = 0;
  op_id first_id_ = op_id::none;
  std::uint64_t first_kernel_ = 0;
  std::uint64_t first_data_ = 0;
  std::uint64_t signature_ = 0;
  bool is_expected_ = false;
};

}  // namespace sluice::detail

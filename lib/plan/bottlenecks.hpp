// Guesses which stream tasks are on the critical path. It only predicts: no result depends on it.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/task.hpp"

namespace sluice::detail {

/// A stream task starts before its successors are known. But if far more tasks than usual have read what its line of
/// the program wrote before, as with the panel of a factorization, many will wait for this one too.
class bottleneck_finder {
 public:
  [[nodiscard]] bool is_bottleneck(source_site site) const;
  void note(const task& accepted);

 private:
  struct counts {
    std::uint64_t tasks = 0;
    std::uint64_t readers = 0;  ///< Of what those tasks wrote.
  };
  struct producer : counts {
    source_site site;
  };

  [[nodiscard]] std::size_t position_of(source_site site) const;

  std::vector<producer> producers_;
  counts all_;
};

}  // namespace sluice::detail

#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "cuda/graph_instance.hpp"
#include "plan/repetition.hpp"

namespace sluice::detail::cuda {

/// One GPU's instantiated graphs, found by their whole structure: a hash alone could run the wrong graph.
class graph_cache {
 public:
  enum class outcome : std::uint8_t { built, reused, declined };
  enum class policy : std::uint8_t {
    always_build,
    reuse,
    reuse_once_earned,  ///< Building costs more than launching, so a structure is declined the first time.
  };

  explicit graph_cache(gpu& on) : gpu_(&on) {}

  /// Names a launch. 0 is none.
  using receipt = std::uint64_t;

  outcome launch(graph_plan& plan, cudaStream_t stream, policy how, receipt& given);
  /// Repeats a launch as it was. Returns false if the cache has served another since.
  bool launch_again(receipt last, cudaStream_t stream);

 private:
  using structure = std::vector<std::uint64_t>;

  struct entry {
    std::unique_ptr<graph_instance> graph;
    std::uint64_t last_used;
  };

  void erase(std::map<structure, entry>::iterator unwanted);
  void make_room(std::size_t nodes);

  gpu* gpu_;
  std::mutex mutex_;
  std::map<structure, entry> entries_;
  structure key_;  ///< Kept for its capacity.
  repetition_memory declined_;
  std::size_t nodes_ = 0;
  std::uint64_t clock_ = 0;
  graph_instance* latest_ = nullptr;  ///< Launched at `clock_`.
};

}  // namespace sluice::detail::cuda

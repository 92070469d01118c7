#include "cuda/peers.hpp"

#include <mutex>
#include <set>
#include <utility>

#include "cuda/gpu.hpp"

namespace sluice::detail::cuda {
namespace {

/// Without NVSwitch, CUDA allows a GPU eight peers.
constexpr std::size_t most_peers = 8;

void let_reach(int user, int owner) {
  const gpu_scope scope(user);
  const cudaError_t status = cudaDeviceEnablePeerAccess(owner, 0);
  if (!succeeds(status) && status != cudaErrorPeerAccessAlreadyEnabled) fail(status, "cudaDeviceEnablePeerAccess");
  gpu::at(owner).open_pool_to(user);
}

}  // namespace

bool can_all_be_peers(std::span<const int> ordinals) {
  for (const int user : ordinals) {
    for (const int owner : ordinals) {
      int can = 1;
      if (user != owner) check(cudaDeviceCanAccessPeer(&can, user, owner), "cudaDeviceCanAccessPeer");
      if (can == 0) return false;
    }
  }
  return ordinals.size() <= most_peers + 1;
}

void make_peers(int one, int other) {
  struct registry {
    std::mutex mutex;
    std::set<std::pair<int, int>> pairs;
  };
  auto& known = immortal<registry>();
  const std::lock_guard lock(known.mutex);
  if (one == other || known.pairs.contains({one, other})) return;
  let_reach(one, other);
  let_reach(other, one);
  known.pairs.insert({{one, other}, {other, one}});
}

}  // namespace sluice::detail::cuda

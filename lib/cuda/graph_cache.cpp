#include "cuda/graph_cache.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

namespace sluice::detail::cuda {
namespace {

constexpr std::size_t most_graphs = 256;
/// The driver keeps about 10 KiB for each.
constexpr std::size_t most_nodes = 16384;

}  // namespace

graph_cache::outcome graph_cache::launch(graph_plan& plan, cudaStream_t stream, policy how, receipt& given) {
  const std::lock_guard lock(mutex_);
  latest_ = nullptr;
  key_.clear();
  plan.append_structure(key_);
  if (const auto found = entries_.find(key_); found != entries_.end()) {
    if (how != policy::always_build && found->second.graph->update(plan)) {
      given = found->second.last_used = ++clock_;
      latest_ = found->second.graph.get();
      latest_->enqueue(stream);
      return outcome::reused;
    }
    erase(found);
  }
  if (how == policy::reuse_once_earned) {
    const std::string_view bytes(reinterpret_cast<const char*>(key_.data()), key_.size() * sizeof key_[0]);
    if (!declined_.recalls(std::hash<std::string_view>{}(bytes))) return outcome::declined;
  }

  make_room(plan.nodes.size());
  auto built = std::make_unique<graph_instance>(*gpu_, plan, stream);
  built->enqueue(stream);
  nodes_ += built->size();
  given = ++clock_;
  latest_ = entries_.emplace(key_, entry{std::move(built), clock_}).first->second.graph.get();
  return outcome::built;
}

bool graph_cache::launch_again(receipt last, cudaStream_t stream) {
  const std::lock_guard lock(mutex_);
  if (last != clock_ || latest_ == nullptr) return false;
  latest_->enqueue(stream);
  return true;
}

void graph_cache::erase(std::map<structure, entry>::iterator unwanted) {
  nodes_ -= unwanted->second.graph->size();
  entries_.erase(unwanted);
}

void graph_cache::make_room(std::size_t nodes) {
  while (!entries_.empty() && (entries_.size() >= most_graphs || nodes_ + nodes > most_nodes)) {
    erase(std::ranges::min_element(entries_, {}, [](const auto& each) { return each.second.last_used; }));
  }
}

}  // namespace sluice::detail::cuda

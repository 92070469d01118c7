// Four chains of tasks, submitted by one thread or by one each, to one context or to one each.
#include <future>
#include <vector>

#include "steps.hpp"

namespace bench {
inline namespace SLUICE_COMPILER {
namespace features::threads {

constexpr std::size_t chains = 4;

void submit_chains(State& state, std::size_t edge, std::launch policy, std::size_t context_count) {
  const std::size_t length = edge == 1 ? batch : array_batch;
  std::vector<context> contexts;
  contexts.reserve(context_count);
  for (std::size_t i = 0; i < context_count; ++i) contexts.emplace_back(options{.backend = chosen_backend});
  const auto context_of = [&](std::size_t chain) -> const context& { return contexts[chain % context_count]; };
  std::vector<matrix> data(chains);
  for (std::size_t chain = 0; chain < chains; ++chain) data[chain] = square(context_of(chain), edge);

  const auto submit = [&](std::size_t chain) {
    for (std::size_t task = 0; task < length; ++task) add_one(context_of(chain), data[chain]);
  };
  time_after_warming(state, chains * length, [&] {
    std::vector<std::future<void>> submitted(chains);
    for (std::size_t chain = 0; chain < chains; ++chain) submitted[chain] = std::async(policy, submit, chain);
    for (std::future<void>& each : submitted) each.get();
    for (const context& each : contexts) finish(each);
  });
  for (std::size_t chain = 0; chain < chains; ++chain)
    check(context_of(chain).wait(data[chain]), total_with_warming(state, length));
}

[[maybe_unused]] const bool listed = [] {
  constexpr sizes edges{1, 1024};
  constexpr std::size_t one = 1;
  add_feature("threads", "4_on_one_context", edges, submit_chains, std::launch::async, one);
  add_feature("threads", "4_on_their_own", edges, submit_chains, std::launch::async, chains);
  add_baseline("threads", "one_thread", edges, submit_chains, std::launch::deferred, one);
  return true;
}();

}  // namespace features::threads
}  // namespace SLUICE_COMPILER
}  // namespace bench

#include "cpu/split_loop.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <exception>

#include "support/small_vector.hpp"

namespace sluice::detail {
namespace {

using clock = std::chrono::steady_clock;

constexpr float brief_nanoseconds = 1'500;
constexpr float nanoseconds_worth_sharing = 10'000;
constexpr std::size_t fewest_pieces = 16;
constexpr std::size_t most_pieces = 256;

// False for a body that has not been timed yet.
bool takes_less_than(const host_work& work, std::size_t elements, float nanoseconds) {
  if (work.nanoseconds_per_element == nullptr) return false;
  const float cost = work.nanoseconds_per_element->load(std::memory_order_relaxed);
  return cost > 0 && cost * static_cast<float>(elements) < nanoseconds;
}

void note_cost(const host_work& work, clock::time_point start, std::size_t elements) {
  if (elements == 0) return;
  const float cost =
      (std::chrono::duration<float, std::nano>(clock::now() - start).count() + 1) / static_cast<float>(elements);
  const float known = work.nanoseconds_per_element->load(std::memory_order_relaxed);
  // All threads that run this body share the figure; rare stores keep it in their caches.
  if (cost > 1.5F * known || known > 1.5F * cost) work.nanoseconds_per_element->store(cost, std::memory_order_relaxed);
}

class split_loop {
 public:
  split_loop(host_work& work, const view* views, std::size_t elements, std::size_t pieces)
      : work_(&work), views_(views), elements_(elements), pieces_(pieces) {
    partials_.resize(pieces * work.partial_size);
  }

  void run_piece(std::size_t piece) {
    work_->run(views_, start_of(piece), start_of(piece + 1), partials_.data() + piece * work_->partial_size);
  }

  void combine() { work_->combine(views_, partials_.data(), pieces_); }

  [[nodiscard]] std::size_t start_of(std::size_t piece) const {
    return piece * (elements_ / pieces_) + std::min(piece, elements_ % pieces_);
  }

 private:
  host_work* work_;
  const view* views_;
  std::size_t elements_;
  std::size_t pieces_;
  small_vector<std::byte, 1024> partials_;
};

std::size_t pieces_for(std::size_t elements) {
  const auto root = static_cast<std::size_t>(std::sqrt(static_cast<double>(elements)));
  return std::min(elements, std::clamp(root, fewest_pieces, most_pieces));
}

}  // namespace

bool is_brief(const host_work& work) { return takes_less_than(work, work.elements, brief_nanoseconds); }

void run_body(host_work& work, const view* views, worker_pool* pool, const job* owner, call_wrapper around) {
  if (work.nanoseconds_per_element == nullptr) return around([&] { work.run(views, 0, 1, nullptr); });

  const std::size_t elements = work.elements_in(views);
  const bool shares = pool != nullptr && elements > 1 && !takes_less_than(work, elements, nanoseconds_worth_sharing);
  const std::size_t pieces =
      shares || work.partial_size > 0 ? pieces_for(elements) : std::min<std::size_t>(elements, 1);
  split_loop loop(work, views, elements, pieces);

  if (shares) {
    std::atomic<bool> failed{false};
    std::exception_ptr first_failure;
    pool->share(owner, pieces, [&](std::size_t piece) {
      if (failed.load(std::memory_order_relaxed)) return;
      const bool is_sample = piece == pieces / 2;
      const clock::time_point start = is_sample ? clock::now() : clock::time_point{};
      try {
        around([&] { loop.run_piece(piece); });
      } catch (...) {
        if (!failed.exchange(true)) first_failure = std::current_exception();
      }
      if (is_sample) note_cost(work, start, loop.start_of(piece + 1) - loop.start_of(piece));
    });
    if (first_failure) std::rethrow_exception(first_failure);
  } else {
    const clock::time_point start = clock::now();
    around([&] {
      for (std::size_t piece = 0; piece < pieces; ++piece) loop.run_piece(piece);
    });
    note_cost(work, start, elements);
  }
  if (work.partial_size > 0) around([&] { loop.combine(); });
}

}  // namespace sluice::detail

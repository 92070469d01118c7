#include "cpu/host_copy.hpp"

#include <algorithm>
#include <cstring>
#include <sluice/detail/extent.hpp>

#include "cpu/worker_pool.hpp"

namespace sluice::detail {
namespace {

constexpr std::size_t bytes_per_thread = std::size_t{128} << 10;

class cursor {
 public:
  explicit cursor(byte_position start) : layout_(start.layout), within_run_(start.offset % layout_.run) {
    std::size_t runs = start.offset / layout_.run;
    for (std::size_t d = 0; d < max_rank; ++d) {
      indices_[d] = runs % layout_.counts[d];
      run_start_ += indices_[d] * layout_.strides[d];
      runs /= layout_.counts[d];
    }
  }

  [[nodiscard]] std::byte* address() const { return layout_.address + run_start_ + within_run_; }
  [[nodiscard]] std::size_t contiguous() const { return layout_.run - within_run_; }

  void advance(std::size_t bytes) {
    within_run_ += bytes;
    if (within_run_ < layout_.run) return;
    within_run_ = 0;
    for (std::size_t d = 0; d < max_rank; ++d) {
      run_start_ += layout_.strides[d];
      if (++indices_[d] < layout_.counts[d]) return;
      run_start_ -= layout_.counts[d] * layout_.strides[d];
      indices_[d] = 0;
    }
  }

 private:
  byte_layout layout_;
  std::size_t within_run_;
  std::size_t run_start_ = 0;
  dimensions indices_{};
};

}  // namespace

void copy_bytes(byte_position to, byte_position from, std::size_t size) {
  cursor target(to);
  cursor source(from);
  while (size > 0) {
    const std::size_t bytes = std::min({size, target.contiguous(), source.contiguous()});
    std::memcpy(target.address(), source.address(), bytes);
    target.advance(bytes);
    source.advance(bytes);
    size -= bytes;
  }
}

void for_each_chunk(std::size_t size, std::size_t chunk_size, function_ref<void(std::size_t, std::size_t)> visit) {
  if (size <= chunk_size) return visit(0, size);
  // Not tbb::parallel_for, which does nothing if the caller is in a task group that has been cancelled.
  struct copiers {
    std::shared_ptr<worker_pool> pool = std::make_shared<worker_pool>(0);
  };
  immortal<copiers>().pool->share(nullptr, divide_up(size, chunk_size), [&](std::size_t chunk) {
    visit(chunk * chunk_size, std::min(chunk_size, size - chunk * chunk_size));
  });
}

void copy_bytes_in_parallel(byte_position to, byte_position from, std::size_t size) {
  if (size <= 2 * bytes_per_thread) return copy_bytes(to, from, size);
  for_each_chunk(size, bytes_per_thread, [&](std::size_t start, std::size_t bytes) {
    copy_bytes({to.layout, to.offset + start}, {from.layout, from.offset + start}, bytes);
  });
}

}  // namespace sluice::detail

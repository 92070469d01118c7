#include "execute/scratch.hpp"

#include <algorithm>
#include <bit>
#include <sluice/error.hpp>

#include "cpu/host_memory.hpp"

namespace sluice::detail {
namespace {

/// Work on more than this fills a GPU, and loses little by taking turns.
constexpr std::size_t largest_piece_of_a_stream = std::size_t{32} << 20;
constexpr std::size_t smallest_piece = 4096;
constexpr std::size_t beyond_any_memory = std::size_t{1} << 56;
constexpr int stream_capture_unsupported = 900;

[[noreturn]] void reject_scratch(std::size_t bytes, memory_id memory) {
  throw out_of_memory("no room on " + describe(memory) + " for " + describe_bytes(bytes) + " of scratch" +
                      (memory == memory_id::host ? "." : ". SLUICE_MEMORY_LIMIT can keep data from filling it."));
}

}  // namespace

// Powers of two, so that the pieces that a growing program has outgrown add up to less than its last.
void* scratch_shelf::take(std::size_t bytes, const void* user, memory_id memory,
                          function_ref<void*(std::size_t)> allocate) {
  if (bytes >= beyond_any_memory) reject_scratch(bytes, memory);
  const auto idle =
      std::ranges::find_if(pieces_, [bytes](const piece& each) { return each.user == nullptr && each.size >= bytes; });
  if (idle != pieces_.end()) {
    idle->user = user;
    return idle->address;
  }
  pieces_.reserve(pieces_.size() + 1);
  const std::size_t least = std::max(bytes, smallest_piece);
  for (const std::size_t size : {std::bit_ceil(least), least}) {
    if (void* const address = allocate(size)) {
      pieces_.insert(std::ranges::upper_bound(pieces_, size, {}, &piece::size), {address, size, user});
      return address;
    }
  }
  reject_scratch(bytes, memory);
}

bool scratch_shelf::give_back(const void* address) {
  const auto found = std::ranges::find(pieces_, address, &piece::address);
  if (found != pieces_.end()) found->user = nullptr;
  return found != pieces_.end();
}

void scratch_shelf::give_back_all(const void* user) {
  for (piece& each : pieces_) {
    if (each.user == user) each.user = nullptr;
  }
}

void scratch_shelf::clear(function_ref<void(void*, std::size_t)> deallocate) {
  for (const piece& each : pieces_) deallocate(each.address, each.size);
  pieces_.clear();
}

void scratch_pool::release() noexcept {
  host_shelf_.clear([](void* address, std::size_t /*size*/) { free_on_host(address); });
  for (gpu_shelf& shelf : gpu_shelves_) {
    shelf.pieces.clear([&](void* address, std::size_t size) { gpu_->deallocate(shelf.memory, address, size); });
    for (auto& [key, attached] : shelf.attachments) gpu_->release(std::move(attached));
  }
  gpu_shelves_.clear();
}

// A dropped graph may still be running, but the heir to its shelf is captured on the same stream, and so follows it.
scratch_pool::gpu_shelf& scratch_pool::shelf_for(memory_id memory, std::optional<cudaStream_t> stream,
                                                 const std::shared_ptr<const void>& graph) {
  gpu_shelf* abandoned = nullptr;
  for (gpu_shelf& each : gpu_shelves_) {
    if (each.memory != memory || each.stream != stream) continue;
    if (each.is_private && each.graph.expired()) {
      abandoned = &each;
    } else if (each.graph.lock() == graph) {
      return each;
    }
  }
  if (abandoned == nullptr) return gpu_shelves_.emplace_back(gpu_shelf{memory, stream, graph != nullptr, graph});
  abandoned->is_private = graph != nullptr;
  abandoned->graph = graph;
  return *abandoned;
}

scratch_pool::host_run::~host_run() {
  const std::lock_guard lock(pool_->host_mutex_);
  pool_->host_shelf_.give_back_all(this);
}

void* scratch_pool::host_run::allocate(std::size_t bytes) {
  const std::lock_guard lock(pool_->host_mutex_);
  return pool_->host_shelf_.take(bytes, this, memory_id::host, [](std::size_t size) { return allocate_on_host(size); });
}

void scratch_pool::host_run::deallocate(void* address) noexcept {
  const std::lock_guard lock(pool_->host_mutex_);
  pool_->host_shelf_.give_back(address);
}

scratch_pool::gpu_run::gpu_run(scratch_pool& pool, memory_id memory, cudaStream_t stream, capture_notes* captured)
    : pool_(&pool),
      stream_(stream),
      captured_(captured),
      own_(&pool.shelf_for(memory, stream, captured != nullptr ? captured->graph : nullptr)) {}

scratch_pool::gpu_run::~gpu_run() {
  own_->pieces.give_back_all(this);
  if (large_ != nullptr) large_->pieces.give_back_all(this);
  for (void* const address : in_stream_order_) pool_->gpu_->deallocate_on(stream_, address);
}

void* scratch_pool::gpu_run::allocate(std::size_t bytes) {
  accelerator& gpu = *pool_->gpu_;
  const memory_id memory = own_->memory;
  const auto lasting = [&](std::size_t size) { return gpu.allocate(memory, size, effort::last_resort); };
  if (bytes <= largest_piece_of_a_stream || (captured_ == nullptr && gpu.joins_capture()))
    return own_->pieces.take(bytes, this, memory, lasting);

  if (captured_ != nullptr) {
    std::shared_ptr<block>& order = pool_->large_orders_[memory];
    if (!order) order = std::make_shared<block>();
    captured_->order = order;
    large_ = &pool_->shelf_for(memory, std::nullopt, captured_->graph);
    return large_->pieces.take(bytes, this, memory, lasting);
  }
  in_stream_order_.reserve(in_stream_order_.size() + 1);
  void* const address = gpu.allocate_on(stream_, device_of(memory), bytes);
  if (address == nullptr) reject_scratch(bytes, memory);
  return in_stream_order_.emplace_back(address);
}

void scratch_pool::gpu_run::deallocate(void* address) noexcept {
  if (own_->pieces.give_back(address) || (large_ != nullptr && large_->pieces.give_back(address))) return;
  if (std::erase(in_stream_order_, address) > 0) pool_->gpu_->deallocate_on(stream_, address);
}

void scratch_pool::gpu_run::prepare_to_wait() {
  if (captured_ == nullptr && !pool_->gpu_->joins_capture()) return;
  if (captured_ != nullptr) captured_->needs_live_stream = true;
  throw capture_error("the call waits for the GPU, which a stream capture cannot hold. Use another context for it.",
                      stream_capture_unsupported);
}

}  // namespace sluice::detail

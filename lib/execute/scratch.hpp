// Scratch memory for the bodies that call libraries.
//
// On a GPU it belongs to a stream, whose tasks keep their order whether they are live or captured. So the next body can
// have it as soon as this one returns, and it is freed only when the context's work has ended. Large pieces would be
// held once for each stream: live tasks get those in stream order, and captured ones take turns at one shelf.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <sluice/detail/library_api.hpp>
#include <vector>

#include "execute/accelerator.hpp"

namespace sluice::detail {

/// Pieces of memory, each of which is lent whole.
class scratch_shelf {
 public:
  /// The smallest that is idle and large enough, or else a new one. `allocate` returns null if there is no room.
  void* take(std::size_t bytes, const void* user, memory_id memory, function_ref<void*(std::size_t)> allocate);
  /// False if it is not from here.
  bool give_back(const void* address);
  void give_back_all(const void* user);
  void clear(function_ref<void(void*, std::size_t)> deallocate);

 private:
  struct piece {
    void* address;
    std::size_t size;
    const void* user;
  };

  std::vector<piece> pieces_;  ///< Ascending in size.
};

/// Only the thread that holds the context may use the part for GPUs.
class scratch_pool : immovable {
 public:
  class host_run;
  class gpu_run;

  explicit scratch_pool(accelerator* gpu) : gpu_(gpu) {}

  /// All work must have ended.
  void release() noexcept;

 private:
  struct gpu_shelf {
    memory_id memory;
    std::optional<cudaStream_t> stream;  ///< None for large pieces.
    bool is_private;
    std::weak_ptr<const void> graph;
    scratch_shelf pieces{};
    std::map<const void*, std::shared_ptr<void>> attachments{};
  };

  gpu_shelf& shelf_for(memory_id memory, std::optional<cudaStream_t> stream, const std::shared_ptr<const void>& graph);

  accelerator* gpu_;
  std::list<gpu_shelf> gpu_shelves_;
  std::map<memory_id, std::shared_ptr<block>> large_orders_;
  std::mutex host_mutex_;
  scratch_shelf host_shelf_;
};

/// Any thread may use it.
class scratch_pool::host_run final : public scratch_source {
 public:
  explicit host_run(scratch_pool& pool) : pool_(&pool) {}
  ~host_run() override;

  void* allocate(std::size_t bytes) override;
  void deallocate(void* address) noexcept override;

 private:
  scratch_pool* pool_;
};

class scratch_pool::gpu_run final : public library_run {
 public:
  /// What the runtime learns from a capture.
  struct capture_notes {
    /// The kept graph that it is for, which the user may launch beside anything else. Its scratch is its own.
    std::shared_ptr<const void> graph;
    std::shared_ptr<block> order;  ///< If set, the task must take turns at it.
    bool needs_live_stream = false;
  };

  /// `captured` is null if the stream is live.
  gpu_run(scratch_pool& pool, memory_id memory, cudaStream_t stream, capture_notes* captured);
  ~gpu_run() override;

  void* allocate(std::size_t bytes) override;
  void deallocate(void* address) noexcept override;
  [[nodiscard]] cudaStream_t stream() const override { return stream_; }
  std::shared_ptr<void>& attachment(const void* key) override { return own_->attachments[key]; }
  void prepare_to_wait() override;

 private:
  scratch_pool* pool_;
  cudaStream_t stream_;
  capture_notes* captured_;
  gpu_shelf* own_;
  gpu_shelf* large_ = nullptr;
  std::vector<void*> in_stream_order_;
};

}  // namespace sluice::detail

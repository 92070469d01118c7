#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "cpu/worker_pool.hpp"
#include "execute/accelerator.hpp"

namespace sluice::detail {

/// Stands between CPU and GPU work, so that neither a worker nor a stream ever blocks on the other side.
/// The thread starts with the first job.
class device_thread : immovable {
 public:
  /// `advance` is called for each job until it returns true, with the GPU polled in between.
  device_thread(device_queue& queue, std::function<bool(job&)> advance)
      : queue_(&queue), advance_(std::move(advance)) {}
  /// All jobs must have been dealt with.
  ~device_thread();

  void add(job& waiting);

 private:
  void serve();

  device_queue* queue_;
  std::function<bool(job&)> advance_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::vector<job*> arrivals_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace sluice::detail

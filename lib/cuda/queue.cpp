#include "cuda/queue.hpp"

#include <algorithm>
#include <bit>
#include <sluice/error.hpp>
#include <utility>

#include "cuda/capture.hpp"
#include "cuda/graph_cache.hpp"
#include "cuda/launch.hpp"
#include "cuda/transfers.hpp"
#include "plan/binding.hpp"

namespace sluice::detail::cuda {
namespace {

/// The GPU runs one window while the next is gathered.
constexpr std::size_t largest_window = 1024;
constexpr std::size_t least_stream_scratch = std::size_t{128} << 10;

}  // namespace

queue::queue(std::vector<int> ordinals, device_id default_device, const accelerator_settings& chosen)
    : lanes_(std::move(ordinals), chosen.stream),
      default_device_(default_device),
      gathers_(chosen.gathers),
      enabled_(chosen.enabled) {}

ticket queue::enqueue(operation& next, ticket_span after, bool may_gather) {
  const std::lock_guard lock(mutex_);
  throw_if_faulted();
  if (lanes_.users_stream() && is_capturing(*lanes_.users_stream())) {
    throw capture_error(
        "a capture of the context's stream began after the context was made. Make a context inside the capture.",
        cudaErrorStreamCaptureUnsupported);
  }
  // A loop is a graph of its own, so that it hits the cache whatever surrounds it.
  if (gathers_ && may_gather && fits_in_graph(next) && !std::holds_alternative<device_control>(next.work)) {
    return gather(next, after);
  }
  // A window's ticket is the next of its lane, and the user's stream is the only one.
  lanes_.users_stream() ? launch_window() : launch_window_for(after);
  throw_if_faulted();
  lane& chosen = lanes_.choose(next.gpu.value_or(default_device_), after);
  const gpu_scope scope(*chosen.hardware);
  lanes_.prepare(chosen, after);
  try {
    if (next.timed) launch_stamp(next.timed->start, chosen);
    launch_directly(next, chosen);
    if (next.timed) launch_stamp(next.timed->stop, chosen);
  } catch (...) {
    // Part of it may be running, and has no ticket by which anything could follow it.
    fatal_on_failure([&] { check(cudaStreamSynchronize(chosen.handle()), "cudaStreamSynchronize"); });
    throw;
  }
  return lanes_.issue(chosen);
}

ticket queue::gather(operation& next, ticket_span after) {
  lane& target = lanes_.for_graphs(next.gpu.value_or(default_device_));
  if (&target != window_lane_ || window_.size() == largest_window) launch_window();
  window_lane_ = &target;
  if (const auto* const generated = std::get_if<generated_launch>(&next.work)) {
    // A kernel that cannot be loaded must fail now, by itself.
    const gpu_scope scope(*target.hardware);
    target.hardware->kernel(generated->kernel->function);
  }

  operation& gathered = window_.emplace_back();
  gathered.work = std::move(next.work);
  gathered.timed = std::move(next.timed);
  for (const ticket& work : after) {
    if (is_in_window(work)) {
      gathered.predecessors.push_back(op_id{work.position + 1U});
    } else if (work.lane != target.index) {
      if (work.lane >= window_follows_.size()) window_follows_.resize(work.lane + std::size_t{1});
      if (work.sequence > window_follows_[work.lane].sequence) window_follows_[work.lane] = work;
    }
  }
  return {target.issued + 1, target.index, static_cast<std::uint32_t>(window_.size() - 1)};
}

bool queue::is_in_window(ticket work) const {
  return window_lane_ != nullptr && work.lane == window_lane_->index && work.sequence > window_lane_->issued;
}

void queue::launch_window_for(ticket_span tickets) noexcept {
  if (std::ranges::any_of(tickets, [this](ticket work) { return is_in_window(work); })) launch_window();
}

void queue::launch_window() noexcept {
  if (window_.empty()) return;
  lane& on = *window_lane_;
  const gpu_scope scope(*on.hardware);
  fatal_on_failure([&] {
    lanes_.prepare(on, window_follows_);
    launch_as_graph(window_, on);
  });
  lanes_.issue(on);
  window_.clear();
  window_follows_.clear();
}

void queue::launch_directly(operation& next, lane& on) {
  const bool follows_generated_kernel = std::exchange(on.ends_with_generated_kernel, false);
  std::visit(overloaded{
                 [&](generated_launch& kernel) { launch_generated(kernel, on, follows_generated_kernel); },
                 [&](std::shared_ptr<const fixed_work>& work) { launch_fixed(*work, on); },
                 [&](live_body& body) {
                   ++counted_.launches;
                   try {
                     call_checked(body.call, on.handle());
                   } catch (...) {
                     *body.thrown = std::current_exception();
                   }
                 },
                 [&](transfer& copy) { enqueue_copy(*on.hardware, copy, on.handle()); },
                 [&](device_control& control) {
                   operation alone;
                   alone.work = std::move(control);
                   launch_as_graph({&alone, 1}, on);
                 },
                 [&](std::shared_ptr<replay>& kept) { launch_replay(*kept, on); },
                 [](auto& /*only_orders*/) {},
             },
             next.work);
}

void queue::launch_generated(generated_launch& kernel, lane& on, bool follows_generated_kernel) {
  stream& resources = *on.resources;
  if (kernel.scratch_size > resources.scratch_size) {
    const std::size_t size = std::bit_ceil(std::max(kernel.scratch_size, least_stream_scratch));
    void* const outgrown = std::exchange(resources.scratch, on.hardware->allocate_scratch(size, on.handle()));
    resources.scratch_size = size;
    if (outgrown != nullptr) check(cudaFreeAsync(outgrown, on.handle()), "cudaFreeAsync");
    follows_generated_kernel = false;
  }
  set_scratch(kernel.parameters.data(), resources.scratch);
  const kernel_info& loaded = on.hardware->kernel(kernel.kernel->function);
  launch(loaded.function, kernel.shape, kernel.parameters.data())
      .enqueue(on.handle(), follows_generated_kernel && loaded.waits_in_code);
  on.ends_with_generated_kernel = enabled_.has(optimization::dependent_launch);
  ++counted_.launches;
}

void queue::launch_fixed(const fixed_work& work, lane& on) {
  if (work.graph) {
    const auto& graph = static_cast<const child_graph&>(*work.graph);
    if (!graph.is_instantiated()) ++counted_.graph_builds;
    check(cudaGraphLaunch(graph.executable(), on.handle()), "cudaGraphLaunch");
    ++counted_.graph_launches;
    ++counted_.launches;
  }
  for (const kernel_launch& kernel : work.kernels) {
    launch(on.hardware->resolve(kernel.function), kernel.shape, kernel.arguments.data(), kernel.offsets)
        .enqueue(on.handle());
    ++counted_.launches;
  }
}

void queue::launch_stamp(const fixed_work& stamp, lane& on) {
  launch_fixed(stamp, on);
  --counted_.launches;
}

void queue::launch_replay(replay& kept, lane& on) {
  ++(kept.built ? counted_.cache_hits : counted_.graph_builds);
  if (!kept.built) {
    lower_to_graph({&kept.whole, 1}, plan_, enabled_);
    kept.built = std::make_unique<graph_instance>(*on.hardware, plan_, on.handle());
  }
  static_cast<graph_instance&>(*kept.built).enqueue(on.handle());
  ++counted_.graph_launches;
  ++counted_.launches;
}

void queue::launch_as_graph(std::span<const operation> operations, lane& on) {
  lower_to_graph(operations, plan_, enabled_);
  if (plan_.nodes.empty()) return;
  const bool built = on.hardware->graphs().launch(plan_, on.handle(), enabled_.has(optimization::graph_cache)) ==
                     graph_cache::outcome::built;
  ++(built ? counted_.graph_builds : counted_.cache_hits);
  ++counted_.graph_launches;
  ++counted_.launches;
}

// The lock is not held while waiting, so that held operations can go on being enqueued.
void queue::download(const transfer& copy, ticket_span after) {
  std::unique_lock lock(mutex_);
  ticket users_work;
  if (lanes_.users_stream()) {
    launch_window();
    users_work = lanes_.issue(lanes_.for_graphs({}));
    after = {&users_work, 1};
  }
  launch_window_for(after);
  throw_if_faulted();
  const device_id device = device_of(copy.from.memory);
  gpu& source = lanes_.hardware_of(device);
  const gpu_scope scope(source);
  try {
    lane* const sole = after.size() == 1 ? &lanes_.of(after[0]) : nullptr;
    const bool can_append = sole != nullptr && sole->issued == after[0].sequence && lanes_.device_of(*sole) == device;
    const bool is_mailed = enabled_.has(optimization::mapped_wait) && mailbox::takes(copy);
    borrowed_stream side;
    if (!can_append || !is_mailed) {
      side = source.borrow_stream();
      for (const ticket& work : after) {
        if (cudaEvent_t event = lanes_.event_after(work))
          check(cudaStreamWaitEvent(side->handle.get(), event), "cudaStreamWaitEvent");
      }
    }
    if (is_mailed) {
      mailbox box(source, copy, side ? side->handle.get() : sole->handle(), !side && sole->ends_with_generated_kernel);
      lock.unlock();
      box.collect();
    } else {
      lock.unlock();
      cuda::download(source, copy, side->handle.get());
    }
  } catch (...) {
    if (!lock.owns_lock()) lock.lock();
    fatal_on_failure([] { throw; });
    throw_if_faulted();
  }
  for (const ticket& work : after) lanes_.note_finished(work);
}

void queue::synchronize(ticket_span tickets) {
  for (const ticket& work : tickets) {
    if (lanes_.has_finished(work)) continue;
    std::unique_lock lock(mutex_);
    launch_window_for({&work, 1});
    cudaEvent_t event = nullptr;
    fatal_on_failure([&] { event = lanes_.event_after(work); });
    if (event == nullptr) continue;
    lock.unlock();
    const cudaError_t status = cudaEventSynchronize(event);
    lock.lock();
    fatal_on_failure([&] { check(status, "cudaEventSynchronize"); });
    lanes_.note_finished(work);
  }
  throw_if_faulted();
}

void queue::start(ticket_span tickets) noexcept {
  const std::lock_guard lock(mutex_);
  launch_window_for(tickets);
}

void queue::watch(ticket_span tickets) noexcept {
  const std::lock_guard lock(mutex_);
  launch_window_for(tickets);
  fatal_on_failure([&] {
    for (const ticket& work : tickets) lanes_.event_after(work);
  });
}

void queue::poll() noexcept {
  const std::lock_guard lock(mutex_);
  fatal_on_failure([this] { lanes_.poll(); });
}

bool queue::has_finished(ticket work) const noexcept { return lanes_.has_finished(work) || faulted_; }

cudaStream_t queue::fence() {
  const std::lock_guard lock(mutex_);
  launch_window();
  throw_if_faulted();
  lane& joined = lanes_.latest(default_device_);
  const gpu_scope scope(*joined.hardware);
  lanes_.prepare(joined, lanes_.ends());
  joined.ends_with_generated_kernel = false;  // The caller may add to the stream.
  return joined.handle();
}

void queue::finish() {
  const std::lock_guard lock(mutex_);
  launch_window();
  for (const ticket& end : lanes_.ends()) {
    const cudaError_t status = cudaStreamSynchronize(lanes_.of(end).handle());
    // At the very end of a process CUDA may be gone, and with it all work.
    if (status != cudaErrorCudartUnloading) fatal_on_failure([&] { check(status, "cudaStreamSynchronize"); });
    lanes_.note_finished(end);
  }
  throw_if_faulted();
}

void queue::add_to(statistics& totals) {
  const std::lock_guard lock(mutex_);
  totals.launches += counted_.launches;
  totals.graph_launches += counted_.graph_launches;
  totals.graph_builds += counted_.graph_builds;
  totals.cache_hits += counted_.cache_hits;
}

void queue::fatal_on_failure(function_ref<void()> steps) noexcept {
  if (faulted_) return;
  try {
    steps();
  } catch (...) {
    fault_ = std::current_exception();
    faulted_ = true;
  }
}

void queue::throw_if_faulted() const {
  if (faulted_) std::rethrow_exception(fault_);
}

}  // namespace sluice::detail::cuda

#include "cuda/queue.hpp"

#include <algorithm>
#include <bit>
#include <sluice/error.hpp>
#include <utility>

#include "cuda/capture.hpp"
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
      enabled_(chosen.enabled),
      stale_([this](std::uint64_t number) {
        const relaxed_capture relaxed;
        const std::lock_guard lock(mutex_);
        if (number == window_number_ && !window_.empty()) end_stretch();
      }) {}

ticket queue::enqueue(operation& next, ticket_span after, bool may_gather) {
  const std::lock_guard lock(mutex_);
  throw_if_faulted();
  if (lanes_.users_stream() && is_capturing(*lanes_.users_stream())) {
    throw capture_error(
        "a capture of the context's stream began after the context was made. Make a context inside the capture.",
        cudaErrorStreamCaptureUnsupported);
  }
  if (should_gather(next, may_gather)) return gather(next, after);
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

bool queue::should_gather(const operation& next, bool may_gather) {
  if (gathers_ != gathering::repeats) {
    // A loop is a graph of its own, so that it hits the cache whatever surrounds it.
    return gathers_ == gathering::all && may_gather && fits_in_graph(next) &&
           !std::holds_alternative<device_control>(next.work);
  }
  const bool joins = may_gather && stretch_finder::takes(next);
  if (!joins || stretches_.is_cut_before(next)) end_stretch();
  return joins && stretches_.add(next);
}

void queue::end_stretch() noexcept {
  if (gathers_ != gathering::repeats) return;
  stretches_.end();
  launch_window();
}

ticket queue::gather(operation& next, ticket_span after) {
  lane& target = lanes_.for_graphs(next.gpu.value_or(default_device_));
  if (&target != window_lane_ || window_.size() == largest_window) launch_window();
  window_lane_ = &target;
  if (window_.empty() && gathers_ == gathering::repeats) window_number_ = stale_.opened();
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
    const bool is_repeat = last_receipt_ != 0 && last_lane_ == &on && lower_alike(window_, last_window_);
    if (is_repeat && on.hardware->graphs().launch_again(last_receipt_, on.handle())) return count_graph(on, false);
    last_receipt_ = launch_as_graph(window_, on, gathers_ == gathering::all);
  });
  lanes_.issue(on);
  last_lane_ = &on;
  last_window_.swap(window_);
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
                   launch_as_graph({&alone, 1}, on, true);
                 },
                 [&](std::shared_ptr<replay>& kept) { launch_replay(*kept, on); },
                 [](auto& /*only_orders*/) {},
             },
             next.work);
}

void* queue::scratch_for(lane& on, std::size_t size) {
  stream& resources = *on.resources;
  if (size > resources.scratch_size) {
    size = std::bit_ceil(std::max(size, least_stream_scratch));
    void* const outgrown = std::exchange(resources.scratch, on.hardware->allocate_scratch(size, on.handle()));
    resources.scratch_size = size;
    if (outgrown != nullptr) check(cudaFreeAsync(outgrown, on.handle()), "cudaFreeAsync");
  }
  return resources.scratch;
}

void queue::launch_generated(generated_launch& kernel, lane& on, bool follows_generated_kernel) {
  if (kernel.scratch_size > on.resources->scratch_size) follows_generated_kernel = false;
  set_scratch(kernel.parameters.data(), scratch_for(on, kernel.scratch_size));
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
  const bool is_new = !kept.built;
  if (is_new) {
    lower_to_graph({&kept.whole, 1}, plan_, enabled_);
    kept.built = std::make_unique<graph_instance>(*on.hardware, plan_, on.handle());
  }
  static_cast<graph_instance&>(*kept.built).enqueue(on.handle());
  count_graph(on, is_new);
}

graph_cache::receipt queue::launch_as_graph(std::span<const operation> operations, lane& on, bool must_be_graph) {
  lower_to_graph(operations, plan_, enabled_);
  if (plan_.nodes.empty()) return 0;
  using policy = graph_cache::policy;
  const bool has_cache = enabled_.has(optimization::graph_cache);
  const policy how = !must_be_graph ? policy::reuse_once_earned : has_cache ? policy::reuse : policy::always_build;
  graph_cache::receipt given = 0;
  graph_cache::outcome outcome = graph_cache::outcome::declined;
  if (must_be_graph || (has_cache && plan_.nodes.size() >= stretch_finder::shortest_replayed)) {
    outcome = on.hardware->graphs().launch(plan_, on.handle(), how, given);
  }
  outcome == graph_cache::outcome::declined ? launch_nodes(on)
                                            : count_graph(on, outcome == graph_cache::outcome::built);
  return has_cache ? given : 0;
}

void queue::count_graph(lane& on, bool was_built) {
  on.ends_with_generated_kernel = false;
  ++(was_built ? counted_.graph_builds : counted_.cache_hits);
  ++counted_.graph_launches;
  ++counted_.launches;
}

// The plan has only kernels and joins. One after another on a stream, they keep its order and its batches.
void queue::launch_nodes(lane& on) {
  if (plan_.scratch_size > 0) {
    auto* const scratch = static_cast<std::byte*>(scratch_for(on, plan_.scratch_size));
    // Only the first counter of a stream's scratch is sure to be zero.
    if (plan_.scratch_uses.size() > 1)
      check(cudaMemsetAsync(scratch, 0, plan_.scratch_size, on.handle()), "cudaMemsetAsync");
    for (const scratch_use& use : plan_.scratch_uses)
      set_scratch(&plan_.arguments[use.parameters], scratch + use.offset);
    on.ends_with_generated_kernel = false;
  }
  for (const graph_node& node : plan_.nodes) {
    if (node.kind == node_kind::join) continue;
    const bool waits = node.kind == node_kind::generated && enabled_.has(optimization::dependent_launch) &&
                       on.hardware->kernel(node.function.address).waits_in_code;
    launch(on.hardware->resolve(node.function), node.shape, plan_.arguments.data() + node.arguments, node.offsets)
        .enqueue(on.handle(), waits && on.ends_with_generated_kernel);
    on.ends_with_generated_kernel = waits;
    ++counted_.launches;
  }
}

// The lock is not held while waiting, so that held operations can go on being enqueued.
void queue::download(const transfer& copy, ticket_span after) {
  std::unique_lock lock(mutex_);
  end_stretch();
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
    end_stretch();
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
  end_stretch();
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
  end_stretch();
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
  end_stretch();
  launch_window();
  last_window_.clear();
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

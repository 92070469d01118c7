#include "cuda/lanes.hpp"

#include <algorithm>
#include <utility>

namespace sluice::detail::cuda {
namespace {

/// A device has a lane for graphs, then usual ones, then urgent ones. A GPU has eight hardware queues by default, so
/// once urgent lanes are in use, as many usual ones are not.
constexpr std::size_t usual_lanes = 8;
constexpr std::size_t urgent_lanes = 4;
constexpr std::size_t lanes_per_device = 1 + usual_lanes + urgent_lanes;

// An event after each task lets another lane wait for just that task, but a plain chain never needs one.
// So they are recorded only at the start, and for a while after someone wanted one.
constexpr std::size_t eager_marks_at_start = 32;
constexpr std::size_t eager_marks_after_fork = 256;
constexpr std::size_t marks_between_polls = 128;

}  // namespace

lane_set::lane_set(std::vector<int> ordinals, std::optional<cudaStream_t> users_stream)
    : ordinals_(std::move(ordinals)),
      users_stream_(users_stream),
      lanes_(ordinals_.size() * lanes_per_device),
      eager_marks_(eager_marks_at_start) {}

lane_set::~lane_set() {
  // In reverse, so that the next context gets the same streams in the same roles.
  for (std::size_t i = lanes_.size(); i-- > 0;) {
    for (lane::mark& mark : lanes_[i].marks) lanes_[i].resources->spare_events.push_back(std::move(mark.event));
    lanes_[i].resources.reset();
  }
}

device_id lane_set::device_of(const lane& used) const {
  return static_cast<device_id>(static_cast<std::size_t>(&used - lanes_.data()) / lanes_per_device);
}

lane& lane_set::opened(std::size_t index) {
  lane& used = lanes_[index];
  if (used.hardware != nullptr) return used;
  gpu& hardware = hardware_of(device_of(used));
  const gpu_scope scope(hardware);
  used.resources = hardware.borrow_stream(index % lanes_per_device > usual_lanes);
  used.stream = users_stream_.value_or(used.resources->handle.get());
  used.index = static_cast<std::uint32_t>(index);
  used.followed.resize(lanes_.size());
  used.hardware = &hardware;
  return used;
}

lane& lane_set::for_graphs(device_id device) {
  return opened(users_stream_ ? 0 : index_of_id(device) * lanes_per_device);
}

lane& lane_set::choose(device_id device, ticket_span after, bool is_urgent) {
  if (users_stream_) return opened(0);
  const std::size_t first = index_of_id(device) * lanes_per_device + 1 + (is_urgent ? usual_lanes : 0);
  has_urgent_work_ |= is_urgent;
  const std::size_t end = first + (is_urgent ? urgent_lanes : usual_lanes - (has_urgent_work_ ? urgent_lanes : 0));
  for (const ticket& work : after) {
    if (work.lane >= first && work.lane < end && lanes_[work.lane].issued == work.sequence) return lanes_[work.lane];
  }
  std::size_t best = first;
  for (std::size_t i = first; i < end; ++i) {
    if (lanes_[i].finished == lanes_[i].issued) return opened(i);
    if (lanes_[i].last_used < lanes_[best].last_used) best = i;
  }
  return lanes_[best];
}

lane& lane_set::latest(device_id otherwise) {
  lane& found = *std::ranges::max_element(lanes_, {}, &lane::last_used);
  return found.last_used > 0 ? found : choose(otherwise, {});
}

void lane_set::prepare(lane& next, ticket_span after) {
  if (eager_marks_ > 0) {
    --eager_marks_;
    if (next.finished < next.issued) mark_at_or_after(next, next.issued);
  }
  for (const ticket& work : after) {
    if (work.lane == next.index || !work || next.followed[work.lane] >= work.sequence || has_finished(work)) continue;
    const lane::mark& mark = mark_at_or_after(lanes_[work.lane], work.sequence);
    check(cudaStreamWaitEvent(next.handle(), mark.event.get()), "cudaStreamWaitEvent");
    next.followed[work.lane] = mark.sequence;
    next.ends_with_generated_kernel = false;
  }
}

ticket lane_set::issue(lane& used) {
  used.last_used = ++clock_;
  ++used.issued;
  return used.last();
}

cudaEvent_t lane_set::event_after(ticket work) {
  return !work || has_finished(work) ? nullptr : mark_at_or_after(lanes_[work.lane], work.sequence).event.get();
}

const lane::mark& lane_set::mark_at_or_after(lane& marked, std::uint64_t sequence) {
  if (sequence < marked.issued) eager_marks_ = eager_marks_after_fork;
  if (!marked.marks.empty() && marked.marks.back().sequence >= sequence) {
    return *std::ranges::lower_bound(marked.marks, sequence, {}, &lane::mark::sequence);
  }
  const gpu_scope scope(*marked.hardware);
  if (!marked.marks.empty() && marked.marks.size() % marks_between_polls == 0) poll(marked);
  auto& spare = marked.resources->spare_events;
  if (spare.empty()) spare.push_back(make_event());
  check(cudaEventRecord(spare.back().get(), marked.handle()), "cudaEventRecord");
  marked.marks.push_back({marked.issued, std::move(spare.back())});
  spare.pop_back();
  return marked.marks.back();
}

void lane_set::note_finished(ticket work) {
  std::atomic<std::uint64_t>& finished = lanes_[work.lane].finished;
  for (std::uint64_t known = finished;
       known < work.sequence && !finished.compare_exchange_weak(known, work.sequence);) {
  }
}

void lane_set::poll() {
  for (lane& each : lanes_) poll(each);
}

void lane_set::poll(lane& polled) {
  const auto happened =
      std::ranges::partition_point(polled.marks,
                                   [&polled](const lane::mark& mark) {
                                     return mark.sequence <= polled.finished || has_happened(mark.event.get());
                                   }) -
      polled.marks.begin();
  for (std::ptrdiff_t i = 0; i < happened; ++i) {
    note_finished({polled.marks.front().sequence, polled.index});
    polled.resources->spare_events.push_back(std::move(polled.marks.front().event));
    polled.marks.pop_front();
  }
}

ticket_list lane_set::ends() const {
  ticket_list all;
  for (const lane& each : lanes_) {
    if (each.issued > 0) all.push_back(each.last());
  }
  return all;
}

}  // namespace sluice::detail::cuda

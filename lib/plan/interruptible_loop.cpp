#include "plan/interruptible_loop.hpp"

#include <algorithm>
#include <sluice/kernels/host_loop.hpp>
#include <utility>

#include "support/utility.hpp"

namespace sluice::detail {
namespace {

using action = loop_bookkeeping::action;

// Opens the sequences that do not fit, such as the one around a branch and its condition.
void list_steps(const recording& sequence, std::vector<const recording::item*>& steps) {
  for (const recording::item& item : sequence.items()) {
    const recording* const inner = inner_of(item);
    if (inner != nullptr && inner->kind() == control_kind::once && inner->obstacle()) {
      list_steps(*inner, steps);
    } else {
      steps.push_back(&item);
    }
  }
}

std::optional<device_id> device_for(const recording::item& step) {
  if (const recording* const inner = inner_of(step)) return inner->single_device();
  const task& one = std::get<task>(step);
  return one.memory == memory_id::host ? std::nullopt : std::optional(device_of(one.memory));
}

bool fits_on(const recording::item& step, device_id device) {
  if (const recording* const inner = inner_of(step)) return inner->fits_on(device);
  return why_not_in_graph(std::get<task>(step)) == nullptr && device_for(step).value_or(device) == device;
}

}  // namespace

std::optional<loop_outline> interruptible_outline(const recording& loop) {
  // With moved data, steps that each fit the device may still not fit in one graph.
  if (!is_loop(loop.kind()) || !loop.obstacle() || loop.has_moved_data()) return std::nullopt;
  loop_outline outline{};
  list_steps(loop, outline.steps);
  const auto first =
      std::ranges::find_if(outline.steps, [](const auto* step) { return device_for(*step).has_value(); });
  if (first == outline.steps.end()) return std::nullopt;
  outline.device = *device_for(**first);
  const bool qualifies = std::ranges::all_of(outline.steps, [&outline](const recording::item* step) {
    return fits_on(*step, outline.device) || (inner_of(*step) != nullptr && is_branch(inner_of(*step)->kind()));
  });
  return qualifies ? std::optional(std::move(outline)) : std::nullopt;
}

interruptible_loop::interruptible_loop(const recording& loop, const loop_outline& outline, state scalars,
                                       const generated_kernel* kernel)
    : loop_(&loop),
      outline_(&outline),
      state_(std::move(scalars)),
      operands_{state_.stopped_at, state_.passes, state_.goes_on, loop.flag() ? loop.flag() : state_.goes_on},
      kernel_(kernel),
      on_device_({loop.header().operation, loop.header().site, control_kind::post_test}) {
  add_steps(on_device_, 0);
  add_bookkeeping(on_device_, action::end_pass, loop.header().count);
  on_device_.close(state_.goes_on);
}

task interruptible_loop::start(std::uint64_t passes_done) const { return bookkeeping(action::start, passes_done); }

task interruptible_loop::bookkeeping(action does, std::uint64_t value) const {
  task made;
  made.memory = static_cast<memory_id>(index_of_id(outline_->device) + 1);
  const access_mode mode = does == action::start ? access_mode::write : access_mode::rw;
  for (std::size_t i = 0; i < 3; ++i) made.accesses.push_back({operands_.at(i).get(), mode});
  // Only the end of a pass looks at the flag, which the first may not have written yet.
  made.accesses.push_back(does == action::end_pass ? task_access{operands_[3].get(), access_mode::read}
                                                   : made.accesses[2]);

  const loop_bookkeeping body{does, value, loop_->flag() ? loop_->flag()->bytes : 0};
  if (kernel_ == nullptr) {
    made.body = std::make_shared<host_loop<1, loop_bookkeeping::slots, loop_bookkeeping>>(index_range{}, body);
  } else {
    made.gpu = outline_->device;
    made.body = one_thread_body(*kernel_, body);
  }
  return made;
}

void interruptible_loop::add_bookkeeping(recording& into, action does, std::uint64_t value) const {
  auto owners = operands_;
  if (does != action::end_pass) owners[3] = owners[2];
  into.add(bookkeeping(does, value), owners);
}

void interruptible_loop::add_steps(recording& into, std::size_t first) const {
  const auto& steps = outline_->steps;
  std::size_t step = first;
  for (; step < steps.size() && fits_on(*steps[step], outline_->device); ++step) {
    std::visit(overloaded{[&](const task& one) { into.add(one, *loop_); },
                          [&](const std::shared_ptr<const recording>& inner) { into.add(inner); }},
               *steps[step]);
  }
  if (step == steps.size()) return;
  into.add(with_stops(*inner_of(*steps[step]), step));
  if (step + 1 == steps.size()) return;

  const auto rest = make(control_kind::once);
  add_steps(*rest, step + 1);
  const auto unless_stopped = make(control_kind::switch_on);
  unless_stopped->add(rest);
  unless_stopped->close(state_.stopped_at);
  into.add(unless_stopped);
}

std::shared_ptr<const recording> interruptible_loop::with_stops(const recording& branch, std::size_t step) const {
  const auto copy = std::make_shared<recording>(branch.header());
  for (const recording::item& each : branch.items()) {
    if (inner_of(each)->fits_on(outline_->device)) {
      copy->add(std::get<std::shared_ptr<const recording>>(each));
    } else {
      const auto stop = make(control_kind::once);
      add_bookkeeping(*stop, action::stop, step);
      copy->add(stop);
    }
  }
  copy->close(branch.flag());
  return copy;
}

std::shared_ptr<recording> interruptible_loop::make(control_kind kind) const {
  return std::make_shared<recording>(control_header{loop_->header().operation, loop_->header().site, kind});
}

}  // namespace sluice::detail

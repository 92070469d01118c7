#include "observe/drawing.hpp"

#include <algorithm>
#include <utility>

namespace sluice::detail {

std::uint64_t drawing::note(const datum& data) {
  data_[data.serial] = {data.label, data.whole().serial, data.bounds()};
  return data.serial;
}

std::uint32_t drawing::append(entry added) {
  entries_.push_back(std::move(added));
  return static_cast<std::uint32_t>(entries_.size());
}

std::uint32_t drawing::add(const task& submitted) {
  if (entries_.size() >= most_entries) {
    ++left_out_;
    return 0;
  }
  const task_label& label = submitted.label;
  entry added{entry::kind::task, open_.back(), label.symbol.empty() ? name_of(label.kind) : label.symbol, label.site,
              submitted.memory == memory_id::host ? std::nullopt
                                                  : std::optional(submitted.gpu.value_or(device_of(submitted.memory)))};
  for (const task_access& each : submitted.accesses) added.uses.push_back({note(*each.data), each.mode});
  added.color = color_;
  return append(std::move(added));
}

void drawing::add_launch(const recording& launched, source_site site) {
  if (entries_.size() >= most_entries) {
    ++left_out_;
    return;
  }
  entry added{entry::kind::task, open_.back(),
              "launch of the graph from line " + std::to_string(launched.header().site.line), site,
              launched.single_device()};
  for (const recorded_use& each : launched.uses()) {
    if (each.writes && !each.data->has_handle) continue;  // Its own temporaries.
    const access_mode mode = !each.writes ? access_mode::read : each.needs_value ? access_mode::rw : access_mode::write;
    added.uses.push_back({note(*each.data), mode});
  }
  append(std::move(added));
}

void drawing::add(const recording& whole) {
  control_header header = whole.header();
  header.is_kept = false;
  const std::size_t number = begin(header);
  for (const recording::item& item : whole.items()) {
    const recording* const inner = inner_of(item);
    inner != nullptr ? add(*inner) : static_cast<void>(add(std::get<task>(item)));
  }
  end(number, whole.flag().get());
}

std::size_t drawing::begin(const control_header& header) {
  if (entries_.size() >= most_entries) return 0;
  cluster made{role::plain, open_.back(), header.operation, header, entries_.size()};
  cluster& parent = clusters_[open_.back()];
  if (header.is_kept) {
    made.is = role::kept;
  } else if (parent.is == role::branch) {
    made.is = role::one_case;
    const bool is_switch = parent.header.kind == control_kind::switch_on;
    made.label = is_switch ? "case " + std::to_string(parent.cases) : parent.cases == 0 ? "then" : "else";
    ++parent.cases;
  } else if (header.kind != control_kind::once) {
    made.is = is_loop(header.kind) ? role::loop : role::branch;
  }
  open_.push_back(clusters_.size());
  clusters_.push_back(std::move(made));
  append({entry::kind::begin, open_.back()});
  return open_.back();
}

std::size_t drawing::begin_section(std::string name) {
  if (entries_.size() >= most_entries || clusters_.size() >= most_entries) return 0;
  clusters_.push_back({role::section, open_.back(), std::move(name)});
  return open_.emplace_back(clusters_.size() - 1);
}

void drawing::end(std::size_t number, const datum* flag) {
  if (number == 0) return;
  if (clusters_[number].is == role::section) return static_cast<void>(std::erase(open_, number));
  open_.erase(std::ranges::find(open_, number), open_.end());  // With any section that was begun in it.
  if (flag != nullptr) clusters_[number].flag = note(*flag);
  append({entry::kind::end, number});
}

void drawing::discard(std::size_t number) {
  if (number == 0) return;
  open_.erase(std::ranges::find(open_, number), open_.end());
  entries_.resize(std::min(entries_.size(), clusters_[number].first_entry), {entry::kind::task, 0});
}

void drawing::add_copy(const datum& data, memory_id from, memory_id to, std::size_t bytes) {
  if (entries_.size() >= most_entries) return;
  copies& counted = copies_[{statement_, note(data), from, to}];
  ++counted.count;
  counted.bytes += bytes;
}

}  // namespace sluice::detail

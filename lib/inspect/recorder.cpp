#include "inspect/recorder.hpp"

#include <algorithm>
#include <utility>

#include "inspect/lineage.hpp"

namespace sluice::detail {
namespace {

code_site code_site_of(source_site site) { return {site.file, static_cast<std::uint64_t>(site.line)}; }

}  // namespace

recorder::known_site& recorder::site_of(const task_label& label) {
  if (sites_.size() >= most_sites_) forget_single_launches();
  const auto [entry, is_new] = sites_.try_emplace(describe(label));
  if (is_new) {
    if (free_keys_.empty()) free_keys_.push_back(task_key{task_keys_++});
    entry->second.info = {free_keys_.back(), name_of(label.kind), label.symbol, code_site_of(label.site)};
    free_keys_.pop_back();
  }
  return entry->second;
}

// A program may give each of millions of tasks a name of its own.
void recorder::forget_single_launches() {
  std::erase_if(sites_, [this](const auto& entry) {
    if (entry.second.launches <= 1) free_keys_.push_back(entry.second.info.key);
    return entry.second.launches <= 1;
  });
  std::ranges::sort(free_keys_, std::greater{});
  most_sites_ = std::max(most_sites_, 2 * sites_.size());
}

void recorder::refresh(const named_datum& datum) {
  watched_datum& watched = *datum.watched;
  if (watched.info.site.line == 0) {
    watched.info = {{}, "", code_site_of(watched.form.site), watched.form.type, watched.form.user_array};
  }
  if (!datum.name || *datum.name == watched.info.name) return;
  watched.info.name = *datum.name;
  if (watched.is_announced) send(watched.info);
}

datum_version recorder::announce(watched_datum& datum) {
  if (!std::exchange(datum.is_announced, true)) {
    datum.info.key = datum_key{datum_keys_++};
    send(datum.info);
  }
  return {datum.info.key, datum.version};
}

void recorder::task_ran(const observed_task& task) {
  const task_step& planned = task.planned;
  known_site& site = site_of(planned.label);
  for (const observed_read& read : planned.reads) refresh(read.datum);
  for (const observed_write& written : planned.writes) refresh(written.datum);

  checks_->check(task, site.info, site.launches);
  for (std::size_t i = 0; i < planned.writes.size(); ++i) {
    if (planned.writes[i].is_recorded) record_write(task, i, site);
  }
  for (const observed_write& written : planned.writes) {
    if (!planned.is_input) ++written.datum.watched->version;
    supersede_by(written.datum.watched);
  }
  if (!planned.is_input) ++site.launches;
}

// A part that has been dropped stays in the dump for as long as later tasks may read what it wrote.
void recorder::supersede_by(const std::shared_ptr<watched_datum>& written) {
  for (const std::shared_ptr<watched_datum>& part : note_write(written)) {
    if (part->has_ended && part->is_announced) send(datum_dropped{part->info.key});
  }
}

void recorder::record_write(const observed_task& task, std::size_t index, known_site& site) {
  const observed_write& written = task.planned.writes[index];
  watched_datum& datum = *written.datum.watched;
  record made;
  made.task = site.info.key;
  made.launch = site.launches;
  for (const open_pass& each : task.track.loops) made.loops.push_back({each.loop.key, each.pass});
  made.marks = task.track.marks;
  if (!filter_->takes(site.info, datum.info, made)) return;

  if (!std::exchange(site.is_announced, true)) send(site.info);
  const auto add_reads = [&](const std::shared_ptr<watched_datum>& read) {
    for (const auto& [source, version] : origins_of(read)) {
      if (source->has_value || (!task.planned.is_input && source->form.type.elements() > 0))
        made.reads.push_back({announce(*source).datum, version});
    }
  };
  for (const observed_read& read : task.planned.reads) add_reads(read.datum.watched);
  // Some of an input's elements may have been written by way of a part.
  if (task.planned.is_input) add_reads(written.datum.watched);
  made.wrote = announce(datum);
  if (!task.planned.is_input) ++made.wrote.version;

  std::optional<probe_result>& result = task.of_write(index);
  made.covered = written.probe.id != probe_id::none && !result ? coverage::failed : written.covered;
  if (made.covered == coverage::hashed) {
    made.hash = datum.form.type.hash_from(result ? result->found.sum : 0);
    made.has_values =
        datum.form.type.elements() > 0 && values_ != nullptr && values_->takes(site.info, datum.info, made);
    if (made.has_values && result) made.values = std::move(result->values);
  }
  send(std::move(made));
}

loop_began recorder::loop_begins(const control_header& header) {
  loop_began loop{loop_key{loop_keys_++}, header.operation, code_site_of(header.site)};
  send(loop);
  return loop;
}

void recorder::loop_ends(const open_pass& loop) { send(loop_ended{loop.loop.key, loop.pass}); }

void recorder::datum_ends(const named_datum& datum) {
  if (datum.watched->bounds.rank == 0) supersede_by(datum.watched);
  datum.watched->has_ended = true;
  if (!datum.watched->is_announced) return;
  refresh(datum);
  if (datum.watched->as_origin.expired()) send(datum_dropped{datum.watched->info.key});
}

}  // namespace sluice::detail

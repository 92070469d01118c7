#include "show.hpp"

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <map>
#include <unordered_map>
#include <vector>

#include "dump/reader.hpp"
#include "dump/wording.hpp"
#include "json.hpp"
#include "progress.hpp"
#include "support/utility.hpp"

namespace sluice::command {
namespace {

using namespace detail;  // NOLINT(google-build-using-namespace)

/// Records counted by description, in order of first appearance, and only for so many.
class record_counts {
 public:
  void add(const std::string& description, std::uint64_t records) {
    const auto [place, is_new] = places_.try_emplace(
        rows_.size() < most_rows || places_.contains(description) ? description : "others", rows_.size());
    if (is_new) rows_.emplace_back(place->first, 0);
    rows_[place->second].second += records;
  }

  void print(const char* title) const {
    if (!rows_.empty()) std::cout << '\n' << std::setw(10) << "records" << "  " << title << '\n';
    for (const auto& [description, records] : rows_)
      std::cout << std::setw(10) << records << "  " << description << '\n';
  }

  [[nodiscard]] json as_json() const {
    json all = json::array();
    for (const auto& [description, records] : rows_)
      all.push_back({{"description", description}, {"records", records}});
    return all;
  }

 private:
  static constexpr std::size_t most_rows = 200;

  std::unordered_map<std::string, std::size_t> places_;
  std::vector<std::pair<std::string, std::uint64_t>> rows_;
};

class dump_survey {
 public:
  explicit dump_survey(bool lists_records) : lists_records_(lists_records) {}

  void add(const event& next) {
    std::visit(overloaded{
                   [&](const task_info& task) { task_names_[task.key] = describe(task); },
                   [&](const datum_info& datum) { live_data_[datum.key].description = describe(datum); },
                   [&](const datum_dropped& datum) { count(live_data_.extract(datum.key).mapped()); },
                   [&](const record& each) { add_record(each); },
                   [](const auto& /*loop*/) {},
               },
               next);
  }

  void finish() {
    for (const auto& [key, datum] : live_data_) count(datum);
  }

  std::uint64_t records = 0;
  std::uint64_t with_values = 0;
  record_counts tasks;
  record_counts data;
  record_counts uncovered;

 private:
  /// Counted when it ends, under the name that it has by then.
  struct live_datum {
    std::string description;
    std::uint64_t records = 0;
  };

  void count(const live_datum& datum) {
    if (datum.records > 0) data.add(datum.description, datum.records);
  }

  void add_record(const record& each) {
    live_datum& datum = live_data_.at(each.wrote.datum);
    const std::string task = (each.wrote.version == 0 ? "input of " : "") + task_names_.at(each.task);
    ++records;
    ++datum.records;
    with_values += each.has_values ? 1 : 0;
    tasks.add(task, 1);
    if (each.covered != coverage::hashed) uncovered.add(datum.description + ": " + describe(each.covered), 1);
    if (!lists_records_) return;
    std::cout << (each.covered != coverage::hashed ? "not covered"
                  : each.has_values                ? dump_folder::values_name(each.hash)
                                                   : hexadecimal(each.hash))
              << '\t' << datum.description << '\t' << task << "\tlaunch " << each.launch;
    for (const loop_pass& loop : each.loops) std::cout << ", iteration " << loop.pass;
    for (const mark_count& mark : each.marks) std::cout << ", " << describe(mark);
    std::cout << '\n';
  }

  bool lists_records_;
  std::unordered_map<task_key, std::string> task_names_;
  std::map<datum_key, live_datum> live_data_;
};

}  // namespace

bool show(const show_request& request) {
  dump_reader reader(request.dump);
  dump_survey survey(request.lists_records);
  {
    progress_meter meter("reading");
    while (const std::optional<event> next = reader.next()) {
      survey.add(*next);
      if (!request.lists_records) meter(reader.progress());
    }
  }
  survey.finish();
  const run_header& header = reader.header();
  const run_ending& ending = reader.ending();
  const bool is_complete = ending.state == integrity::complete;

  if (request.as_json) {
    std::cout << json_text({{"program", header.program},
                            {"filter", header.filter},
                            {"complete", is_complete},
                            {"problem", ending.problem},
                            {"values_stopped", ending.values_stopped},
                            {"records", survey.records},
                            {"with_values", survey.with_values},
                            {"tasks", survey.tasks.as_json()},
                            {"data", survey.data.as_json()},
                            {"uncovered", survey.uncovered.as_json()}});
  } else if (!request.lists_records && (is_complete || survey.records > 0)) {
    std::cout << (is_complete ? "A complete" : "An INCOMPLETE") << " dump of " << in_quotes(header.program) << ": "
              << counted(survey.records, "record") << ", " << survey.with_values << " with values\n";
    if (!header.filter.empty()) std::cout << "Filter: " << printable(header.filter) << '\n';
    if (!ending.values_stopped.empty()) std::cout << "Later records have no values: " << ending.values_stopped << '\n';
    survey.tasks.print("task");
    survey.data.print("datum");
    survey.uncovered.print("not covered");
  }
  if (!is_complete) std::cerr << "sluice: " << ending.problem << '\n';
  return is_complete;
}

}  // namespace sluice::command

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "dump/wording.hpp"
#include "observe/drawing.hpp"
#include "observe/summary.hpp"

namespace sluice::detail {
namespace {

// Graphviz reads escapes and HTML entities even in a quoted string.
std::string escaped(const std::string& plain) {
  std::string text;
  for (const char each : valid_utf8(printable(plain))) {
    if (each == '"' || each == '\\') text += '\\';
    text += each == '&' ? "&amp;" : std::string(1, each);
  }
  return text;
}

std::string dot_label(const std::vector<std::string>& lines) {
  std::string text = "label=\"";
  for (const std::string& line : lines) text += escaped(line) + "\\l";
  return text + '"';
}

const char* mode_name(access_mode mode) {
  constexpr std::array names{"read", "write", "rw", "reduce", "reduce"};
  return names.at(index_of_id(mode));
}

}  // namespace

class drawing::renderer {
 public:
  renderer(const drawing& drawn, const drawing_style& style, std::span<const time_spent> times, std::string prefix)
      : drawn_(&drawn), style_(&style), times_(times), prefix_(std::move(prefix)), contents_(drawn.clusters_.size()) {}

  std::string run() && {
    const std::vector<entry>& entries = drawn_->entries_;
    for (std::size_t i = 0; i <= entries.size(); ++i) {
      if (style_->transfers) add_copies_before(i);
      if (i == entries.size()) break;
      switch (entries[i].is) {
        case entry::kind::task: add_task(entries[i], i + 1); break;
        case entry::kind::begin: begin(entries[i].in_cluster); break;
        case entry::kind::end: end(entries[i].in_cluster);
      }
    }
    if (drawn_->left_out_ > 0) add_node(0, {counted(drawn_->left_out_, "later task") + " not drawn"}, "shape=note");
    return text();
  }

 private:
  using node_set = std::set<std::string>;
  struct datum_state {
    node_set writers;  ///< Several after a branch.
    node_set readers;
    node_set copies;        ///< On their way to the next reader.
    node_set early_copies;  ///< Of what a loop has yet to write.
  };
  /// A node that has no edge from within its body gets one from here.
  struct decision {
    std::size_t cluster;
    std::string node;
    node_set governed;
  };
  using history = std::map<std::uint64_t, datum_state>;
  struct fork {
    history before;
    history merged;
  };

  [[nodiscard]] const cluster& cluster_at(std::size_t number) const { return drawn_->clusters_[number]; }

  [[nodiscard]] std::string name_of(std::uint64_t data) const {
    const datum_label& label = drawn_->data_.at(data).label;
    return label.symbol && !label.symbol->empty() ? *label.symbol : "data from line " + std::to_string(label.site.line);
  }

  [[nodiscard]] std::vector<std::string> label_of(const cluster& each) const {
    if (each.is == role::section || each.is == role::one_case) return {each.label};
    std::string text = each.label;
    if (each.header.kind == control_kind::counted) text += ", " + counted(each.header.count, "time");
    return {text + " at " + short_place(each.header.site)};
  }

  /// The outermost cluster around `number` that is too deep, or 0.
  [[nodiscard]] std::size_t collapsed_into(std::size_t number) const {
    std::vector<std::size_t> path;
    for (; number != 0; number = cluster_at(number).parent) {
      if (cluster_at(number).is != role::plain) path.push_back(number);
    }
    return path.size() > style_->max_depth ? path[path.size() - 1 - style_->max_depth] : 0;
  }

  /// Returns the name that its edges use.
  std::string add_node(std::size_t in_cluster, const std::vector<std::string>& lines, const std::string& look) {
    if (const std::size_t whole = collapsed_into(in_cluster)) {
      const std::string name = prefix_ + "c" + std::to_string(whole);
      if (collapsed_.insert(whole).second) {
        declare(cluster_at(whole).parent, name, label_of(cluster_at(whole)),
                "shape=box3d, style=filled, fillcolor=\"#eeeeee\"");
      }
      return name;
    }
    const std::string name = prefix_ + "n" + std::to_string(nodes_++);
    declare(in_cluster, name, lines, look);
    return name;
  }

  void declare(std::size_t in_cluster, const std::string& name, const std::vector<std::string>& lines,
               const std::string& look) {
    contents_[in_cluster] += "  " + name + " [" + dot_label(lines) + ", " + look + "];\n";
  }

  void connect(const node_set& sources, const std::string& to, const char* look = "") {
    for (const std::string& from : sources) {
      is_anchored_ |= !decisions_.empty() && decisions_.back().governed.contains(from);
      if (from != to && connected_.emplace(from, to).second)
        edges_.append("  ").append(from).append(" -> ").append(to).append(look).append(";\n");
    }
  }

  /// The other parts that share elements with a datum, and its whole.
  std::vector<std::uint64_t> overlapping(std::uint64_t data) {
    const drawn_datum& own = drawn_->data_.at(data);
    std::set<std::uint64_t>& relatives = families_[own.whole];
    relatives.insert(data);
    std::vector<std::uint64_t> found;
    for (const std::uint64_t other : relatives) {
      if (other != data && own.bounds.overlaps(drawn_->data_.at(other).bounds)) found.push_back(other);
    }
    return found;
  }

  // True dependencies come first, because two nodes get only one edge.
  void access(const std::string& node, std::span<const use> uses) {
    is_anchored_ = false;
    for (const auto& [data, mode] : uses) {
      if (!reads(mode)) continue;
      connect(history_[data].writers, node);
      for (const std::uint64_t other : overlapping(data)) connect(history_[other].writers, node);
      connect(std::exchange(history_[data].copies, {}), node);
    }
    for (const auto& [data, mode] : uses) {
      for (const std::uint64_t other : writes(mode) ? overlapping(data) : std::vector<std::uint64_t>{}) {
        datum_state& theirs = history_[other];
        connect(theirs.readers.empty() ? theirs.writers : theirs.readers, node, " [color=gray60]");
        if (drawn_->data_.at(data).bounds.contains(drawn_->data_.at(other).bounds)) theirs = {};
      }
      datum_state& state = history_[data];
      if (!writes(mode)) {
        state.readers.insert(node);
        continue;
      }
      connect(state.readers.empty() ? state.writers : state.readers, node, " [color=gray60]");
      for (const std::string& copy : state.early_copies) connect({node}, copy);
      state = {{node}, {}, {}, {}};
    }
    if (decisions_.empty()) return;
    if (!is_anchored_) connect({decisions_.back().node}, node, " [style=dashed]");
    for (decision& each : decisions_) each.governed.insert(node);
  }

  [[nodiscard]] const char* color_of(std::optional<device_id> device) const {
    constexpr std::array devices{"#dff0d8", "#fde0b5", "#e6d7f2", "#f9d3d8",
                                 "#fbf6b8", "#c9efe9", "#e3d5c3", "#e0e0e0"};
    return !device ? "#dbe9f6" : devices.at(style_->colors_devices ? index_of_id(*device) % devices.size() : 0);
  }

  void add_task(const entry& added, std::size_t number) {
    std::vector<std::string> lines{added.title + "  (" + short_place(added.site) + ")"};
    for (const use& each : added.uses) {
      if (!style_->hides_data) lines.push_back(name_of(each.data) + ": " + mode_name(each.mode));
    }
    if (style_->timings && number < times_.size() && times_[number].runs > 0) {
      const time_spent& spent = times_[number];
      lines.push_back(describe_duration(spent.total) + (spent.runs > 1 ? " in " + counted(spent.runs, "run") : ""));
    }
    const std::string color = added.color.empty() ? color_of(added.device) : escaped(added.color);
    const std::string node = add_node(added.in_cluster, lines, "fillcolor=\"" + color + '"');
    access(node, added.uses);
  }

  void add_copies_before(std::size_t position) {
    for (auto each = drawn_->copies_.lower_bound({position, 0, {}, {}});
         each != drawn_->copies_.end() && std::get<0>(each->first) == position; ++each) {
      const auto& [unused, data, from, to] = each->first;
      const auto [count, bytes] = each->second;
      const std::string node =
          add_node(0,
                   {"copy " + name_of(data), describe(from) + " to " + describe(to),
                    describe_bytes(bytes / count) + (count > 1 ? ", " + counted(count, "time") : "")},
                   "shape=note, style=filled, fillcolor=\"#fdf2d0\"");
      datum_state& state = history_[data];
      connect(state.writers, node);
      (state.writers.empty() && from != memory_id::host ? state.early_copies : state.copies).insert(node);
    }
  }

  std::string add_decision(std::size_t number) {
    const std::uint64_t flag = cluster_at(number).flag;
    const std::string node =
        add_node(number, {name_of(flag) + "?"}, "shape=hexagon, style=filled, fillcolor=\"#fbe3d6\"");
    access(node, std::array{use{flag, access_mode::read}});
    return node;
  }

  void begin(std::size_t number) {
    const cluster& begun = cluster_at(number);
    if (begun.is == role::kept) forks_.push_back({std::exchange(history_, {}), {}});
    if (begun.flag != 0 && begun.header.kind != control_kind::post_test)
      decisions_.push_back({number, add_decision(number), {}});
    if (begun.is == role::branch) {
      const bool always_runs_one = begun.header.kind == control_kind::if_set && begun.cases == 2;
      forks_.push_back({history_, always_runs_one ? history{} : history_});
    }
    if (begun.is == role::one_case) history_ = forks_.back().before;
  }

  void end(std::size_t number) {
    const cluster& ended = cluster_at(number);
    if (!decisions_.empty() && decisions_.back().cluster == number) decisions_.pop_back();
    if (ended.is == role::loop && ended.header.kind == control_kind::post_test && ended.flag != 0) add_decision(number);
    if (ended.is == role::one_case) {
      for (auto& [data, state] : history_) {
        forks_.back().merged[data].writers.merge(state.writers);
        forks_.back().merged[data].readers.merge(state.readers);
      }
    }
    if (ended.is != role::kept && ended.is != role::branch) return;
    history_ = std::move(ended.is == role::kept ? forks_.back().before : forks_.back().merged);
    forks_.pop_back();
  }

  // A cluster comes after its parent, so going backwards finishes each before it is needed.
  std::string text() {
    std::vector<std::string> inner(contents_.size());
    for (std::size_t number = contents_.size() - 1; number > 0; --number) {
      const cluster& each = cluster_at(number);
      std::string whole = contents_[number] + inner[number];
      if (each.is != role::plain && !whole.empty()) {
        const char* const look = each.is == role::section ? "color=gray50"
                                 : each.is == role::loop  ? "color=\"#2b7bba\""
                                                          : "color=\"#d9701a\"";
        whole
            .insert(0, "  subgraph cluster_" + prefix_ + std::to_string(number) + " {\n  " + dot_label(label_of(each)) +
                           "; " + look + ";\n")
            .append("  }\n");
      }
      inner[each.parent].insert(0, whole);
    }
    return contents_[0] + inner[0] + edges_;
  }

  const drawing* drawn_;
  const drawing_style* style_;
  std::span<const time_spent> times_;
  std::string prefix_;

  history history_;
  std::map<std::uint64_t, std::set<std::uint64_t>> families_;  ///< By the whole: those that tasks have used so far.
  std::vector<fork> forks_;
  std::vector<decision> decisions_;
  bool is_anchored_ = false;
  std::vector<std::string> contents_;  ///< By cluster.
  std::string edges_;
  std::set<std::pair<std::string, std::string>> connected_;
  std::set<std::size_t> collapsed_;
  std::size_t nodes_ = 0;
};

std::string drawing::to_dot(const drawing_style& style, std::span<const time_spent> times,
                            const std::string& prefix) const {
  return renderer(*this, style, times, prefix).run();
}

}  // namespace sluice::detail

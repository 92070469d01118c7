// The program as it was submitted, kept for a picture. drawing_dot.cpp infers the edges and writes it out.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "graph/recording.hpp"
#include "observe/observation_settings.hpp"

namespace sluice::detail {

struct time_spent {
  std::uint64_t runs = 0;
  std::chrono::nanoseconds total{};

  void add(std::chrono::nanoseconds one) {
    ++runs;
    total += one;
  }
};

class drawing {
 public:
  /// Graphviz cannot lay out nearly as many.
  static constexpr std::size_t most_entries = 20'000;

  /// Returns the task's number, from 1; 0 if the drawing is full.
  std::uint32_t add(const task& submitted);
  void add_launch(const recording& launched, source_site site);
  /// With all that is in it.
  void add(const recording& whole);

  /// These return what ends it.
  std::size_t begin(const control_header& header);
  std::size_t begin_section(std::string name);
  void end(std::size_t number, const datum* flag);
  void discard(std::size_t number);

  /// For the tasks from now on. Empty for the usual ones.
  void set_color(std::string color) { color_ = std::move(color); }

  void add_copy(const datum& data, memory_id from, memory_id to, std::size_t bytes);
  /// Copies from now on are for something later.
  void end_statement() { statement_ = entries_.size(); }

  /// The statements of a graph, without its braces. Every name in it starts with `prefix`.
  /// `times` is indexed by the tasks' numbers.
  [[nodiscard]] std::string to_dot(const drawing_style& style, std::span<const time_spent> times,
                                   const std::string& prefix) const;

  static constexpr std::string_view opening =
      "digraph sluice {\n  node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=11];\n  graph "
      "[fontname=Helvetica, fontsize=11, style=rounded, labeljust=l];\n  edge [fontname=Helvetica, fontsize=9];\n";
  static constexpr std::string_view closing = "}\n";

 private:
  class renderer;

  enum class role : std::uint8_t { plain, section, loop, branch, one_case, kept };

  struct cluster {
    role is = role::plain;
    std::size_t parent = 0;
    std::string label;
    control_header header{};
    std::size_t first_entry = 0;
    std::uint64_t flag = 0;  ///< A datum's serial.
    std::size_t cases = 0;
  };

  struct use {
    std::uint64_t data;
    access_mode mode;
  };

  struct drawn_datum {
    datum_label label;
    std::uint64_t whole;
    region bounds;
  };

  struct entry {
    enum class kind : std::uint8_t { task, begin, end };

    kind is;
    std::size_t in_cluster;
    std::string title = {};
    source_site site = {};
    std::optional<device_id> device = {};  ///< None for the host.
    std::vector<use> uses = {};
    std::string color = {};
  };

  /// The entry that it comes before, the datum, and the two memories.
  using copy_key = std::tuple<std::size_t, std::uint64_t, memory_id, memory_id>;
  struct copies {
    std::uint64_t count = 0;
    std::size_t bytes = 0;  ///< Of them all.
  };

  std::uint32_t append(entry added);
  std::uint64_t note(const datum& data);

  std::vector<entry> entries_;
  std::vector<cluster> clusters_{1};  ///< The first is the whole drawing.
  std::vector<std::size_t> open_{0};
  std::unordered_map<std::uint64_t, drawn_datum> data_;
  std::map<copy_key, copies> copies_;
  std::string color_;
  std::size_t statement_ = 0;
  std::uint64_t left_out_ = 0;
};

}  // namespace sluice::detail

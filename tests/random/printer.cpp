#include "printer.hpp"

#include <array>
#include <iomanip>
#include <sstream>

namespace random_programs {
namespace {

constexpr std::array form_names{"scalar", "vector", "matrix", "cube", "token"};
constexpr std::array vehicle_names{"parallel_for", "cpu_task", "host_launch", "stream_task", "cuda_kernel"};
constexpr std::array formula_names{"mix", "mix_twice", "copy", "set_bytes", "sum", "add", "choose", "set"};
constexpr std::array use_mode_names{"read", "write", "rw"};

template <class Names, class Enum>
const char* name_in(const Names& names, Enum value) {
  return names.at(static_cast<std::size_t>(value));
}

std::string suffix_for(place where) {
  if (where.at == place::kind::unspecified) return "";
  if (where.at == place::kind::any_device) return " on device_auto";
  if (where.at == place::kind::all_devices) return " on all_devices";
  return where.at == place::kind::host ? " on host" : " on device(" + std::to_string(where.ordinal) + ")";
}

template <class Numbers>
std::string listed(const Numbers& numbers) {
  return std::to_string(numbers[0]) + ' ' + std::to_string(numbers[1]) + ' ' + std::to_string(numbers[2]);
}

std::string describe_part(const datum& part) {
  std::string text = name_of(part.whole);
  for (std::size_t d = 0; d < part.rank(); ++d)
    text += (d == 0 ? "[" : ", ") + std::to_string(part.begin[d]) + ':' + std::to_string(part.bounds().end(d));
  return text + ']';
}

class printer {
 public:
  explicit printer(const program& printed) : program_(&printed) { print(printed.statements); }

  [[nodiscard]] std::string text() const { return out_.str(); }

 private:
  void print(const sequence& statements) {
    for (const statement& each : statements) {
      out_ << std::setw(4) << each.line << std::string(2 * depth_ + 2, ' ');
      std::visit([this](const auto& action) { this->print(action); }, each.action);
    }
  }

  void print(const create& action) {
    const datum& data = program_->data[action.data];
    if (data.made_from == origin::part) {
      out_ << name_of(action.data) << " = " << describe_part(data) << ", a part of " << name_of(data.parent) << '\n';
      return;
    }
    out_ << name_of(action.data) << " = " << name_in(form_names, data.kind);
    if (data.is_array()) out_ << ' ' << data.extents[0] << 'x' << data.extents[1] << 'x' << data.extents[2];
    if (data.made_from == origin::shape_and_value) out_ << ", filled";
    if (data.made_from == origin::wrapped) {
      out_ << ", wrapped";
      if (data.is_array()) out_ << " with strides " << listed(data.strides);
    }
    out_ << '\n';
  }

  void print(const partition_data& action) {
    out_ << "partition " << name_of(action.parent) << (action.in_tiles ? ", tiles " : ", blocks ")
         << listed(action.cuts) << ", halo " << listed(action.halo);
    for (const auto& [number, with_halo, id] : action.taken)
      out_ << "; " << name_of(id) << " = " << describe_part(program_->data[id]) << (with_halo ? " with halo" : "");
    out_ << '\n';
  }

  void print(const discard& action) { out_ << "discard " << name_of(action.data) << '\n'; }
  void print(const prefetch& action) {
    out_ << "prefetch " << name_of(action.data) << suffix_for(action.where) << '\n';
  }
  void print(const freeze& action) {
    out_ << "freeze " << name_of(action.data) << '.' << name_in(use_mode_names, action.mode) << '\n';
  }
  void print(const unfreeze& /*action*/) { out_ << "unfreeze\n"; }
  void print(const drop& action) { out_ << "drop " << name_of(action.data) << '\n'; }
  void print(const wait& action) { out_ << "wait " << name_of(action.data) << '\n'; }
  void print(const fence& /*action*/) { out_ << "fence\n"; }
  void print(const swap_data& action) {
    out_ << "swap " << name_of(action.first) << ", " << name_of(action.second) << '\n';
  }

  void print(const task& action) {
    out_ << name_in(vehicle_names, action.by) << '(' << name_of(action.target);
    if (action.computes == formula::sum) {
      out_ << (action.keeps ? ".reduce(no_init)" : ".reduce");
    } else {
      out_ << (action.relaxed ? ".relaxed" : action.keeps ? ".rw" : ".write");
    }
    if (action.from)
      out_ << ", " << name_of(action.from->source) << ".read, " << name_of(action.from->factor) << ".read";
    if (action.guard)
      out_ << ", " << name_of(action.guard->token) << '.' << name_in(use_mode_names, action.guard->mode);
    out_ << ") " << name_in(formula_names, action.computes);
    if (action.computes == formula::add) out_ << ' ' << static_cast<std::int64_t>(action.salt);
    if (action.extent) out_ << " below " << name_of(*action.extent);
    if (action.first_index != task{}.first_index) out_ << " from " << listed(action.first_index);
    out_ << suffix_for(action.where) << (action.tiled ? ", tiled" : "") << (action.slow ? ", slow" : "")
         << (action.throws ? ", throws" : "") << '\n';
  }

  void print(const loop& action) {
    switch (action.kind) {
      case loop_form::repeat_n: out_ << "repeat_n " << action.passes; break;
      case loop_form::repeat_scalar: out_ << "repeat_n " << name_of(action.counter); break;
      case loop_form::while_scalar: out_ << "while_loop " << name_of(action.counter); break;
      case loop_form::while_condition:
        out_ << "while_loop condition(" << name_of(action.counter) << " != 0)" << suffix_for(action.tested_at);
        break;
    }
    if (action.pass_copy) out_ << ", pass in " << name_of(*action.pass_copy);
    print_body(action.body);
  }

  void print(const branch& action) {
    constexpr std::array names{"if", "if condition", "switch", "switch on the host's"};
    const bool is_on_host = action.kind == branch_form::switch_on_host;
    out_ << name_in(names, action.kind) << ' '
         << (is_on_host ? std::to_string(action.host_index) : name_of(action.selector));
    for (std::size_t i = 0; i < action.cases.size(); ++i) {
      if (i > 0) out_ << std::string(2 * depth_ + 6, ' ') << "next case";
      print_body(action.cases[i]);
    }
  }

  void print(const record_graph& action) {
    out_ << 'g' << action.graph << (action.by_scope ? " = graph_capture" : " = record");
    print_body(action.body);
  }

  void print(const launch_graph& action) {
    out_ << "launch g" << action.graph << (action.then_drops ? ", and drop it\n" : "\n");
  }
  void print(const log_value& action) { out_ << "log " << name_of(action.data) << '\n'; }

  void print_body(const sequence& body) {
    out_ << ":\n";
    ++depth_;
    print(body);
    --depth_;
  }

  const program* program_;
  std::ostringstream out_;
  std::size_t depth_ = 0;
};

}  // namespace

std::string name_of(data_id data) { return "d" + std::to_string(data); }

std::string to_string(const program& printed) { return printer(printed).text(); }

}  // namespace random_programs

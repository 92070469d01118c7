// A program for Sluice, as plain data. A new feature of the library gets a statement here, and a case in the
// generator, the evaluator, the runner, the printer and the generator's test.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "formulas.hpp"
#include "region.hpp"

namespace random_programs {

/// A position in program::data.
using data_id = std::size_t;

enum class form : std::uint8_t { scalar, vector, matrix, cube, token };

struct shape {
  form kind = form::scalar;
  sizes extents{1, 1, 1};

  /// Of an array or a scalar.
  [[nodiscard]] std::size_t rank() const { return static_cast<std::size_t>(kind); }
  [[nodiscard]] bool is_array() const { return kind != form::scalar && kind != form::token; }
  [[nodiscard]] std::size_t size() const { return extents[0] * extents[1] * extents[2]; }
  friend bool operator==(const shape&, const shape&) = default;
};

enum class origin : std::uint8_t { wrapped, shape_only, shape_and_value, part };

struct datum : shape {
  origin made_from = origin::shape_only;
  word value = 0;          ///< Fills it, or seeds the content of the wrapped buffer.
  sizes strides{1, 1, 1};  ///< Within the wrapped buffer.
  data_id parent = 0;      ///< What a part is cut from, which may be a part too.
  data_id whole = 0;       ///< The datum itself, unless it is a part.
  sizes begin{};           ///< Within the whole.

  [[nodiscard]] region bounds() const { return {begin, extents}; }

  /// Where the element at a column-major position is in the wrapped buffer.
  [[nodiscard]] std::size_t offset_of(std::size_t position) const {
    const std::size_t column = position / extents[0];
    return position % extents[0] * strides[0] + column % extents[1] * strides[1] + column / extents[1] * strides[2];
  }

  /// It goes on past the last element. Neither that margin nor the gaps may ever change.
  [[nodiscard]] std::vector<word> initial_buffer() const {
    constexpr std::size_t margin = 4;
    std::vector<word> buffer((size() == 0 ? 0 : offset_of(size() - 1) + 1) + margin);
    for (std::size_t i = 0; i < buffer.size(); ++i) buffer[i] = mixed(value, i, 0, 0);
    return buffer;
  }
};

inline bool overlap(const datum& a, const datum& b) {
  return a.whole == b.whole && intersection(a.bounds(), b.bounds()).size() > 0;
}

struct place {
  enum class kind : std::uint8_t { unspecified, host, device, any_device, all_devices };

  kind at = kind::unspecified;
  int ordinal = 0;  ///< Taken modulo the number of devices.

  friend bool operator==(const place&, const place&) = default;
};

/// Without a GPU, CPU tasks stand in for the last two, so that a program means the same on every back end.
enum class vehicle : std::uint8_t { parallel_for, cpu_task, host_launch, stream_task, cuda_kernel };

enum class formula : std::uint8_t {
  mix,        ///< Each element becomes mixed() of the salt, its position, its old value and the inputs.
  mix_twice,  ///< The same, and then once more without inputs: two kernels.
  copy,       ///< The source, which has the same shape.
  set_bytes,  ///< Every byte becomes the salt's lowest.
  sum,        ///< A reduction over the source.
  add,        ///< The salt is added to a scalar. Loops count with this.
  choose,     ///< A scalar becomes a number below the salt that depends on the factor. Branches test this.
  set,        ///< ctx.set gives a scalar the salt.
};

/// Either may be the task's target too.
struct inputs {
  data_id source;  ///< Of the target's form, unless it is summed.
  data_id factor;  ///< A scalar.
  window shared{};
};

enum class use_mode : std::uint8_t { read, write, rw };

struct token_use {
  data_id token;
  use_mode mode;
};

/// A planted fault: when the element at `position` comes out as `value`, the bits of `mask` are flipped.
struct bit_flip {
  std::size_t position = 0;
  word value = 0;
  word mask = 0;
};

struct task {
  vehicle by = vehicle::parallel_for;
  place where;
  formula computes = formula::mix;
  word salt = 0;
  data_id target = 0;
  bool keeps = false;  ///< rw() rather than write(), or a reduction with no_init.
  /// It mixes a private copy of zeros, which is then added to the target. Only with `keeps` and with inputs.
  bool relaxed = false;
  /// On all devices, in tiles rather than blocks. Only with an array as the source, and not relaxed or with no_init.
  bool tiled = false;
  std::array<std::ptrdiff_t, 3> first_index{};  ///< Where the box of a loop that mixes or sums an array begins.
  std::optional<inputs> from;
  std::optional<token_use> guard;
  std::optional<data_id> extent;  ///< A scalar: only so many elements of a vector are mixed.
  bool slow = false;
  bool throws = false;
  bit_flip fault;  ///< Only with formula::mix. The evaluator ignores it.

  /// A token guards a word of host memory. Other tasks only take their turn at it.
  [[nodiscard]] bool sees_host_state() const { return by == vehicle::cpu_task || by == vehicle::host_launch; }
  [[nodiscard]] bool is_cuda() const { return by == vehicle::stream_task || by == vehicle::cuda_kernel; }
  [[nodiscard]] bool source_is_target() const { return from && from->source == target; }
};

struct create {
  data_id data;
};

/// Some parts get handles of their own, and the partition is dropped at once.
struct partition_data {
  struct part {
    std::size_t number;
    bool with_halo;
    data_id data;
  };

  data_id parent = 0;
  bool in_tiles = false;
  sizes cuts{1, 1, 1};  ///< The extents of a tile, or the numbers of blocks.
  sizes halo{};
  std::vector<part> taken;
};

/// With the last handle to it or to a part of it, a wrapped buffer is observed at once, and then filled with `garbage`.
struct drop {
  data_id data;
};

struct wait {
  data_id data;
};

/// The log of the host_launch tasks is observed after it.
struct fence {};

/// The value joins the log of the host_launch tasks.
struct log_value {
  data_id data;
};

struct swap_data {
  data_id first;
  data_id second;
};

/// In a body it does nothing.
struct discard {
  data_id data;
};

struct prefetch {
  data_id data;
  place where;
};

/// It gets a view on the host. One datum is frozen at a time.
struct freeze {
  data_id data;
  use_mode mode;
};

/// First the view is observed if it may be read, and mixed if it may be written.
struct unfreeze {
  word salt;
};

struct statement;
using sequence = std::vector<statement>;

enum class loop_form : std::uint8_t { repeat_n, repeat_scalar, while_condition, while_scalar };

struct loop {
  loop_form kind = loop_form::repeat_n;
  std::size_t passes = 0;  ///< For all but repeat_n this is only what its counter is set to.
  data_id counter = 0;     ///< A while loop goes on until this scalar is 0.
  place tested_at;
  std::optional<data_id> pass_copy;  ///< Each pass first copies its number there.
  sequence body;
};

enum class branch_form : std::uint8_t { if_scalar, if_condition, switch_scalar, switch_on_host };

/// An `if` has one or two cases, and a switch three.
struct branch {
  branch_form kind = branch_form::if_scalar;
  data_id selector = 0;
  std::size_t host_index = 0;
  place tested_at;
  std::vector<sequence> cases;
};

struct record_graph {
  std::size_t graph = 0;
  bool by_scope = false;
  sequence body;
};

struct launch_graph {
  std::size_t graph = 0;
  bool then_drops = false;
};

struct statement {
  std::variant<create, partition_data, drop, wait, fence, log_value, swap_data, discard, prefetch, freeze, unfreeze,
               task, loop, branch, record_graph, launch_graph>
      action;
  std::size_t line = 0;
};

struct program {
  std::vector<datum> data;
  sequence statements;
};

inline constexpr word garbage = 0xDEADBEEFDEADBEEF;

template <class Statement, class Visit>
void for_each_body(Statement& outer, const Visit& visit) {
  if (auto* const repeated = std::get_if<loop>(&outer.action)) visit(repeated->body);
  if (auto* const recorded = std::get_if<record_graph>(&outer.action)) visit(recorded->body);
  if (auto* const choice = std::get_if<branch>(&outer.action)) {
    for (auto& each : choice->cases) visit(each);
  }
}

/// Visits the statements in the order in which they are written, each before its bodies.
template <class Sequence, class Visit>
void for_each_statement(Sequence& statements, const Visit& visit) {
  for (auto& each : statements) {
    visit(each);
    for_each_body(each, [&visit](Sequence& body) { for_each_statement(body, visit); });
  }
}

}  // namespace random_programs

#include "sparse/matrix_market.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <string>
#include <system_error>
#include <tuple>

#include "sparse/field_reader.hpp"

namespace sparse {
namespace {

struct header {
  bool dense = false;
  bool symmetric = false;
  index rows = 0;
  index columns = 0;
  std::uint64_t entries = 0;  ///< Only a claim, so nothing is allocated by it.
};

std::string choice(const field_reader& input, std::size_t field, std::initializer_list<std::string_view> supported) {
  std::string word = input.word(field);
  if (std::ranges::find(supported, word) != supported.end()) return word;
  std::string listed;
  for (const std::string_view each : supported) listed.append(listed.empty() ? "" : " or ").append(each);
  input.fail("the banner says " + input.quoted(field) + ", but only " + listed + " is supported");
}

header read_banner(field_reader& input) {
  if (!input.next_line()) throw matrix_error("the file is empty");
  if (input.word(0) != "%%matrixmarket") {
    input.fail("expected the banner %%MatrixMarket, but found " + input.quoted(0) +
               ". The file must be Matrix Market text, in ASCII or UTF-8 and not compressed");
  }
  input.expect_fields(5, "%%MatrixMarket matrix format field symmetry");
  choice(input, 1, {"matrix"});
  const bool dense = choice(input, 2, {"coordinate", "array"}) == "array";
  choice(input, 3, {"real", "double", "integer"});
  return {dense, choice(input, 4, {"general", "symmetric"}) == "symmetric"};
}

header read_header(field_reader& input) {
  header result = read_banner(input);
  if (!input.next_data_line()) input.fail("the file is truncated: it ends before the matrix's size");
  input.expect_fields(result.dense ? 2 : 3, result.dense ? "rows columns" : "rows columns entries");

  constexpr index largest = std::numeric_limits<index>::max();
  const std::uint64_t rows = input.whole(0, "number of rows", 1, largest);
  const std::uint64_t columns = input.whole(1, "number of columns", 1, largest);
  if (result.symmetric && rows != columns) input.fail("the matrix is not square, though the banner says symmetric");
  result.rows = static_cast<index>(rows);
  result.columns = static_cast<index>(columns);
  if (result.dense) {
    result.entries = result.symmetric ? rows * (rows + 1) / 2 : rows * columns;
  } else {
    result.entries = input.whole(2, "number of entries", 0, std::vector<entry>().max_size());
  }
  return result;
}

entry read_coordinate_entry(const field_reader& input, const header& declared) {
  input.expect_fields(3, "row column value");
  return {static_cast<index>(input.whole(0, "row index", 1, declared.rows) - 1),
          static_cast<index>(input.whole(1, "column index", 1, declared.columns) - 1), input.real(2), input.line()};
}

// An array lists its columns in turn, each from the diagonal down if it is symmetric.
entry read_array_entry(const field_reader& input, const header& declared, const std::vector<entry>& earlier) {
  input.expect_fields(1, "value");
  entry next{0, 0, input.real(0), input.line()};
  if (earlier.empty()) return next;
  next.row = earlier.back().row + 1;
  next.column = earlier.back().column;
  if (next.row == declared.rows) {
    ++next.column;
    next.row = declared.symmetric ? next.column : 0;
  }
  return next;
}

std::vector<entry> read_entries(field_reader& input, const header& declared) {
  const std::string promised =
      "the " + std::to_string(declared.entries) + " that line " + std::to_string(input.line()) + " declares";
  std::vector<entry> entries;
  while (input.next_data_line()) {
    if (entries.size() == declared.entries) input.fail("there are more entries than " + promised);
    entries.push_back(declared.dense ? read_array_entry(input, declared, entries)
                                     : read_coordinate_entry(input, declared));
  }
  if (entries.size() < declared.entries) {
    input.fail("the file is truncated: its entries end after " + std::to_string(entries.size()) + " of " + promised);
  }
  if (declared.dense) std::erase_if(entries, [](const entry& each) { return each.value == 0; });
  return entries;
}

void sort_by_position(std::vector<entry>& entries) {
  std::ranges::sort(entries, {}, [](const entry& each) { return std::tuple(each.row, each.column, each.line); });
}

[[noreturn]] void fail_at(const entry& culprit, const std::string& problem) {
  throw matrix_error("line " + std::to_string(culprit.line) + ": entry (" + std::to_string(culprit.row + 1) + ", " +
                     std::to_string(culprit.column + 1) + ") " + problem);
}

std::vector<entry> sum_duplicates(std::vector<entry> entries) {
  sort_by_position(entries);
  std::vector<entry> sums;
  for (const entry& each : entries) {
    if (sums.empty() || sums.back().position() != each.position()) {
      sums.push_back(each);
    } else {
      sums.back().value += each.value;
      if (!std::isfinite(sums.back().value)) fail_at(each, "is repeated, and the sum does not fit in a double");
    }
  }
  return sums;
}

void add_mirror_images(std::vector<entry>& entries) {
  const std::size_t stored = entries.size();
  for (std::size_t i = 0; i < stored; ++i) {
    const entry each = entries[i];
    if (each.row != each.column) entries.push_back({each.column, each.row, each.value, each.line});
  }
  sort_by_position(entries);

  // Such a pair could mean one value or the sum of two.
  const auto clash = std::ranges::adjacent_find(entries, {}, &entry::position);
  if (clash != entries.end()) {
    fail_at(*std::next(clash), "is stored in both triangles, here and on line " + std::to_string(clash->line) +
                                   ". Keep one triangle, or change the banner from symmetric to general");
  }
}

}  // namespace

coordinate_matrix parse_matrix_market(std::string_view text) {
  field_reader input(text);
  const header declared = read_header(input);
  coordinate_matrix a{declared.rows, declared.columns, sum_duplicates(read_entries(input, declared))};
  if (declared.symmetric) add_mirror_images(a.entries);
  return a;
}

coordinate_matrix read_matrix_market_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw matrix_error("cannot open the file: " + std::generic_category().message(errno));
  if (std::filesystem::is_directory(path)) throw matrix_error("this is a folder, not a file");
  return parse_matrix_market(std::string(std::istreambuf_iterator<char>(file), {}));
}

}  // namespace sparse

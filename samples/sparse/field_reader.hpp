#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sparse {

/// Splits text into lines, and each line into fields between blanks. Its errors name the line.
class field_reader {
 public:
  explicit field_reader(std::string_view text);

  /// Moves to the next line that is not blank. False at the end of the text.
  bool next_line();
  /// The same, but ignores everything from a % to the end of its line.
  bool next_data_line();

  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] std::size_t field_count() const { return fields_.size(); }

  /// In lower case.
  [[nodiscard]] std::string word(std::size_t field) const;
  /// A whole number within the bounds. `meaning` names it in the error.
  [[nodiscard]] std::uint64_t whole(std::size_t field, std::string_view meaning, std::uint64_t least,
                                    std::uint64_t most) const;
  /// A finite number, as C or Fortran prints it.
  [[nodiscard]] double real(std::size_t field) const;
  /// Fit for a message, whatever bytes it has.
  [[nodiscard]] std::string quoted(std::size_t field) const;

  /// Throws unless the line has `count` fields, which `meaning` lists.
  void expect_fields(std::size_t count, std::string_view meaning) const;
  /// Throws matrix_error.
  [[noreturn]] void fail(const std::string& problem) const;

 private:
  bool advance(bool drop_comments);

  std::string_view rest_;
  std::size_t line_ = 0;
  std::vector<std::string_view> fields_;
};

}  // namespace sparse

#include "sparse/matrix_market.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "banners.hpp"

namespace {

using ::testing::HasSubstr;
using dense = std::vector<std::vector<double>>;

// Through compress, so that order and uniqueness are checked too.
dense read(const std::string& text) {
  const sparse::coordinate_matrix parsed = sparse::parse_matrix_market(text);
  const sparse::csr_matrix a = sparse::compress(parsed);
  dense result(parsed.rows, std::vector<double>(parsed.columns));
  for (std::size_t i = 0; i < a.rows(); ++i) {
    for (std::size_t j = a.starts[i]; j < a.starts[i + 1]; ++j) result[i].at(a.columns[j]) = a.values[j];
  }
  return result;
}

std::string complaint_about(const std::string& text) {
  try {
    sparse::parse_matrix_market(text);
  } catch (const sparse::matrix_error& failure) {
    return failure.what();
  }
  return "no complaint";
}

struct bad_file {
  std::string text;
  std::string complaint;
};

void expect_complaints(const std::vector<bad_file>& files) {
  for (const auto& [text, complaint] : files) EXPECT_THAT(complaint_about(text), HasSubstr(complaint)) << text;
}

TEST(matrix_market, reads_a_general_matrix_in_any_order) {
  EXPECT_EQ(read(general + "2 3 3\n2 1 -1.5\n1 3 2e2\n1 1 .25\n"), (dense{{0.25, 0, 200}, {-1.5, 0, 0}}));
}

TEST(matrix_market, reads_a_matrix_without_entries) { EXPECT_EQ(read(general + "1 2 0\n"), (dense{{0, 0}})); }

TEST(matrix_market, reads_integers) {
  EXPECT_EQ(read("%%MatrixMarket matrix coordinate integer general\n1 1 1\n1 1 -7\n"), (dense{{-7}}));
}

TEST(matrix_market, mirrors_whichever_triangle_is_stored) {
  for (const char* entries : {"2 1 5\n3 2 6\n", "1 2 5\n2 3 6\n", "1 2 5\n3 2 6\n"}) {
    EXPECT_EQ(read(symmetric + "3 3 3\n2 2 1\n" + entries), (dense{{0, 5, 0}, {5, 1, 6}, {0, 6, 0}})) << entries;
  }
}

TEST(matrix_market, sums_duplicates) {
  EXPECT_EQ(read(symmetric + "2 2 4\n2 1 1\n1 1 3\n2 1 0.5\n1 1 4\n"), (dense{{7, 1.5}, {1.5, 0}}));
}

TEST(matrix_market, reads_arrays_by_column) {
  const std::string banner = "%%MatrixMarket matrix array real ";
  EXPECT_EQ(read(banner + "general\n2 3\n1\n2\n0\n4\n5\n6\n"), (dense{{1, 0, 5}, {2, 4, 6}}));
  EXPECT_EQ(read(banner + "symmetric\n3 3\n1\n2\n3\n4\n5\n6\n"), (dense{{1, 2, 3}, {2, 4, 5}, {3, 5, 6}}));
}

TEST(matrix_market, reads_files_as_people_save_them) {
  const std::string body = "2 2 2\n1 1 4\n2 1 -0.5\n";
  const std::vector<std::string> texts{
      "%%MatrixMarket matrix coordinate real symmetric\r\n2 2 2\r\n1 1 4\r\n2 1 -0.5\r\n",
      "%%MatrixMarket matrix coordinate real symmetric\r2 2 2\r1 1 4\r2 1 -0.5\r",
      "\xEF\xBB\xBF" + symmetric + body,
      "%%MATRIXMARKET Matrix COORDINATE Real Symmetric\n" + body,
      "\n" + symmetric + "\n% a comment\n \t\n2 2 2\n\n1 1 4 % another\n%\n2 1 -0.5\n\n\n",
      symmetric + " 2\t2  2 \n\t1\t1\t4\t\n2   1   -0.5  \n",
      symmetric + "2 2 2\n1 1 0.4D+01\n2 1 -5.d-1\n",
      symmetric + "+2 +2 +2\n+1 01 +4.0E+00\n2 1 -.5\n",
      symmetric + "2 2 2\n1 1 4\n2 1 -0.5",
  };
  for (const std::string& text : texts) EXPECT_EQ(read(text), (dense{{4, -0.5}, {-0.5, 0}})) << text;
}

TEST(matrix_market, rejects_a_bad_banner) {
  expect_complaints({
      {"", "the file is empty"},
      {" \n\r\n", "the file is empty"},
      {"2 2 1\n1 1 1\n", "line 1: expected the banner %%MatrixMarket, but found \"2\""},
      {"\x1F\x8B\x08", "found \"???\". The file must be Matrix Market text, in ASCII or UTF-8 and not compressed"},
      {"%%MatrixMarket matrix coordinate real\n1 1 0\n", "line 1: expected \"%%MatrixMarket matrix format field sym"},
      {"%%MatrixMarket vector coordinate real general\n", "says \"vector\", but only matrix is"},
      {"%%MatrixMarket matrix csr real general\n", "says \"csr\", but only coordinate or array is"},
      {"%%MatrixMarket matrix coordinate complex general\n", "says \"complex\", but only real or"},
      {"%%MatrixMarket matrix coordinate pattern general\n", "says \"pattern\", but only real or"},
      {"%%MatrixMarket matrix coordinate real skew-symmetric\n", "says \"skew-symmetric\", but only general or"},
  });
}

TEST(matrix_market, rejects_a_bad_size) {
  expect_complaints({
      {general + "% nothing more\n", "line 2: the file is truncated"},
      {general + "2 2\n1 1 1\n", "line 2: expected \"rows columns entries\", but found 2 fields"},
      {general + "0 0 0\n", "line 2: the number of rows is \"0\""},
      {general + "2 -2 1\n", "line 2: the number of columns is \"-2\""},
      {general + "4294967296 2 1\n", "line 2: the number of rows is \"4294967296\""},
      {general + "2 2 99999999999999999999\n", "line 2: the number of entries is \"99999999999999999999\""},
      {symmetric + "2 3 0\n", "line 2: the matrix is not square"},
  });
}

TEST(matrix_market, rejects_a_wrong_number_of_entries) {
  expect_complaints({
      {general + "2 2 3\n1 1 1\n2 2 1\n",
       "line 4: the file is truncated: its entries end after 2 of the 3 that line 2"},
      {general + "2 2 2\n1 1 1\n2 2", "line 4: expected \"row column value\", but found 2 fields"},
      {general + "2 2 2\n1 1 1\n2 2", "The file may be truncated"},
      {general + "2 2 1\n1 1 1\n2 2 1\n", "line 4: there are more entries than the 1 that line 2 declares"},
      {general + "4000000000 4000000000 9000000000000\n1 1 1\n", "end after 1 of the 9000000000000"},
      {"%%MatrixMarket matrix array real general\n4000000000 4000000000\n1\n", "1 of the 16000000000000000000"},
  });
}

TEST(matrix_market, rejects_a_bad_entry) {
  const std::string start = general + "2 3 1\n";
  expect_complaints({
      {start + "0 1 1\n", "line 3: the row index is \"0\", but must be a whole number in the range 1 to 2"},
      {start + "3 1 1\n", "line 3: the row index is \"3\""},
      {start + "1 4 1\n", "line 3: the column index is \"4\", but must be a whole number in the range 1 to 3"},
      {start + "1.5 1 1\n", "line 3: the row index is \"1.5\""},
      {start + "1 1 1 0\n", "line 3: expected \"row column value\", but found 4 fields"},
      {start + "1 1 NaN\n", "line 3: the value \"NaN\" is not finite"},
      {start + "1 1 -inf\n", "line 3: the value \"-inf\" is not finite"},
      {start + "1 1 1e999\n", "line 3: the value \"1e999\" does not fit in a double"},
      {start + "1 1 1,5\n", "line 3: the value \"1,5\" is not a number"},
      {start + "1 1 +-1\n", "line 3: the value \"+-1\" is not a number"},
      {start + "1 1 1e\n", "line 3: the value \"1e\" is not a number"},
      {general + "1 1 2\n1 1 1e308\n1 1 1e308\n", "line 4: entry (1, 1) is repeated, and the sum does not fit"},
      {symmetric + "2 2 2\n2 1 1\n1 2 1\n", "line 4: entry (1, 2) is stored in both triangles, here and on line 3"},
  });
}

TEST(matrix_market, counts_blank_lines_and_crlf_in_its_messages) {
  expect_complaints({{general + "\r\n% comment\r\n1 1 1\r\n\r\n1 1 x\r\n", "line 6: "}});
}

}  // namespace

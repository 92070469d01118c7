// A dump that is cut short, damaged or absent says so, and is never a pass.
#include <algorithm>
#include <utility>

#include "compare/comparison.hpp"
#include "user.hpp"

namespace sluice::test {
namespace {

class damage : public user {
 protected:
  damage() {
    dump("clean");
    fs::copy(scratch() / "clean", scratch() / "dump", fs::copy_options::recursive);
  }

  void expect_no_pass(const std::string& cause) const {
    EXPECT_THAT(compare(), says(cause, "INCONCLUSIVE"));
    for (const std::string command : {"diff dump clean", "diff clean dump", "show dump"}) {
      EXPECT_THAT(exits(2, "sluice " + command), says(cause)) << command;
    }
  }
};

TEST_F(damage, a_crash_leaves_the_records_before_it) {
  exits(134, "AUTO_DUMP=1 scenario steps crash=5");
  EXPECT_THAT(exits(2, "sluice show dump"), says("INCOMPLETE", "14 records", "crashed"));
  expect_no_pass("incomplete");
  EXPECT_THAT(compare("steps fault=3"), says("launch 3", "x(3) is 5.5", "incomplete", "DIFFERENT"));
}

TEST_F(damage, a_full_disk_cuts_the_index_and_spares_the_program) {
  EXPECT_THAT(exits(7, "AUTO_DUMP=1 scenario steps file_limit=2000 status=7"), says("INCOMPLETE", "File too large"));
  expect_no_pass("incomplete");
  EXPECT_THAT(compare("steps fault=1"), says("launch 1", "DIFFERENT"));
}

TEST_F(damage, a_full_disk_counts_the_records_that_fitted) {
  const std::string closing = exits(0, "AUTO_DUMP=1 scenario steps file_limit=2000");
  const int records = json_from(2, "sluice show --json dump").at("records");
  EXPECT_GT(records, 0);
  EXPECT_THAT(closing, says("dumped " + std::to_string(records) + " record"));
}

TEST_F(damage, a_value_that_does_not_fit_leaves_no_part_of_itself) {
  EXPECT_THAT(exits(0, "AUTO_DUMP=1 scenario steps size=4096 file_limit=20000"), says("no values", "File too large"));
  EXPECT_TRUE(fs::is_empty(scratch() / "dump/values"));
  EXPECT_THAT(compare("steps size=4096"), says("no values", all_steps_match));
}

// In this process, because there are hundreds of places.
TEST_F(damage, a_cut_anywhere_leaves_the_whole_records) {
  const std::string whole = contents(index());
  std::size_t start = 0;
  std::uint64_t records = 0;
  for (const std::string& line : lines_of(whole)) {
    for (const std::size_t kept : {std::size_t{0}, std::size_t{1}, line.size() / 2, line.size() - 2, line.size() - 1}) {
      if (kept == line.size() - 1 && line.starts_with(R"({"type":"record")")) ++records;
      if (start + kept == whole.size() - 1) continue;  // Nothing is lost with the last line end.
      write_file(index(), whole.substr(0, start + kept));
      for (const auto& [a, b] : {std::pair("dump", "clean"), std::pair("clean", "dump")}) {
        SCOPED_TRACE(std::string(a) + " against " + b + ", cut at " + std::to_string(start + kept));
        const detail::comparison_report report = detail::compare_dumps({scratch() / a, {}, {}, {}}, scratch() / b);
        ASSERT_EQ(report.verdict, verdict::inconclusive);
        ASSERT_EQ(report.matched, records);
        ASSERT_THAT(report.problems, ::testing::ElementsAre(says("is incomplete")));
      }
    }
    start += line.size();
  }
  EXPECT_EQ(records, 21);
}

TEST_F(damage, the_commands_report_a_cut) {
  for (const int size : {2000, 30, 0}) {
    fs::resize_file(index(), size);
    expect_no_pass("is incomplete");
    exits(2, "sluice diff dump dump");
  }
}

TEST_F(damage, changed_lines_are_noticed) {
  for (const std::string edit :
       {"9d", "9p", "9s/npy/npz/", "9{h;d};10G", "9s/.*/garbage/", "9s/.*/[]/", R"(9s/"hash":"./"hash":"g/)", "1d",
        "1p", "$p", R"(s/"launch":3/"launch":4/)", R"(s/"shape":.8./"shape":[99999999999999]/)",
        R"(s/"name":"x"/"name":"z"/)", R"(s/"step"/"stop"/)", R"(s/"filter":""/"filter":"negate"/)",
        R"(s/"complete":true/"complete":false,"reason":""/)"}) {
    SCOPED_TRACE(edit);
    exits(0, "sed " + for_shell(edit) + " clean/index.jsonl >dump/index.jsonl");
    expect_no_pass("is damaged");
  }
}

TEST_F(damage, a_deeply_nested_line_is_only_damage) {
  const std::string nest = std::string(200'000, '[') + std::string(200'000, ']');
  write_file(index(), replaced(contents(index()), R"("type":"task")", R"("type":)" + nest));
  expect_no_pass("is damaged in line");
}

TEST_F(damage, a_missing_or_damaged_value_is_noticed) {
  const std::string choose = R"sh(f=$(jq -r 'select(.launch == 4).values' clean/index.jsonl | head -1); )sh";
  for (const std::string harm : {"rm dump/$f", ": >dump/$f", "truncate -s -8 dump/$f", "echo >>dump/$f",
                                 "truncate -s -1 dump/$f; printf A >>dump/$f", "rm -r dump/values"}) {
    SCOPED_TRACE(harm);
    exits(0, std::string(choose).append("cp clean/$f dump/$f; ").append(harm));
    expect_no_pass(".npy");
    EXPECT_THAT(compare("steps fault=4", "AUTO_COMPARE_ATOL=1"), says("launch 4", "is damaged", "INCONCLUSIVE"));
  }
  EXPECT_EQ(compare("steps", "AUTO_DUMP_ONLY_HASH=1"), all_steps_match) << "hashes alone need no values";
}

TEST_F(damage, a_newer_format_is_named) {
  write_file(index(), replaced(contents(index()), R"("version":1,"program")", R"("version":2,"programs")"));
  expect_no_pass("has format version 2");
}

TEST_F(damage, a_missing_dump_is_named) {
  for (const char* gone : {"dump/index.jsonl", "dump"}) {
    fs::remove_all(scratch() / gone);
    expect_no_pass("is missing");
  }
  exits(134, "AUTO_COMPARE=1 AUTO_COMPARE_ABORT_ON_ERRORS=1 scenario steps");
  write_file(scratch() / "dump", "a file");
  expect_no_pass("cannot be read");
}

TEST_F(damage, nothing_compared_is_no_pass) {
  EXPECT_THAT(compare("steps", "AUTO_DUMP_FILTER=misspelt"), says("nothing was compared", "INCONCLUSIVE: 0 matched"));
  dump("dump", "steps steps=0");
  EXPECT_THAT(compare("steps steps=0"), says("nothing was compared", "INCONCLUSIVE"));
  EXPECT_THAT(exits(2, "sluice diff dump dump"), says("nothing was compared"));
  EXPECT_THAT(compare(), Not(says("SAME")));
}

TEST_F(damage, an_index_as_other_tools_save_it_reads_the_same) {
  dump("faulty", "steps fault=4");
  const std::string report = exits(1, "sluice diff clean faulty");
  for (const std::string tool :
       {R"(sed 's/$/\r/')", R"(sed '1s/^/\xEF\xBB\xBF/')", "sed G", "head -c -1", "jq -cS ."}) {
    SCOPED_TRACE(tool);
    exits(0, tool + " clean/index.jsonl >dump/index.jsonl");
    EXPECT_EQ(compare(), all_steps_match);
    EXPECT_EQ(exits(1, "sluice diff dump faulty"), report);
    dump("dump");
  }
}

}  // namespace
}  // namespace sluice::test

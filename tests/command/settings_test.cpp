// The AUTO_ variables. Unless told otherwise, `scenario steps` makes 21 records.
#include <utility>

#include "user.hpp"

namespace sluice::test {
namespace {

using settings = user;

TEST_F(settings, a_switch_is_on_as_people_type_it) {
  for (const char* on : {"1", "true", "ON", "Yes", " 1 ", "2", "TRUE\r"}) {
    EXPECT_THAT(exits(0, "AUTO_DUMP=" + for_shell(on) + " scenario steps"), StartsWith("sluice: dumped 21 records"));
    EXPECT_EQ(exits(0, "AUTO_COMPARE=" + for_shell(on) + " scenario steps"), all_steps_match);
  }
}

TEST_F(settings, a_switch_is_off_as_people_type_it) {
  for (const char* off : {"0", "", "  ", "false", "Off", "NO", " 00"}) {
    EXPECT_EQ(exits(0, "v=" + for_shell(off) + "; AUTO_DUMP=$v AUTO_COMPARE=$v AUTO_CHECK=$v scenario steps"), "");
  }
  EXPECT_TRUE(fs::is_empty(scratch()));
}

TEST_F(settings, a_bad_value_is_named_and_spares_the_old_dump) {
  dump("dump");
  const std::pair<std::string, std::string> bad[] = {
      {"AUTO_DUMP", "maybe"},         {"AUTO_COMPARE", "dump/"},         {"AUTO_CHECK", "nan,acess"},
      {"AUTO_DUMP_ONLY_HASH", "-"},   {"AUTO_COMPARE_RTOL", "-1"},       {"AUTO_COMPARE_RTOL", "1,5"},
      {"AUTO_COMPARE_ATOL", "nan"},   {"AUTO_COMPARE_ULPS", "1.5"},      {"AUTO_COMPARE_ULPS", "-1"},
      {"AUTO_DUMP_MAX_BYTES", "-1"},  {"AUTO_DUMP_MAX_BYTES", "5 mice"}, {"AUTO_DUMP_MAX_BYTES", "1e30"},
      {"AUTO_DUMP_FILTER", "tsk=a"},  {"AUTO_DUMP_FILTER", "9-3"},       {"AUTO_DUMP_FILTER", "task=a data=b"},
      {"AUTO_DUMP_VALUES", "step=x"}, {"CUDASTF_AUTO_COMPARE", "y e s"}, {"AUTO_COMPARE_ABORT_ON_ERRORS", "stop"}};
  for (const auto& [name, value] : bad) {
    const std::string message = exits(1, "AUTO_DUMP=1 " + name + "=" + for_shell(value) + " scenario steps");
    EXPECT_THAT(message, StartsWith(name + " "));
    EXPECT_THAT(message, HasSubstr('"' + value + '"'));
  }
  EXPECT_EQ(compare(), all_steps_match);
}

TEST_F(settings, the_cudastf_prefix_is_accepted) {
  EXPECT_THAT(exits(0, "CUDASTF_AUTO_DUMP=1 CUDASTF_AUTO_DUMP_DIR=old CUDASTF_AUTO_DUMP_ONLY_HASH=1 scenario steps"),
              says("21 records (hashes only)", "/old\""));
  const std::string comparing = "CUDASTF_AUTO_COMPARE=1 CUDASTF_AUTO_DUMP_DIR=old ";
  EXPECT_EQ(exits(0, comparing + "scenario steps"), all_steps_match);
  exits(134, comparing + "CUDASTF_AUTO_COMPARE_ABORT_ON_ERRORS=1 scenario steps fault=2");
  EXPECT_EQ(exits(0, comparing + "AUTO_COMPARE=0 scenario steps"), "") << "the plain name wins";
}

TEST_F(settings, with_both_set_it_compares_and_never_writes) {
  EXPECT_THAT(compare("steps", "AUTO_DUMP=1"), says("INCONCLUSIVE"));
  EXPECT_FALSE(has("dump"));
  dump("dump");
  exits(0, "cp -r dump before");
  EXPECT_THAT(compare("steps fault=2", "AUTO_DUMP=1"), says("DIFFERENT"));
  exits(0, "diff -r dump before");
}

TEST_F(settings, abort_on_errors_stops_at_the_task) {
  for (const std::string kept : {"AUTO_DUMP_ONLY_HASH=0", "AUTO_DUMP_ONLY_HASH=1"}) {
    dump("dump", "steps trace", kept);
    const outcome stopped = run("AUTO_COMPARE=1 AUTO_COMPARE_ABORT_ON_ERRORS=1 scenario steps trace fault=4");
    EXPECT_EQ(stopped.status, 134);
    EXPECT_EQ(stopped.out, "0 1 2 3 ");
    EXPECT_THAT(stopped.errors, says("\"advance\"", "launch 4", "DIFFERENT: 9 matched, 1 different"));
    EXPECT_THAT(compare("steps trace", "AUTO_COMPARE_ABORT_ON_ERRORS=1"), EndsWith(all_steps_match));
  }
}

TEST_F(settings, each_tolerance_has_its_edge) {
  dump("dump");
  // The last step makes 11, whose last place is 2^-49. This is four of those.
  const std::string faulty = "steps fault=9 error=0x1p-47";
  for (const std::string enough : {"RTOL=7e-16", "ATOL=' 8E-15 '", "ULPS=4", "ULPS=+4"}) {
    EXPECT_THAT(compare(faulty, "AUTO_COMPARE_" + enough), says("SAME: 21 matched (2 of them not bit")) << enough;
  }
  for (const std::string too_little : {"RTOL=6e-16", "ATOL=7e-15", "ULPS=3", "RTOL=0", "ATOL="}) {
    EXPECT_THAT(compare(faulty, "AUTO_COMPARE_" + too_little), says("DIFFERENT: 19 matched")) << too_little;
  }
}

TEST_F(settings, a_tolerance_says_that_it_needs_values) {
  dump("dump", "steps", "AUTO_DUMP_ONLY_HASH=yes");
  EXPECT_FALSE(has("dump/values"));
  EXPECT_THAT(compare("steps fault=9", "AUTO_COMPARE_ATOL=1"), says("tolerance could not be applied", "DIFFERENT"));
}

TEST_F(settings, the_filter_selects_records) {
  const std::pair<const char*, int> filters[] = {{"task=negate", 10}, {"data=y", 10},
                                                 {"neg*", 10},        {"iteration=3-5", 6},
                                                 {"3..5", 6},         {"step=8-", 4},
                                                 {"launch=2", 2},     {"task=none,task=negate", 10},
                                                 {"0", 21},           {" Data = y ; ITER = 1:2, ", 2}};
  for (const auto& [filter, records] : filters) {
    EXPECT_THAT(exits(0, "AUTO_DUMP=1 AUTO_DUMP_FILTER=" + for_shell(filter) + " scenario steps"),
                says("dumped " + std::to_string(records) + " records"))
        << filter;
  }
}

TEST_F(settings, what_a_filter_leaves_out_is_uncompared) {
  dump("dump", "steps", "AUTO_DUMP_FILTER=negate");
  EXPECT_THAT(compare(), EndsWith("SAME: 10 matched, 0 different, 11 uncompared\n"));
  EXPECT_THAT(compare("steps fault=3"), says("\"negate\"", "the cause may be earlier"));
  dump("dump");
  EXPECT_THAT(compare("steps", "AUTO_DUMP_FILTER=negate"), EndsWith("SAME: 10 matched, 0 different, 11 uncompared\n"));
}

TEST_F(settings, values_can_be_kept_for_some_records_only) {
  dump("dump", "steps", "AUTO_DUMP_VALUES=step=4");
  EXPECT_THAT(exits(0, "sluice show dump"), says("21 records, 2 with values"));
}

TEST_F(settings, at_the_limit_values_stop_first) {
  for (const char* limit : {"32768", "32k", "32 KiB", "0.03125MB"}) {
    EXPECT_THAT(exits(0, "AUTO_DUMP=1 AUTO_DUMP_MAX_BYTES=" + for_shell(limit) + " scenario steps"),
                says("later records have no values", "AUTO_DUMP_MAX_BYTES", "dumped 21 records"));
    EXPECT_THAT(exits(0, "sluice show dump"), says("A complete dump", "5 with values", "Later records have no values"));
  }
  EXPECT_THAT(compare("steps fault=0"), says("x(3) is 2.5"));
  EXPECT_THAT(compare("steps fault=8"), says("launch 8", "only hashes are on file"));
  dump("dump", "steps", "AUTO_DUMP_MAX_BYTES=0");
  EXPECT_THAT(exits(0, "sluice show dump"), says("21 with values"));
}

TEST_F(settings, at_the_limit_hashes_stop_next) {
  EXPECT_THAT(exits(0, "AUTO_DUMP=1 AUTO_DUMP_MAX_BYTES=16K scenario steps steps=200"), says("INCOMPLETE"));
  EXPECT_LE(std::stoi(exits(0, "cat dump/index.jsonl dump/values/* | wc -c")), 16 << 10);
  EXPECT_THAT(exits(2, "sluice show dump"), says("INCOMPLETE", "AUTO_DUMP_MAX_BYTES"));
  EXPECT_THAT(compare("steps steps=200"), says("incomplete", "INCONCLUSIVE"));
}

TEST_F(settings, percent_p_is_the_process_id) {
  const std::string id = run("printf $$; AUTO_DUMP=1 AUTO_DUMP_DIR='my runs/%p-%p/' exec scenario steps").out;
  EXPECT_TRUE(fs::exists(index("my runs/" + id + "-" + id)));
}

TEST_F(settings, the_exit_status_is_left_alone) {
  exits(7, "AUTO_DUMP=1 scenario steps status=7");
  EXPECT_EQ(exits(7, "AUTO_COMPARE=1 scenario steps status=7"), all_steps_match);
  EXPECT_THAT(exits(0, "AUTO_COMPARE=1 scenario steps fault=1"), says("DIFFERENT"));
}

TEST_F(settings, contexts_share_one_dump_and_one_closing_line) {
  const outcome dumped = run("AUTO_DUMP=1 scenario steps contexts=3");
  EXPECT_EQ(dumped.out, "");
  EXPECT_THAT(lines_of(dumped.errors), ::testing::ElementsAre(StartsWith("sluice: dumped 63 records")));
  EXPECT_EQ(compare("steps contexts=3"), "sluice: SAME: 63 matched, 0 different, 0 uncompared\n");
  EXPECT_THAT(compare("steps contexts=2"), says("DIFFERENT"));
  const std::vector<std::string> report = lines_of(compare("steps contexts=3 fault=9"));
  EXPECT_THAT(report, ::testing::Contains(says(" matched")).Times(1));
  EXPECT_EQ(report.back(), "sluice: DIFFERENT: 57 matched, 6 different, 0 uncompared\n");
}

TEST_F(settings, checks_are_chosen_by_name) {
  const std::string faulty = " scenario steps fault=4 error=inf";
  for (const char* checks : {"nan", "NaN, Access", "access nan", "1", "all"}) {
    EXPECT_THAT(exits(0, "AUTO_CHECK=" + for_shell(checks) + faulty), says("\"advance\"", "launch 4", "1 fault in"));
  }
  EXPECT_THAT(exits(0, "AUTO_CHECK=access" + faulty), StartsWith("sluice: AUTO_CHECK: 0 faults"));
  exits(134, "AUTO_CHECK=nan AUTO_COMPARE_ABORT_ON_ERRORS=1" + faulty);
  EXPECT_TRUE(fs::is_empty(scratch()));
}

}  // namespace
}  // namespace sluice::test

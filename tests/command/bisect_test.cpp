// `sluice bisect`.
#include "user.hpp"

namespace sluice::test {
namespace {

using bisect = user;

/// Shell text for 1 in a command's first run, 2 in its second, and so on.
const std::string run_number = "$(echo >>runs; wc -l <runs)";

TEST_F(bisect, equal_commands_are_run_once_each) {
  const outcome result = run("sluice bisect 'echo >>runs; echo chatter; scenario steps' 'echo >>runs; scenario steps'");
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.out, all_steps_match);
  EXPECT_THAT(result.errors, says("run 2, keeping hashes"));
  EXPECT_EQ(contents(scratch() / "runs"), "\n\n");
}

TEST_F(bisect, finds_the_elements_and_leaves_nothing_behind) {
  EXPECT_THAT(exits(1, "mkdir \"it's\"; TMPDIR=\"it's\" sluice bisect planted_bug 'planted_bug --bug'"),
              says("\"diffuse\"", "iteration 37 of", "change(20, "));
  EXPECT_EQ(exits(0, "find ."), ".\n./it's\n");
}

TEST_F(bisect, keeps_values_only_for_the_culprit) {
  const json report =
      json_from(1, "sluice bisect 'scenario steps' 'scenario steps fault=4' --keep k --json --html page");
  EXPECT_EQ(report.at("/findings/0/values/candidate"_json_pointer), "6.5");
  EXPECT_EQ(exits(0, "find k -name '*.npy' | wc -l"), "2\n");
  EXPECT_THAT(contents(scratch() / "page"), says("Heat map"));
}

TEST_F(bisect, overrides_the_callers_settings) {
  EXPECT_THAT(exits(1,
                    "AUTO_COMPARE=1 CUDASTF_AUTO_COMPARE=1 AUTO_DUMP_DIR=mine AUTO_DUMP_ONLY_HASH=1 "
                    "sluice bisect 'scenario steps' 'scenario steps fault=4'"),
              says("x(3) is 6.5"));
  EXPECT_FALSE(has("mine"));
}

TEST_F(bisect, applies_a_tolerance) {
  const std::string command = "sluice bisect --rtol 1e-9 'scenario steps' ";
  exits(0, command + "'scenario steps noise=1'");
  EXPECT_THAT(exits(1, command + "'scenario steps noise=1 fault=7'"), says("launch 7"));
}

TEST_F(bisect, one_command_is_compared_with_itself) {
  EXPECT_THAT(exits(0, "sluice bisect 'scenario steps' --runs 3"), says("all 3 runs agreed"));
  const std::string every_third_run = "'scenario steps fault=6 error=$((" + run_number + " % 3 == 0))'";
  EXPECT_THAT(exits(1, "sluice bisect --runs 3 " + every_third_run),
              says("does not reproduce itself", "launch 6", "x(3) is 9, and 8"));
}

TEST_F(bisect, a_fault_that_does_not_come_back_is_still_reported) {
  for (const std::string options : {"", "--atol 0.1 "}) {
    const std::string second_run = "'scenario steps fault=6 error=$((" + run_number + " == 2))'";
    const outcome result = run(std::string("rm -f runs; sluice bisect --runs 2 ").append(options).append(second_run));
    EXPECT_EQ(result.status, options.empty() ? 1 : 125) << "without its values, no tolerance can judge it";
    EXPECT_THAT(result.out, says("launch 6"));
  }
  const std::string first_run = "'scenario steps fault=6 error=$((" + run_number + " == 1))'";
  EXPECT_THAT(exits(125, "rm runs; sluice bisect --atol 0.1 'scenario steps' " + first_run), says("did not come back"));
}

TEST_F(bisect, a_noisy_reference_is_measured) {
  const std::string noisy = "'scenario steps noise=" + run_number;
  EXPECT_THAT(exits(0, "sluice bisect " + noisy + "' " + noisy + "'"), says("its noise was measured"));
  EXPECT_THAT(exits(1, "sluice bisect " + noisy + "' " + noisy + " fault=7 error=1e-6'"),
              says("a jump beyond the noise", "launch 7"));
}

TEST_F(bisect, a_noisy_candidate_is_pointed_out) {
  EXPECT_THAT(exits(1, "sluice bisect 'scenario steps' 'scenario steps noise=" + run_number + "'"),
              says("only the second command does not reproduce itself"));
}

TEST_F(bisect, cannot_tell_without_a_whole_dump) {
  const std::string command = "sluice bisect 'scenario steps' ";
  EXPECT_THAT(exits(125, command + "'echo no compiler; exit 3'"), says("| no compiler", "left no dump, and failed"));
  EXPECT_THAT(exits(125, command + "true"), says("must run a program that uses Sluice"));
  EXPECT_THAT(exits(125, command + "'scenario steps crash=5'"), says("incomplete"));
  EXPECT_THAT(exits(125, "sluice bisect ./absent"), says("left no dump"));
}

TEST_F(bisect, misuse_never_marks_a_commit) {
  for (const std::string misuse : {"", "a b c", "a --runs 1", "a --rtol x", "'scenario steps' \"$unset\""}) {
    EXPECT_NE(exits(125, "sluice bisect " + misuse), "") << misuse;
  }
  EXPECT_THAT(exits(0, "sluice bisect --help"), says("125"));
}

TEST_F(bisect, uses_the_dump_of_a_command_that_fails) {
  const std::string command = "sluice bisect 'scenario steps' ";
  EXPECT_THAT(exits(1, command + "'scenario steps fault=2 status=3'"), says("it failed", "x(3) is 4.5"));
  EXPECT_THAT(exits(1, command + "'scenario steps fault=2 crash=5'"), says("incomplete", "x(3) is 4.5"));
}

TEST_F(bisect, git_bisect_run_finds_the_commit) {
  const outcome result = run(R"(set -e
    export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
    git init -q . && git config user.name tester && git config user.email tester@example.invalid
    commit() { echo "$2 # $1" >app && git add app && git commit -qm "$1"; }
    commit first 'scenario steps'
    commit harmless 'scenario steps name=renamed'
    commit unbuildable 'exit 1'
    commit repaired 'scenario steps'
    commit culprit 'scenario steps fault=4'
    commit last 'scenario steps fault=4'
    git bisect start HEAD HEAD~5 >&2
    git bisect run sluice bisect 'scenario steps' 'sh app' >&2
    git log -1 --format=%s refs/bisect/bad
    git bisect log | grep -c '^# skip.*unbuildable'
    git status --porcelain)");
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.out, "culprit\n1\n") << result.errors;
}

}  // namespace
}  // namespace sluice::test

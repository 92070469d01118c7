#include "plan/bottlenecks.hpp"

#include <gtest/gtest.h>

#include <map>

namespace sluice::detail {
namespace {

class bottlenecks : public ::testing::Test {
 protected:
  static source_site at(int line) { return {"program.cu", line}; }

  void submit(int line, int written, std::initializer_list<int> read = {}) {
    task next;
    next.label.site = at(line);
    for (const int each : read) next.accesses.push_back({&data_[each], access_mode::read});
    next.accesses.push_back({&data_[written], access_mode::rw});
    finder_.note(next);
  }

  std::map<int, datum> data_;
  bottleneck_finder finder_;
};

TEST_F(bottlenecks, are_the_panels_of_a_factorization_but_not_its_updates) {
  constexpr int tiles = 16;
  for (int k = 0; k < tiles; ++k) {
    submit(1, tiles * k + k);
    for (int i = k + 1; i < tiles; ++i) {
      submit(2, tiles * i + k, {tiles * k + k});
      for (int j = k + 1; j <= i; ++j) submit(3, tiles * i + j, {tiles * i + k, tiles * j + k});
    }
    EXPECT_TRUE(finder_.is_bottleneck(at(1))) << k;
    EXPECT_TRUE(finder_.is_bottleneck(at(2))) << k;
    EXPECT_FALSE(finder_.is_bottleneck(at(3))) << k;
  }
}

TEST_F(bottlenecks, are_not_found_in_a_stencil_or_on_a_new_line) {
  for (int task = 0; task < 1000; ++task) {
    submit(1 + task / 8 % 2, task % 16, {(task + 7) % 16, (task + 8) % 16, (task + 9) % 16});
  }
  for (const int line : {1, 2, 3}) EXPECT_FALSE(finder_.is_bottleneck(at(line))) << line;
}

TEST_F(bottlenecks, are_still_found_among_very_many_lines) {
  submit(1, 0);
  for (int line = 2; line < 1000; ++line) submit(line, line, {0, line - 1});
  EXPECT_TRUE(finder_.is_bottleneck(at(1)));
  EXPECT_FALSE(finder_.is_bottleneck(at(999)));
}

}  // namespace
}  // namespace sluice::detail

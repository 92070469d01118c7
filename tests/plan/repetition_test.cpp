#include "plan/repetition.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "tagged_operations.hpp"

namespace sluice::detail {
namespace {

/// Feeds launches to a finder as the queue does, and notes how they were cut and which were gathered.
class fed_finder {
 public:
  void add(std::size_t kernel, std::size_t data, std::size_t distance = 1) {
    operation next = generated(0, kernel);
    next.id = op_id{launches_ + 1000};
    next.predecessors = {op_id{index_of_id(next.id) - distance}};
    next.uses.push_back({&blocks_.at(data), true, true});
    if (finder_.is_cut_before(next)) end();
    gathered += finder_.add(next) ? 1 : 0;
    ++launches_;
  }

  void end() {
    finder_.end();
    cuts.push_back(launches_);
  }

  std::size_t gathered = 0;
  std::vector<std::size_t> cuts;

 private:
  repetition_memory memory_;
  stretch_finder finder_{memory_};
  std::vector<block> blocks_ = std::vector<block>(100);
  std::size_t launches_ = 0;
};

TEST(repetition, a_periodic_program_is_cut_at_whole_periods_and_gathered_from_its_fifth_stretch) {
  for (const std::size_t period : {1U, 7U, 64U, 100U}) {
    fed_finder fed;
    for (std::size_t i = 0; i < 10'000; ++i) fed.add(i % period % 3, i % period);
    EXPECT_TRUE(std::ranges::all_of(fed.cuts, [period](std::size_t cut) { return cut % period == 0; })) << period;
    EXPECT_EQ(fed.gathered, 10'000 - fed.cuts.at(3)) << period;
  }
}

TEST(repetition, a_program_that_never_repeats_is_never_gathered) {
  fed_finder fed;
  std::minstd_rand random(1);
  for (std::size_t i = 0; i < 100'000; ++i) fed.add(0, random() % 100, 1 + random() % 5);
  EXPECT_EQ(fed.gathered, 0U);
}

TEST(repetition, short_stretches_stay_eager_and_an_interruption_is_forgotten) {
  fed_finder fed;
  const auto gathered_of = [&fed](std::size_t length) {
    fed.gathered = 0;
    for (std::size_t i = 0; i < length; ++i) fed.add(0, 0);
    fed.end();
    return fed.gathered;
  };
  std::vector<std::size_t> gathered;
  for (const std::size_t length : {2U, 2U, 2U, 2U, 2U, 9U, 9U, 9U, 9U, 9U, 5U, 9U, 9U})
    gathered.push_back(gathered_of(length));
  EXPECT_EQ(gathered, (std::vector<std::size_t>{0, 0, 0, 0, 0, 0, 0, 0, 0, 9, 5, 0, 9}));
}

}  // namespace
}  // namespace sluice::detail

// A long, mixed stream of tasks must not make memory grow. SLUICE_SOAK_TASKS is their number, for each back end.
#include <gmock/gmock.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <chrono>
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/backends.hpp"

namespace sluice::test::soaking {

using array = logical_data<slice<double>>;

constexpr std::size_t mebibyte = std::size_t{1} << 20;
constexpr std::size_t memory_limit = 4 * mebibyte;

// A sanitizer holds on to freed memory, and is many times slower.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool is_sanitized = true;
#else
constexpr bool is_sanitized = false;
#endif

std::uint64_t tasks_wanted() {
  const char* const given = std::getenv("SLUICE_SOAK_TASKS");
  if (given == nullptr) return is_sanitized ? 20'000 : 500'000;
  const std::string text = given;
  std::uint64_t count = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (problem != std::errc() || *end != '\0')
    throw std::runtime_error("SLUICE_SOAK_TASKS is \"" + text + "\", but must be a whole number");
  return count;
}

void add_one(const context& ctx, const array& x, int device = 0) {
  ctx.parallel_for(exec_place::device(device), x.shape(), x.rw())->*[] __device__(size_t i, auto x) { x(i) += 1; };
}

void add_one_relaxed(const context& ctx, const array& x) {
  ctx.parallel_for(x.shape(), x.relaxed(reducer::sum<double>{}))->*[] __device__(size_t i, auto x) { x(i) += 1; };
}

void add_first(const context& ctx, const array& from, const array& to) {
  ctx.parallel_for(to.shape(), from.read(), to.rw())->*[] __device__(size_t i, auto from, auto to) {
    to(i) += from(i);
  };
}

array filled(const context& ctx, std::size_t size, double value) {
  return ctx.logical_data(shape_of<slice<double>>(size), value);
}

/// Each round does a little of everything, and then many brief tasks.
class workload {
 public:
  explicit workload(const context& ctx) : ctx_(ctx) {
    for (counter& each : cells_) each.data = filled(ctx, 1, 0);
    for (counter& each : large_) each.data = filled(ctx, mebibyte / sizeof(double), 0);
  }

  void run_until(std::uint64_t tasks) {
    for (; ctx_.statistics().tasks < tasks && !::testing::Test::HasFailure(); ++round_) {
      use_temporaries();
      use_parts();
      use_relaxed();
      use_large_data();
      use_recordings();
      use_brief_tasks();
      if (round_ % 5 == 0) verify(cells_[round_ % cells_.size()]);
    }
  }

  void verify() const {
    for (const counter& each : cells_) verify(each);
    for (const counter& each : large_) verify(each);
    verify(mixed_);
    EXPECT_EQ(ctx_.wait(field_), expected_field_);
  }

 private:
  struct counter {
    array data;
    double expected = 0;
  };

  void verify(const counter& checked) const {
    EXPECT_THAT(ctx_.wait(checked.data), ::testing::Each(checked.expected)) << "in round " << round_;
  }

  void use_temporaries() {
    for (std::size_t i = 0; i < 4; ++i) {
      add_first(ctx_, filled(ctx_, mixed_.data.shape().size() << (round_ + i) % 7, 2), mixed_.data);
      mixed_.expected += 2;
    }
  }

  void use_parts() {
    constexpr std::array<interval, 7> boxes{
        {{0, 256}, {200, 600}, {0, 1024}, {512, 1024}, {255, 257}, {7, 8}, {300, 900}}};
    for (std::size_t i = 0; i < 4; ++i) {
      const interval bounds = boxes[(round_ + i) % boxes.size()];
      add_one(ctx_, field_.part(box(bounds)), device_for(round_ + i));
      for (auto at = bounds.begin; at < bounds.end; ++at) ++expected_field_[static_cast<std::size_t>(at)];
    }
  }

  void use_relaxed() {
    for (int i = 0; i < 3; ++i) add_one_relaxed(ctx_, mixed_.data);
    mixed_.expected += 3;
  }

  void use_large_data() {
    counter& next = large_[round_ % large_.size()];
    add_one(ctx_, next.data, device_for(round_));
    ++next.expected;
  }

  void use_recordings() {
    ctx_.repeat_n(3, [&] { add_one(ctx_, mixed_.data); });
    const graph dropped =
        ctx_.record([&] { add_first(ctx_, filled(ctx_, mixed_.data.shape().size(), 1), mixed_.data); });
    dropped.launch();
    dropped.launch();
    mixed_.expected += 5;
  }

  void use_brief_tasks() {
    for (int pass = 0; pass < 128; ++pass) {
      for (counter& each : cells_) {
        add_one(ctx_, each.data);
        ++each.expected;
      }
    }
  }

  [[nodiscard]] int device_for(std::size_t turn) const {
    return static_cast<int>(turn % static_cast<std::size_t>(ctx_.device_count()));
  }

  context ctx_;
  std::size_t round_ = 0;
  std::array<counter, 32> cells_;
  std::array<counter, 11> large_;  ///< More than the limit allows, even on two devices.
  counter mixed_{filled(ctx_, 64, 0)};
  std::vector<double> expected_field_ = std::vector<double>(1024);
  array field_ = filled(ctx_, expected_field_.size(), 0);
};

struct memory_in_mebibytes {
  double resident = 0;
  double free_on_gpu = 0;
};

memory_in_mebibytes report(const context& ctx, const char* moment, std::chrono::steady_clock::time_point start) {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  const memory_in_mebibytes now{pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / mebibyte,
                                ctx.uses_gpu() ? static_cast<double>(gpu_info(0).free_memory) / mebibyte : 0};
  std::printf("%s: %" PRIu64 " tasks, %.1f s, %.1f MiB resident", moment, ctx.statistics().tasks,
              std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(), now.resident);
  if (ctx.uses_gpu()) std::printf(", %.1f MiB free on the GPU", now.free_on_gpu);
  std::printf("\n");
  return now;
}

void run(options chosen) {
  if (has_device_memory(chosen)) chosen.memory_limit = memory_limit;
  const std::uint64_t tasks = tasks_wanted();
  const auto start = std::chrono::steady_clock::now();
  const context ctx{chosen};
  workload work(ctx);

  work.run_until(tasks / 4);
  work.verify();
  const memory_in_mebibytes warm = report(ctx, "after warming up", start);
  work.run_until(tasks);
  work.verify();
  const memory_in_mebibytes end = report(ctx, "at the end", start);

  if (has_device_memory(chosen)) {
    EXPECT_GT(ctx.statistics().evictions, 0U);
    EXPECT_LE(ctx.statistics().peak_device_bytes, memory_limit);
  }
  ctx.finalize();
  if (is_sanitized) return;
  // The backlog is bounded, but may be at its longest only late. CUDA's driver also takes memory in large steps.
  const double slack = is_gpu(chosen) ? 48 : 16;
  EXPECT_GT(warm.resident, 0);
  EXPECT_LE(end.resident, warm.resident + slack);
  EXPECT_GE(end.free_on_gpu, warm.free_on_gpu - slack);
}

}  // namespace sluice::test::soaking

SLUICE_SUITE(soak);

SLUICE_TEST(soak, memory_stays_flat) { sluice::test::soaking::run(chosen); }

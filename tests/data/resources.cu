// The user's allocators.
#include <functional>
#include <memory_resource>
#include <vector>

#include "counting_resource.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/steps.hpp"

using namespace sluice;
using namespace sluice::test;
using std::size_t;

SLUICE_SUITE_ON(resources, configurations(has_device_memory));

SLUICE_TEST(resources, copies_come_from_them_are_pooled_and_go_back) {
  counting_resource on_device(is_gpu(chosen));
  counting_resource on_host(false);
  options given = chosen;
  given.device_memory = std::ref(on_device);
  given.host_memory = std::ref(on_host);
  const context ctx(given);
  for (int round = 0; round < 10; ++round) {
    const numbers x = make_numbers(ctx, 1000, round);
    EXPECT_TRUE(on_device.gave(ctx.freeze(x).wait().data_handle()));
    EXPECT_EQ(ctx.wait(x), std::vector(1000, round));
  }
  EXPECT_EQ(on_device.requests, 1U);
  EXPECT_GE(on_host.requests, 1U);
  ctx.finalize();
  EXPECT_EQ(on_device.held + on_host.held, 0U);
}

SLUICE_TEST(resources, one_that_is_full_causes_eviction_and_at_last_an_error_in_its_words) {
  counting_resource on_device(is_gpu(chosen));
  on_device.capacity = 10'000;
  options given = chosen;
  given.device_memory = std::ref(on_device);
  given.host_memory = std::ref(*std::pmr::new_delete_resource());
  const context ctx(given);
  std::vector<numbers> all;
  all.reserve(8);
  for (int k = 0; k < 8; ++k) all.push_back(make_numbers(ctx, 1000, k));
  expect_error<out_of_memory>({"no room on device 0", "resource is dry"}, [&] { make_numbers(ctx, 3000, 0); });
  for (size_t k = 0; k < 8; ++k) EXPECT_EQ(sum_of(ctx, all[k]), static_cast<int>(1000 * k));
}

// CUDA work that is rejected or fails. Tests in which CUDA itself reports an error say so in their names, so that a
// run under compute-sanitizer can leave them out.
#include <stdexcept>
#include <string>
#include <vector>

#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/cuda_steps.cuh"

using namespace sluice;
using namespace sluice::test;
using std::size_t;

SLUICE_SUITE(cuda_failures);

namespace {

/// Three tasks that would take each element from v to 2 * (v + 1) + 10; the second synchronizes its stream.
void expect_the_middle_task_to_break_its_capture(const context& ctx, const numbers& x) {
  multiply_add_on_stream(ctx, x, 1, 1);
  const std::string site = next_line();
  auto middle = ctx.task(x.rw());
  expect_error<capture_error>({"task \"middle\" at " + site, "broke the capture", "synchronize"}, [&] {
    middle.set_symbol("middle")->*[](cudaStream_t stream, slice<int> x) {
      enqueue_affine(stream, x, 2, 0);
      cudaStreamSynchronize(stream);
    };
  });
  multiply_add_on_stream(ctx, x, 1, 10);
}

// Enough of them to meet every stream that Sluice captures on.
void expect_later_captures_to_work(const context& ctx) {
  const numbers x = make_numbers(ctx, 100, 0);
  ctx.repeat_n(2, [&] {
    for (int i = 0; i < 40; ++i) multiply_add_on_stream(ctx, x, 1, 1);
  });
  EXPECT_EQ(ctx.wait(x), std::vector(100, 80));
  ctx.finalize();
}

}  // namespace

SLUICE_TEST(cuda_failures, a_body_that_throws_is_reported_at_once_and_changes_nothing) {
  std::vector<int> host = ramp(100);
  const context ctx(chosen);
  const numbers x = ctx.logical_data(host);
  const numbers fresh = unwritten_numbers(ctx, 100);
  const std::string site = next_line();
  auto solve = ctx.task(x.write(), fresh.write());
  expect_error<task_error>({"task \"solve\" at " + site, "singular"}, [&] {
    solve.set_symbol("solve")->*[](cudaStream_t, slice<int>, slice<int>) { throw std::range_error("singular"); };
  });
  expect_error<task_error>({"cuda_kernel at ", "no shape"}, [&] {
    ctx.cuda_kernel(x.write())->*[](slice<int>) -> cuda_kernel_desc { throw std::range_error("no shape"); };
  });
  expect_error<usage_error>({"never been written"}, [&] { ctx.wait(fresh); });
  multiply_add_on_stream(ctx, x, 2, 0);
  ctx.finalize();
  EXPECT_EQ(host, ramp(100, 2));
}

SLUICE_TEST(cuda_failures, what_a_captured_body_enqueued_before_it_threw_never_runs) {
  const context ctx(chosen);
  const numbers x = make_numbers(ctx, 100, 1);
  ctx.repeat_n(3, [&] {
    expect_error<task_error>({"task at ", "singular"}, [&] {
      ctx.task(x.rw())->*[](cudaStream_t stream, slice<int> x) {
        enqueue_affine(stream, x, 0, 0);
        throw std::range_error("singular");
      };
    });
    multiply_add_on_stream(ctx, x, 2, 0);
  });
  EXPECT_EQ(ctx.wait(x), std::vector(100, 8));
  expect_later_captures_to_work(ctx);
}

SLUICE_TEST(cuda_failures, an_impossible_launch_shape_is_rejected_with_its_whole_chain) {
  const context ctx(chosen);
  const numbers x = make_numbers(ctx, 100, 1);
  const auto launch = [&](launch_extent grid, launch_extent block, size_t shared_bytes) {
    ctx.cuda_kernel_chain(x.rw()).set_symbol("clear")->*[&](slice<int> x) {
      return std::vector{cuda_kernel_desc(affine_kernel, 1, 32, 0, x.data_handle(), x.size(), 0, 0),
                         cuda_kernel_desc(affine_kernel, grid, block, shared_bytes, x.data_handle(), x.size(), 0, 0)};
    };
  };
  expect_error<cuda_error>({"\"clear\" at ", "block of 2048 x 1 x 1"}, [&] { launch(1, 2048, 0); });
  expect_error<cuda_error>({"\"clear\" at ", "block of 0 x 1 x 1"}, [&] { launch(1, 0, 0); });
  expect_error<cuda_error>({"\"clear\" at ", "block of 1 x 1 x 65"}, [&] { launch(1, {1, 1, 65}, 0); });
  expect_error<cuda_error>({"\"clear\" at ", "grid of 1 x 65536 x 1"}, [&] { launch({1, 65'536}, 32, 0); });
  expect_error<cuda_error>({"\"clear\" at ", "grid of 4294967297 x"}, [&] { launch((size_t{1} << 32) + 1, 32, 0); });
  expect_error<cuda_error>({"\"clear\" at ", "shared memory", "cudaFuncSetAttribute"}, [&] { launch(1, 32, 1 << 20); });
  EXPECT_EQ(ctx.wait(x), std::vector(100, 1));
  ctx.finalize();
}

SLUICE_TEST(cuda_failures, a_body_must_suit_its_place) {
  const context ctx(chosen);
  expect_error<usage_error>({"cuda_kernel at ", "cannot run on the host"}, [&] {
    ctx.cuda_kernel(exec_place::host())->*[] { return cuda_kernel_desc(affine_kernel, 1, 1, 0, nullptr, 0, 0, 0); };
  });
  expect_error<usage_error>({"task at ", "CPU code", "cudaStream_t"}, [&] { ctx.task(exec_place::device(0))->*[] {}; });
  expect_error<usage_error>({"parallel_for at ", "CPU code", "__device__"},
                            [&] { ctx.parallel_for(exec_place::device(0), box(1))->*[](size_t) {}; });
}

SLUICE_TEST(cuda_failures, a_launch_that_faults_on_purpose_in_a_body_names_the_task) {
  const context ctx(chosen);
  const numbers x = make_numbers(ctx, 100, 1);
  try {
    ctx.task(x.rw()).set_symbol("wide")->*[](cudaStream_t stream, slice<int> x) {
      affine_kernel<<<1, 4096, 0, stream>>>(x.data_handle(), x.size(), 0, 0);
    };
    ADD_FAILURE() << "nothing was thrown";
  } catch (const cuda_error& thrown) {
    expect_phrases(thrown.what(), {"task \"wide\" at ", "cudaErrorInvalid"});
  }
  EXPECT_EQ(ctx.wait(x), std::vector(100, 1));
  expect_later_captures_to_work(ctx);
}

SLUICE_TEST(cuda_failures, a_call_that_faults_on_purpose_before_a_task_is_not_blamed_on_it) {
  const context ctx(chosen);
  const numbers x = make_numbers(ctx, 100, 1);
  EXPECT_NE(cudaSetDevice(-1), cudaSuccess);
  multiply_add_on_stream(ctx, x, 2, 0);
  EXPECT_EQ(ctx.wait(x), std::vector(100, 2));
}

SLUICE_TEST(cuda_failures, a_capture_that_faults_on_purpose_spares_the_tasks_around_it) {
  const context ctx(chosen);
  const numbers x = make_numbers(ctx, 100, 0);
  ctx.repeat_n(2, [&] { expect_the_middle_task_to_break_its_capture(ctx, x); });
  EXPECT_EQ(ctx.wait(x), std::vector(100, 22));
  if (chosen.backend == backend::graph) {
    expect_the_middle_task_to_break_its_capture(ctx, x);
    EXPECT_EQ(ctx.wait(x), std::vector(100, 33));
  }
  expect_later_captures_to_work(ctx);
}

SLUICE_TEST(cuda_failures, an_unjoined_stream_faults_on_purpose_and_discards_the_loop) {
  const side_stream side;
  const context ctx(chosen);
  const numbers x = make_numbers(ctx, 100, 1);
  expect_error<capture_error>({"task at ", "must join"}, [&] {
    ctx.repeat_n(2, [&] {
      multiply_add(ctx, x, 0, 0);
      ctx.task(x.rw())->*[&](cudaStream_t stream, slice<int> x) { enqueue_affine(side.fork_from(stream), x, 0, 0); };
    });
  });
  EXPECT_EQ(ctx.wait(x), std::vector(100, 1));
  expect_later_captures_to_work(ctx);
}

SLUICE_TEST(cuda_failures, a_kernel_that_faults_on_purpose_is_an_exception_and_the_process_exits_normally) {
  in_a_new_process([&chosen] {
    const context ctx(chosen);
    const numbers x = make_numbers(ctx, 100, 1);
    // CUDA may notice the fault in either call.
    expect_error<cuda_error>({"cudaErrorIllegalAddress", "A kernel has faulted", "CUDA_LAUNCH_BLOCKING"}, [&] {
      ctx.task(x.rw())->*[](cudaStream_t stream, slice<int>) { enqueue_affine(stream, nullptr, 1, 1, 1); };
      ctx.wait(x);
    });
    EXPECT_THROW(sum_of(ctx, x), error);
  });
}

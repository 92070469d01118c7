// Tasks without a body, bodies that fill a graph, and memory that both sides can use.
#include <stdexcept>
#include <vector>

#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/steps.hpp"

using namespace sluice;
using namespace sluice::test;

namespace started_tasks_test {

__global__ void append(slice<int> x, int digit) { x(threadIdx.x) = 10 * x(threadIdx.x) + digit; }

void add_append_node(cudaGraph_t graph, slice<int> x, int digit) {
  void* arguments[]{&x, &digit};
  cudaKernelNodeParams launch{};
  launch.func = reinterpret_cast<void*>(append);
  launch.gridDim = 1;
  launch.blockDim = static_cast<unsigned>(x.size());
  launch.kernelParams = arguments;
  cudaGraphNode_t node = nullptr;
  ASSERT_EQ(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch), cudaSuccess);
}

void append_on_stream(const context& ctx, const numbers& x, int digit) {
  auto task = ctx.task(x.rw());
  task.start();
  append<<<1, 4, 0, task.get_stream()>>>(task.get<0>(), digit);
  task.end();
}

}  // namespace started_tasks_test

using namespace started_tasks_test;

SLUICE_SUITE(started_tasks);

SLUICE_TEST(started_tasks, work_on_the_stream_keeps_its_place_among_other_tasks) {
  const context ctx(chosen);
  const numbers x = make_numbers(ctx, 4, 1);
  append_on_stream(ctx, x, 2);
  multiply_add(ctx, x, 10, 3);
  ctx.repeat_n(2, [&] { append_on_stream(ctx, x, 4); });
  multiply_add(ctx, x, 10, 5, exec_place::host());
  append_on_stream(ctx, x, 6);
  EXPECT_EQ(ctx.wait(x), std::vector(4, 1234456));
}

SLUICE_TEST(started_tasks, nodes_added_to_the_graph_are_the_work) {
  const context ctx(chosen);
  const numbers x = make_numbers(ctx, 4, 1);
  auto task = ctx.task(x.rw());
  task.start();
  add_append_node(task.get_graph(), task.get<slice<int>>(0), 2);
  task.end();
  ctx.repeat_n(2,
               [&] { ctx.task(x.rw())->*[](cudaGraph_t graph, slice<int> view) { add_append_node(graph, view, 3); }; });
  EXPECT_EQ(ctx.wait(x), std::vector(4, 1233));
}

SLUICE_TEST(started_tasks, a_graph_whose_body_threw_never_runs) {
  const context ctx(chosen);
  const numbers x = make_numbers(ctx, 4, 1);
  const auto body = [](cudaGraph_t graph, slice<int> view) {
    add_append_node(graph, view, 3);
    throw std::runtime_error("half built");
  };
  EXPECT_THROW(ctx.task(x.rw())->*body, std::runtime_error);
  EXPECT_EQ(sum_of(ctx, x), 4);
}

SLUICE_TEST(started_tasks, calls_out_of_order_are_refused) {
  const context ctx(chosen);
  const numbers x = make_numbers(ctx, 4, 1);
  auto task = ctx.task(x.rw());
  expect_error<usage_error>({"start()"}, [&] { task.end(); });
  expect_error<usage_error>({"start()"}, [&] { static_cast<void>(task.get_stream()); });
  task.start();
  expect_error<usage_error>({"Call end() first"}, [&] { task.start(); });
  expect_error<usage_error>({"has been started on"}, [&] { multiply_add(ctx, x, 2, 0); });
  expect_error<usage_error>({"a task has been started"}, [&] { ctx.finalize(); });
  task.end();
  EXPECT_EQ(sum_of(ctx, x), 4);
}

SLUICE_TEST(started_tasks, a_managed_dependency_works_on_both_sides) {
  if (chosen.backend == backend::graph) GTEST_SKIP() << "a captured body cannot synchronize";
  const context ctx(chosen);
  const numbers x = make_numbers(ctx, 4, 1);
  ctx.task(x.rw(data_place::managed()))->*[](cudaStream_t stream, slice<int> view) {
    append<<<1, 4, 0, stream>>>(view, 2);
    ASSERT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
    view(0) += 100;
  };
  multiply_add(ctx, x, 10, 3);
  EXPECT_EQ(ctx.wait(x), (std::vector{1123, 123, 123, 123}));
}

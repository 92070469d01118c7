// The code that docs/graphs.md quotes.
#include <sluice/sluice.hpp>

namespace sluice::docs::graphs_page {

using array = logical_data<slice<double>>;
using scalar = logical_data<scalar_view<double>>;

void advance(const context& ctx, const array& u, const scalar& dt);
void solve(const context& ctx, const array& x);
double next_dt(int step);

void record_and_launch(const context& ctx, const array& u, const scalar& dt, int steps) {
  graph step = ctx.record([&] { advance(ctx, u, dt); });
  for (int i = 0; i < steps; ++i) {
    ctx.set(dt, next_dt(i));  // A parameter is a logical scalar, so nothing is rebuilt.
    step.launch();
  }
}

graph record_a_scope(const context& ctx, const array& u, const scalar& dt) {
  graph_capture capture{ctx};
  advance(ctx, u, dt);
  graph step = capture.finish();
  return step;
}

#ifdef __CUDACC__
void join_a_capture(cudaStream_t stream, double* device_array, size_t n, cudaGraph_t& graph) {
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  context ctx{options{.stream = stream}};
  solve(ctx, ctx.logical_data(make_slice(device_array, n)));
  ctx.finalize();  // Before the capture ends.
  cudaStreamEndCapture(stream, &graph);
}
#endif

}  // namespace sluice::docs::graphs_page

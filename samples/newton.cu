// Solves -u'' + u^3 = f on (0, 1) by Newton's method, with conjugate gradient for each step.
//
// The two loops nest, and on a GPU they are one CUDA graph. ctx.log prints the progress without stopping it.
#include <cmath>
#include <cstdio>
#include <numbers>
#include <sluice/sluice.hpp>
#include <vector>

using namespace sluice;

namespace {

using vector = logical_data<slice<double>>;
using scalar = logical_data<scalar_view<double>>;

constexpr size_t n = 500;
constexpr double h = 1.0 / (n + 1);
constexpr reducer::sum<double> sum;

/// -v'' at point i, with 0 beyond both ends.
template <class View>
SLUICE_HOST_DEVICE double curvature(const View& v, size_t i) {
  return (2 * v(i) - (i > 0 ? v(i - 1) : 0) - (i + 1 < n ? v(i + 1) : 0)) / (h * h);
}

/// Adds to u the solution of J(u) d = r, where rr is r'r.
void newton_step(const context& ctx, const vector& u, const vector& r, const scalar& rr) {
  const auto d = ctx.logical_data(u.shape()).set_symbol("d");
  const auto p = ctx.logical_data(u.shape()).set_symbol("p");
  const auto goal = ctx.logical_data(rr.shape()).set_symbol("goal");
  ctx.parallel_for(u.shape(), r.read(), rr.read(), d.write(), p.write(), goal.write()).set_symbol("start")->*[]
      __device__(size_t i, auto r, auto rr, auto d, auto p, auto goal) {
        d(i) = 0;
        p(i) = r(i);
        if (i == 0) *goal = 1e-12 * *rr;
      };

  const auto is_rough =
      ctx.condition(rr.read(), goal.read())->*[] __device__(auto rr, auto goal) { return *rr > *goal; };
  ctx.while_loop(is_rough, [&] {
    const auto q = ctx.logical_data(u.shape()).set_symbol("q");
    const auto pq = ctx.logical_data(rr.shape()).set_symbol("pq");
    const auto next = ctx.logical_data(rr.shape()).set_symbol("next");
    ctx.parallel_for(u.shape(), u.read(), p.read(), q.write(), pq.reduce(sum)).set_symbol("apply J")->*[]
        __device__(size_t i, auto u, auto p, auto q, double& pq) {
          q(i) = curvature(p, i) + 3 * u(i) * u(i) * p(i);
          pq += p(i) * q(i);
        };
    ctx.parallel_for(u.shape(), p.read(), q.read(), rr.read(), pq.read(), d.rw(), r.rw(), next.reduce(sum))
            .set_symbol("advance")
            ->*[] __device__(size_t i, auto p, auto q, auto rr, auto pq, auto d, auto r, double& next) {
                  d(i) += *rr / *pq * p(i);
                  r(i) -= *rr / *pq * q(i);
                  next += r(i) * r(i);
                };
    ctx.parallel_for(u.shape(), r.read(), rr.read(), next.read(), p.rw()).set_symbol("turn")->*[]
        __device__(size_t i, auto r, auto rr, auto next, auto p) { p(i) = r(i) + *next / *rr * p(i); };
    ctx.swap(rr, next);
  });
  ctx.parallel_for(u.shape(), d.read(), u.rw()).set_symbol("update")->*[]
      __device__(size_t i, auto d, auto u) { u(i) += d(i); };
}

std::vector<double> solve(const std::vector<double>& source) {
  const context ctx;
  const auto f = ctx.logical_data(source).set_symbol("f");
  const auto u = ctx.logical_data(shape_of<slice<double>>(n), 0.0).set_symbol("u");
  const auto r = ctx.logical_data(u.shape()).set_symbol("r");
  const auto rr = ctx.logical_data(shape_of<scalar_view<double>>()).set_symbol("rr");
  const auto measure = [&] {
    ctx.parallel_for(u.shape(), f.read(), u.read(), r.write(), rr.reduce(sum)).set_symbol("residual")
            ->*[] __device__(size_t i, auto f, auto u, auto r, double& rr) {
                  r(i) = f(i) - curvature(u, i) - u(i) * u(i) * u(i);
                  rr += r(i) * r(i);
                };
  };

  measure();
  const auto is_unsolved = ctx.condition(rr.read())->*[] __device__(auto rr) { return *rr > 1e-12; };
  ctx.while_loop(is_unsolved, [&](const pass_number& step) {
    newton_step(ctx, u, r, rr);
    measure();
    ctx.log(step, rr)->*[](size_t step, double rr) { std::printf("step %zu: residual %.1e\n", step, std::sqrt(rr)); };
  });
  return ctx.wait(u);
}

}  // namespace

int main() try {
  // The source is made for a known answer.
  std::vector<double> exact(n);
  for (size_t i = 0; i < n; ++i) exact[i] = 4 * std::sin(std::numbers::pi * h * static_cast<double>(i + 1));
  std::vector<double> source(n);
  for (size_t i = 0; i < n; ++i) source[i] = curvature(make_slice(exact.data(), n), i) + std::pow(exact[i], 3);

  const std::vector<double> u = solve(source);
  double error = 0;
  for (size_t i = 0; i < n; ++i) error += std::abs(u[i] - exact[i]) / n;
  std::printf("mean error: %.1e\n", error);
  return error < 1e-7 ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}

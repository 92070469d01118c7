// Solves Ax = 1 by conjugate gradient. Usage: cg [matrix.mtx]
//
// The solver is the textbook's, one task for each line. Sluice orders the tasks by the data that they name. On a GPU
// the whole loop, test included, is one CUDA graph; without one, the same source runs on oneTBB.
#include <cmath>
#include <cstddef>
#include <exception>
#include <iostream>
#include <sluice/sluice.hpp>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "sparse/matrix.hpp"
#include "sparse/matrix_market.hpp"
#include "sparse/suitability.hpp"

using namespace sluice;

namespace {

// Rounding makes the residual that the loop carries drift from the true one, so the loop aims lower than it must.
constexpr double target_residual = 1e-9;
constexpr double accepted_residual = 1e-7;

struct solution {
  std::vector<double> x;
  std::size_t iterations;
  double curvature;  ///< The last p'Ap, which is positive if A is positive definite.
};

solution conjugate_gradient(const context& ctx, const sparse::csr_matrix& a) {
  const std::size_t n = a.rows();
  const std::size_t max_iterations = 10'000 + 10 * n;
  const auto bb = static_cast<double>(n);
  const double target_rr = target_residual * target_residual * bb;

  const shape_of<slice<double>> vector(n);
  const shape_of<scalar_view<double>> scalar;
  const reducer::sum<double> sum;

  auto starts = ctx.logical_data(a.starts);
  auto columns = ctx.logical_data(a.columns);
  auto values = ctx.logical_data(a.values);

  auto x = ctx.logical_data(vector, 0.0);  // The solution so far.
  auto r = ctx.logical_data(vector, 1.0);  // Its residual, b - Ax.
  auto p = ctx.logical_data(vector, 1.0);  // The direction of the next step.
  auto rr = ctx.logical_data(scalar, bb);
  auto pq = ctx.logical_data(scalar, 1.0);
  auto k = ctx.logical_data(shape_of<scalar_view<std::size_t>>(), 0);

  auto goes_on = ctx.condition(rr.read(), pq.read(), k.read())->*[=] __device__(auto rr, auto pq, auto k) {
    return *rr > target_rr && *pq > 0 && *k < max_iterations;
  };

  ctx.while_loop(goes_on, [&] {
    auto q = ctx.logical_data(vector);
    auto next_rr = ctx.logical_data(scalar);

    // q = Ap
    ctx.parallel_for(vector, starts.read(), columns.read(), values.read(), p.read(), q.write(), pq.reduce(sum))
            ->*[] __device__(size_t i, auto starts, auto columns, auto values, auto p, auto q, double& pq) {
                  double row = 0;
                  for (size_t j = starts(i); j < starts(i + 1); ++j) row += values(j) * p(columns(j));
                  q(i) = row;
                  pq += p(i) * row;
                };

    // Step along p to where the error is least.
    ctx.parallel_for(vector, rr.read(), pq.read(), p.read(), q.read(), x.rw(), r.rw(), next_rr.reduce(sum))
            ->*[] __device__(size_t i, auto rr, auto pq, auto p, auto q, auto x, auto r, double& next_rr) {
                  const double alpha = *rr / *pq;
                  x(i) += alpha * p(i);
                  r(i) -= alpha * q(i);
                  next_rr += r(i) * r(i);
                };

    // Turn p to be conjugate to every earlier direction.
    ctx.parallel_for(vector, rr.read(), next_rr.read(), r.read(), p.rw())
            ->*[] __device__(size_t i, auto rr, auto next_rr, auto r, auto p) {
                  const double beta = *next_rr / *rr;
                  p(i) = r(i) + beta * p(i);
                };

    ctx.parallel_for(box(1), next_rr.read(), rr.write(), k.rw())
            ->*[] __device__(size_t, auto next_rr, auto rr, auto k) {
                  *rr = *next_rr;
                  *k += 1;
                };
  });

  return {ctx.wait(x), ctx.wait(k), ctx.wait(pq)};
}

void reject_unless_solved(const solution& found, double residual) {
  std::ostringstream why;
  if (found.curvature <= 0) {
    why << "the matrix is singular or not positive definite: iteration " << found.iterations
        << " found a direction p with p'Ap = " << found.curvature;
  } else if (!std::isfinite(found.curvature + residual + sparse::norm(found.x))) {
    why << "the numbers overflowed by iteration " << found.iterations << ": the matrix is singular, or needs scaling";
  } else if (residual > accepted_residual) {
    why << "no convergence: the relative residual is " << residual << " after " << found.iterations
        << " iterations, and " << accepted_residual << " is required. The matrix is singular or too ill-conditioned";
  } else {
    return;
  }
  throw std::runtime_error(why.str());
}

void solve_and_report(const std::string& name, const sparse::coordinate_matrix& given) {
  sparse::check_suitable_for_cg(given);
  const sparse::csr_matrix a = sparse::compress(given);

  const context ctx;
  const solution found = conjugate_gradient(ctx, a);
  ctx.finalize();

  // Plain host code recomputes this, so it also checks Sluice.
  const double residual = sparse::relative_residual(a, found.x, std::vector(a.rows(), 1.0));
  reject_unless_solved(found, residual);

  const statistics counted = ctx.statistics();
  std::cout << "matrix:            " << name << ", " << a.rows() << " rows, " << a.values.size() << " entries\n"
            << "back end:          " << to_string(ctx.backend()) << (ctx.uses_gpu() ? " (GPU)\n" : "\n")
            << "iterations:        " << found.iterations << '\n'
            << "relative residual: " << residual << '\n'
            << "solution norm:     " << sparse::norm(found.x) << '\n'
            << "loop:              " << (counted.device_loops > 0 ? "inside a CUDA graph" : "driven by the host")
            << " (tasks: " << counted.tasks << ", launches: " << counted.launches
            << ", graph launches: " << counted.graph_launches << ")\n";
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view argument = argc > 1 ? argv[1] : "";
  if (argc > 2 || argument.starts_with('-')) {
    const bool asked = argument == "--help" || argument == "-h";
    (asked ? std::cout : std::cerr) << "Usage: cg [matrix.mtx]\n"
                                       "Solves Ax = 1 for a symmetric positive definite A in Matrix Market format.\n"
                                       "Without a file, A is a 2-D Poisson problem.\n";
    return asked ? 0 : 2;
  }

  const std::string name = argc > 1 ? argv[1] : "Poisson on a 128 x 128 grid";
  try {
    solve_and_report(name, argc > 1 ? sparse::read_matrix_market_file(name) : sparse::poisson(128));
    return 0;
  } catch (const sluice::error& failure) {
    std::cerr << "cg: " << failure.what() << '\n';
  } catch (const std::exception& failure) {
    std::cerr << "cg: " << name << ": " << failure.what() << '\n';
  }
  return 1;
}

// Whole programs of three shapes, as plain host loops. `Context` is sluice::context, or by_hand for the baseline.
#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "../backends.hpp"
#include "by_hand.hpp"

namespace bench::programs {
inline namespace SLUICE_COMPILER {

using benchmark::State;
using sluice::box;
using sluice::make_slice;
using std::size_t;

/// V-cycles for Poisson's equation on a square: many kernels, from the whole grid down to one point.
template <class Context>
class multigrid {
 public:
  /// `side` is one more than a power of two.
  multigrid(const Context& ctx, size_t side) : ctx_(&ctx) {
    for (; side >= 3; side = side / 2 + 1) {
      const auto grid = [&] {
        return ctx.logical_data(make_slice(host_.emplace_back(side * side).data(), side, side));
      };
      levels_.push_back({box<2>({1, side - 1}, {1, side - 1}), grid(), grid(), grid()});
    }
  }

  /// Starts from zero.
  void solve() const {
    const level& top = levels_[0];
    const auto n = static_cast<double>(top.inside.extent(0) + 1);
    ctx_->parallel_for(top.inside, top.u.rw(), top.f.rw())->*[n] __device__(size_t i, size_t j, auto u, auto f) {
      u(i, j) = 0;
      f(i, j) = 32 * (parabola(i, n) + parabola(j, n)) / (n * n);
    };
    for (int cycle = 0; cycle < cycles; ++cycle) descend(0);
  }

  void verify() const {
    const std::vector<double> u = ctx_->wait(levels_[0].u);
    check_near(u[u.size() / 2], 1, 1e-4);  // The solution is 16 x (1 - x) y (1 - y).
  }

  void descend(size_t depth) const {
    const level& fine = levels_[depth];
    smooth(fine);
    if (depth + 1 == levels_.size()) return;
    const level& coarse = levels_[depth + 1];
    ctx_->parallel_for(fine.inside, fine.u.read(), fine.f.read(), fine.spare.rw())
            ->*[] __device__(size_t i, size_t j, auto u, auto f, auto r) { r(i, j) = residual(i, j, u, f); };
    ctx_->parallel_for(coarse.inside, fine.spare.read(), coarse.f.rw(), coarse.u.rw())
            ->*[] __device__(size_t i, size_t j, auto r, auto f, auto u) {
                  const auto row = [&](size_t y) { return r(2 * i - 1, y) + 2 * r(2 * i, y) + r(2 * i + 1, y); };
                  f(i, j) = (row(2 * j - 1) + 2 * row(2 * j) + row(2 * j + 1)) / 4;
                  u(i, j) = 0;
                };
    descend(depth + 1);
    ctx_->parallel_for(fine.inside, coarse.u.read(), fine.u.rw())->*[] __device__(size_t i, size_t j, auto e, auto u) {
      u(i, j) += (e(i / 2, j / 2) + e((i + 1) / 2, j / 2) + e(i / 2, (j + 1) / 2) + e((i + 1) / 2, (j + 1) / 2)) / 4;
    };
    smooth(fine);
  }

  using grid = decltype(std::declval<Context>().logical_data(sluice::slice<double, 2>{}));
  struct level {
    box<2> inside;
    grid u, f, spare;
  };

  void smooth(const level& on) const {
    const auto jacobi = [] __device__(size_t i, size_t j, auto u, auto f, auto next) {
      next(i, j) = u(i, j) + 0.2 * residual(i, j, u, f);
    };
    ctx_->parallel_for(on.inside, on.u.read(), on.f.read(), on.spare.rw())->*jacobi;
    ctx_->parallel_for(on.inside, on.spare.read(), on.f.read(), on.u.rw())->*jacobi;
  }

  SLUICE_HOST_DEVICE static double parabola(size_t i, double n) {
    return static_cast<double>(i) / n * (1 - static_cast<double>(i) / n);
  }

  template <class U, class F>
  SLUICE_HOST_DEVICE static double residual(size_t i, size_t j, const U& u, const F& f) {
    return f(i, j) - 4 * u(i, j) + u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1);
  }

 private:
  static constexpr int cycles = 8;

  const Context* ctx_;
  std::vector<std::vector<double>> host_;
  std::vector<level> levels_;
};

template <class Context>
void run_multigrid(State& state, const Context& ctx, size_t side) {
  const multigrid problem(ctx, side);
  time_after_warming(state, 1, [&] {
    problem.solve();
    finish(ctx);
  });
  problem.verify();
}

/// The pull on body `i` of all bodies, whose coordinates are the first three columns of `at`.
template <class Positions>
SLUICE_HOST_DEVICE cuda::std::array<double, 3> pull_on(size_t i, const Positions& at) {
  cuda::std::array<double, 3> sum{};
  for (size_t j = 0; j < at.extent(0); ++j) {
    const double x = at(j, 0) - at(i, 0), y = at(j, 1) - at(i, 1), z = at(j, 2) - at(i, 2);
    const double squared = x * x + y * y + z * z + 1e-3;
    const double strength = 1 / (squared * sqrt(squared));
    sum = {sum[0] + strength * x, sum[1] + strength * y, sum[2] + strength * z};
  }
  return sum;
}

constexpr double dt = 1e-5;

/// All pairs of bodies: few elements, each with a long body.
template <class Context>
void run_n_body(State& state, const Context& ctx, size_t n) {
  constexpr size_t steps = 2;
  // The fourth coordinate is time, in steps. It shows a drift that is lost or repeated.
  std::vector<double> start(4 * n), still(3 * n), none(3 * n);
  for (size_t i = 0; i < 3 * n; ++i) start[i] = std::sin(static_cast<double>(i * i));
  const auto at = ctx.logical_data(make_slice(start.data(), n, 4));
  const auto speed = ctx.logical_data(make_slice(still.data(), n, 3));
  const auto pull = ctx.logical_data(make_slice(none.data(), n, 3));
  const auto drift = [] __device__(size_t i, auto at, auto speed, auto pull) {
    for (size_t d = 0; d < 3; ++d) at(i, d) += dt * (speed(i, d) += dt * pull(i, d));
    at(i, 3) += 1;
  };
  const auto attract = [] __device__(size_t i, auto at, auto pull) {
    const auto sum = pull_on(i, at);
    for (size_t d = 0; d < 3; ++d) pull(i, d) = sum[d];
  };
  time_after_warming(state, steps, [&] {
    for (size_t step = 0; step < steps; ++step) {
      ctx.parallel_for(box(n), at.rw(), speed.rw(), pull.read())->*drift;
      ctx.parallel_for(box(n), at.read(), pull.write())->*attract;
    }
    finish(ctx);
  });
  const std::vector<double> last = ctx.wait(at);
  check(std::span(last).last(n), total(state, steps) + steps);
  check_near(ctx.wait(pull).back(), pull_on(n - 1, make_slice(last.data(), n, 3))[2], 1e-9);
}

/// A sparse lower triangle in compressed rows, sorted into levels whose rows are independent.
struct triangle {
  std::vector<double> offsets{0}, columns, values, right;
  std::vector<size_t> levels{0};

  /// Each row needs three of the level before. The solution is all ones.
  explicit triangle(size_t depth) {
    for (size_t level = 0; level < depth; ++level) {
      for (size_t i = 0; i < 1 + level * 7919 % depth; ++i) {
        right.push_back(level == 0 ? 1 : 1.75);
        for (size_t k = 0; k < 3 && level > 0; ++k) {
          const size_t before = levels[level] - levels[level - 1];
          columns.push_back(static_cast<double>(levels[level - 1] + (31 * i + 17 * k) % before));
          values.push_back(0.25);
        }
        offsets.push_back(static_cast<double>(columns.size()));
      }
      levels.push_back(right.size());
    }
  }
};

/// Forward substitution: a long chain of one small kernel, each time over another range.
/// A run scales the right side by one more than the last solution, so `x` counts the runs and keeps any run's error.
template <class Context>
void run_triangular_solve(State& state, const Context& ctx, size_t depth) {
  triangle matrix(depth);
  std::vector<double> zeros(matrix.right.size());
  const auto wrap = [&ctx](std::vector<double>& host) {
    return ctx.logical_data(make_slice(host.data(), host.size()));
  };
  const auto offsets = wrap(matrix.offsets), columns = wrap(matrix.columns), values = wrap(matrix.values);
  const auto right = wrap(matrix.right), x = wrap(zeros);
  const auto substitute = [] __device__(size_t i, auto offsets, auto columns, auto values, auto right, auto x) {
    double sum = right(i) * (x(i) + 1);
    for (auto k = static_cast<size_t>(offsets(i)); k < static_cast<size_t>(offsets(i + 1)); ++k)
      sum -= values(k) * x(static_cast<size_t>(columns(k)));
    x(i) = sum;
  };
  time_after_warming(state, 1, [&] {
    for (size_t level = 0; level < depth; ++level) {
      const box rows({matrix.levels[level], matrix.levels[level + 1]});
      ctx.parallel_for(rows, offsets.read(), columns.read(), values.read(), right.read(), x.rw())->*substitute;
    }
    finish(ctx);
  });
  check(ctx.wait(x), total(state, 1) + 1);
}

namespace {

void add_program(const std::string& name, void (*with_sluice)(State&, const sluice::context&, size_t),
                 void (*without)(State&, const by_hand&, size_t), size_t size) {
  const std::string sized = "program/" + name + "/" + std::to_string(size);
  add_for_each_backend(sized, with_sluice, size);
  add(sized + (processor == needs::gpu ? "/cuda_launch" : "/tbb_parallel_for"), processor,
      [=](State& state) { without(state, {}, size); });
}

[[maybe_unused]] const bool listed = [] {
  constexpr bool on_gpu = processor == needs::gpu;
  for (const size_t side : {65U, on_gpu ? 4097U : 1025U}) add_program("multigrid", run_multigrid, run_multigrid, side);
  for (const size_t bodies : {256U, on_gpu ? 100'000U : 3000U}) add_program("n_body", run_n_body, run_n_body, bodies);
  for (const size_t depth : {100U, 2000U})
    add_program("triangular_solve", run_triangular_solve, run_triangular_solve, depth);
  return true;
}();

}  // namespace
}  // namespace SLUICE_COMPILER
}  // namespace bench::programs

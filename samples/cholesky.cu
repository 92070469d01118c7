// Tiled Cholesky factorization of one partitioned matrix. Usage: cholesky [order [tile size]]
//
// The matrix is filled as a whole, factored tile by tile, and checked as a whole; Sluice moves what each task needs.
// Devices only ever see tiles, so try SLUICE_VIRTUAL_DEVICES=4, and a SLUICE_MEMORY_LIMIT below the matrix's size.
#include <charconv>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <sluice/sluice.hpp>
#include <stdexcept>
#include <string>

#if defined(__CUDACC__) && !defined(WITHOUT_CUDA_LIBRARIES)
#define WITH_CUDA_LIBRARIES
#include <sluice/cublas.hpp>
#include <sluice/cusolver.hpp>
#endif

using namespace sluice;

namespace {

using tile = logical_data<slice<double, 2>>;

constexpr exec_place anywhere = exec_place::device_auto();

#ifdef WITH_CUDA_LIBRARIES

constexpr auto lower = CUBLAS_FILL_MODE_LOWER;
constexpr double one = 1;
constexpr double minus_one = -1;

int rows(slice<const double, 2> a) { return static_cast<int>(a.extent(0)); }
int columns(slice<const double, 2> a) { return static_cast<int>(a.extent(1)); }
/// A tile may lie within a larger copy, so its columns need not be adjacent.
int leading(slice<const double, 2> a) { return static_cast<int>(a.stride(1)); }

void factor_tile(const context& ctx, const tile& a) {
  cusolver_task(ctx, anywhere, a.rw()).set_symbol("potrf")->*[](cusolver_scope solver, auto a) {
    int size = 0;
    check_status(cusolverDnDpotrf_bufferSize(solver, lower, rows(a), a.data_handle(), leading(a), &size));
    return cusolverDnDpotrf(solver, lower, rows(a), a.data_handle(), leading(a), solver.scratch<double>(size), size,
                            solver.scratch<int>(1));
  };
}

void solve_tile(const context& ctx, const tile& l, const tile& b) {
  cublas_task(ctx, anywhere, l.read(), b.rw()).set_symbol("trsm")->*[](cublasHandle_t blas, auto l, auto b) {
    return cublasDtrsm(blas, CUBLAS_SIDE_RIGHT, lower, CUBLAS_OP_T, CUBLAS_DIAG_NON_UNIT, rows(b), columns(b), &one,
                       l.data_handle(), leading(l), b.data_handle(), leading(b));
  };
}

void update_tile(const context& ctx, const tile& a, const tile& b, const tile& c) {
  cublas_task(ctx, anywhere, a.read(), b.read(), c.rw()).set_symbol("gemm")->*
      [](cublasHandle_t blas, auto a, auto b, auto c) {
        return cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, rows(c), columns(c), columns(a), &minus_one, a.data_handle(),
                           leading(a), b.data_handle(), leading(b), &one, c.data_handle(), leading(c));
      };
}

#else

void factor_tile(const context& ctx, const tile& a) {
  ctx.parallel_for(anywhere, box(1), a.rw()).set_symbol("potrf")->*[] __device__(size_t, auto a) {
    for (size_t j = 0; j < a.extent(1); ++j) {
      for (size_t i = j; i < a.extent(0); ++i) {
        for (size_t k = 0; k < j; ++k) a(i, j) -= a(i, k) * a(j, k);
        a(i, j) = i == j ? sqrt(a(j, j)) : a(i, j) / a(j, j);
      }
    }
  };
}

void solve_tile(const context& ctx, const tile& l, const tile& b) {
  const box rows(b.shape().extent(0));
  ctx.parallel_for(anywhere, rows, l.read(), b.rw()).set_symbol("trsm")->*[] __device__(size_t i, auto l, auto b) {
    for (size_t j = 0; j < b.extent(1); ++j) {
      for (size_t k = 0; k < j; ++k) b(i, j) -= b(i, k) * l(j, k);
      b(i, j) /= l(j, j);
    }
  };
}

void update_tile(const context& ctx, const tile& a, const tile& b, const tile& c) {
  ctx.parallel_for(anywhere, c.shape(), a.read(), b.read(), c.rw()).set_symbol("gemm")->*[]
      __device__(size_t i, size_t j, auto a, auto b, auto c) {
        double product = 0;
        for (size_t k = 0; k < a.extent(1); ++k) product += a(i, k) * b(j, k);
        c(i, j) -= product;
      };
}

#endif

/// The lower triangle becomes L, where A = L L'.
void factor(const context& ctx, const partition<slice<double, 2>>& a) {
  for (size_t k = 0; k < a.count(0); ++k) {
    factor_tile(ctx, a(k, k));
    for (size_t i = k + 1; i < a.count(0); ++i) {
      solve_tile(ctx, a(k, k), a(i, k));                                                // A(i, k) /= L(k, k)'
      for (size_t j = k + 1; j <= i; ++j) update_tile(ctx, a(i, k), a(j, k), a(i, j));  // A(i, j) -= L(i, k) L(j, k)'
    }
  }
}

// This matrix has a factor in closed form.
constexpr double decay = 0.999;
double a_at(size_t i, size_t j) { return std::pow(decay, i > j ? i - j : j - i); }
double l_at(size_t i, size_t j) { return a_at(i, j) * (j == 0 ? 1 : std::sqrt(1 - decay * decay)); }

size_t size_from(const std::string& text, const std::string& name) {
  int value = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (problem != std::errc() || *end != '\0' || value < 1)
    throw std::runtime_error("the " + name + " is \"" + text + "\", but must be a whole number from 1 to 2147483647");
  return static_cast<size_t>(value);
}

}  // namespace

int main(int argc, char** argv) try {
  if (const bool asks = argc > 1 && argv[1] == std::string("--help"); asks || argc > 3) {
    std::fprintf(asks ? stdout : stderr, "Usage: cholesky [order [tile size]]\n");
    return asks ? 0 : 2;
  }
  const size_t order = argc > 1 ? size_from(argv[1], "order") : 1000;
  const size_t edge = argc > 2 ? size_from(argv[2], "tile size") : 128;

  const context ctx;
  const auto matrix = ctx.logical_data(shape_of<slice<double, 2>>(order, order)).set_symbol("A");
  const auto squares = ctx.logical_data(shape_of<scalar_view<double>>()).set_symbol("squared error");
  const partition a(matrix, tiles(edge));

  ctx.parallel_for(exec_place::host(), matrix.shape(), matrix.write()).set_symbol("fill")->*
      [](size_t i, size_t j, auto a) { a(i, j) = a_at(i, j); };
  factor(ctx, a);
  ctx.parallel_for(exec_place::host(), matrix.shape(), matrix.read(), squares.reduce(reducer::sum<double>{}))
          .set_symbol("check")
          ->*[](size_t i, size_t j, auto l, double& squares) {
                if (i >= j) squares += std::pow(l(i, j) - l_at(i, j), 2);
              };

  // Each row of L has length 1.
  const double error = std::sqrt(ctx.wait(squares) / static_cast<double>(order));
  const statistics counted = ctx.statistics();
  std::printf("order %zu in %zu x %zu tiles\ndevices: %d\nrelative error: %.2g\n", order, a.count(0), a.count(1),
              ctx.device_count(), error);
  std::printf("bytes moved: %" PRIu64 "\nmost bytes on a device: %" PRIu64 "\nevictions: %" PRIu64 "\n",
              counted.bytes_copied, counted.peak_device_bytes, counted.evictions);
  return error < 1e-9 ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}

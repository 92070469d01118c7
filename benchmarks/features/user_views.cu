// A sparse product whose matrix is one datum of a struct, beside one whose arrays are separate data.
#include <numeric>
#include <vector>

#include "steps.hpp"

namespace bench {
inline namespace SLUICE_COMPILER {
namespace features::user_views {

struct csr {
  slice<std::size_t> offsets;
  slice<std::size_t> columns;
  slice<double> values;
};
SLUICE_VIEW(csr, offsets, columns, values);

SLUICE_HOST_DEVICE inline double row_times(std::size_t row, slice<const std::size_t> offsets,
                                           slice<const std::size_t> columns, slice<const double> values,
                                           slice<const double> x) {
  double sum = 0;
  for (std::size_t k = offsets(row); k < offsets(row + 1); ++k) sum += values(k) * x(columns(k));
  return sum;
}

using vector = logical_data<slice<double>>;

void add_product(const context& ctx, const logical_data<csr>& a, const vector& x, const vector& y) {
  ctx.parallel_for(y.shape(), a.read(), x.read(), y.rw())->*[] __device__(size_t i, csr a, auto x, auto y) {
    y(i) += row_times(i, a.offsets, a.columns, a.values, x);
  };
}

struct separate_arrays {
  logical_data<slice<std::size_t>> offsets;
  logical_data<slice<std::size_t>> columns;
  vector values;
};

void add_product(const context& ctx, const separate_arrays& a, const vector& x, const vector& y) {
  ctx.parallel_for(y.shape(), a.offsets.read(), a.columns.read(), a.values.read(), x.read(), y.rw())
          ->*[] __device__(size_t i, auto offsets, auto columns, auto values, auto x, auto y) {
                y(i) += row_times(i, offsets, columns, values, x);
              };
}

void multiply(State& state, std::size_t rows, bool is_struct) {
  constexpr std::size_t per_row = 5;
  std::vector<std::size_t> offsets(rows + 1);
  std::vector<std::size_t> columns(rows * per_row);
  std::vector<double> values(columns.size());
  std::vector<double> host_x(rows);
  std::vector<double> host_y(rows);
  std::vector<double> product(rows);
  std::iota(host_x.begin(), host_x.end(), 0.0);
  for (std::size_t k = 0; k < columns.size(); ++k) {
    const std::size_t row = k / per_row;
    offsets[row + 1] = k + 1;
    columns[k] = (row + k % per_row) % rows;
    values[k] = static_cast<double>(k % 3);
    product[row] += values[k] * host_x[columns[k]];
  }

  const context ctx{options{.backend = chosen_backend}};
  const vector x = ctx.logical_data(host_x);
  const vector y = ctx.logical_data(host_y);
  const auto time = [&](const auto& a) {
    time_after_warming(state, array_batch, [&] {
      for (std::size_t pass = 0; pass < array_batch; ++pass) add_product(ctx, a, x, y);
      finish(ctx);
    });
  };
  if (is_struct) {
    time(ctx.logical_data(csr{make_slice(offsets.data(), offsets.size()), make_slice(columns.data(), columns.size()),
                              make_slice(values.data(), values.size())}));
  } else {
    time(separate_arrays{ctx.logical_data(offsets), ctx.logical_data(columns), ctx.logical_data(values)});
  }
  ctx.finalize();
  for (std::size_t row = 0; row < rows; ++row)
    check(host_y[row], product[row] * total_with_warming(state, array_batch));
}

[[maybe_unused]] const bool listed = [] {
  add_with_and_without("user_view", "separate_slices", {std::size_t{1} << 10, std::size_t{1} << 21}, multiply);
  return true;
}();

}  // namespace features::user_views
}  // namespace SLUICE_COMPILER
}  // namespace bench

#pragma once

#include "sparse/matrix.hpp"

namespace sparse {

/// Throws matrix_error unless `a` is square and symmetric, and its principal minors of order 1 and 2 are positive.
/// A matrix that passes may still not be positive definite; the solver has to watch for that.
void check_suitable_for_cg(const coordinate_matrix& a);

}  // namespace sparse

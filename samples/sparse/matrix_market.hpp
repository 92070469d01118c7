// Reads real and integer matrices in the Matrix Market format: general or symmetric, coordinate or array.
#pragma once

#include <filesystem>
#include <string_view>

#include "sparse/matrix.hpp"

namespace sparse {

/// Entries at one position are summed. A symmetric matrix may be stored in either triangle, and comes back with both.
/// Throws matrix_error.
coordinate_matrix parse_matrix_market(std::string_view text);

coordinate_matrix read_matrix_market_file(const std::filesystem::path& path);

}  // namespace sparse

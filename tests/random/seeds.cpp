#include "seeds.hpp"

#include <charconv>
#include <cstdlib>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace random_programs {
namespace {

std::optional<std::uint64_t> number_in(std::string_view text) {
  std::uint64_t value = 0;
  const char* const end = std::to_address(text.end());
  const auto [stop, problem] = std::from_chars(std::to_address(text.begin()), end, value);
  if (problem != std::errc{} || stop != end) return std::nullopt;
  return value;
}

}  // namespace

seed_range chosen_seeds() {
  const char* const variable = std::getenv("SLUICE_TEST_SEEDS");
  if (variable == nullptr || *variable == '\0') return default_seeds;
  const std::string_view text = variable;
  const std::size_t dash = text.find('-');
  const auto first = number_in(text.substr(0, dash));
  const auto last = dash == std::string_view::npos ? first : number_in(text.substr(dash + 1));
  if (!first || !last || *first > *last) {
    throw std::invalid_argument("SLUICE_TEST_SEEDS is \"" + std::string(text) + "\". Set it like 17 or 1000-1999.");
  }
  return {*first, *last};
}

}  // namespace random_programs

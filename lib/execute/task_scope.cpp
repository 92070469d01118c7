#include "execute/task_scope.hpp"

#include <sluice/error.hpp>

#include "graph/bounds.hpp"

namespace sluice::detail {

void reject_index(const bounds_fault& fault) {
  const task_scope* const scope = task_scope::current();
  for (std::size_t i = 0; scope != nullptr && i < scope->names().size(); ++i) {
    if (is_in(fault, scope->views()[i])) throw usage_error(describe(fault, describe(scope->names()[i])) + ".");
  }
  throw usage_error(describe(fault, "a slice") + ".");
}

}  // namespace sluice::detail

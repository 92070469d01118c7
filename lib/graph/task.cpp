#include "graph/task.hpp"

namespace sluice::detail {

small_vector<datum_use, 6> merged_uses(const task& of) {
  small_vector<datum_use, 6> uses;
  for (const auto& [data, mode, next_use] : of.accesses) {
    if (data->last_position >= uses.size() || uses[data->last_position].data != data) {
      data->last_position = uses.size();
      uses.emplace_back(data, reads(mode), writes(mode));
    } else {
      uses[data->last_position].reads |= reads(mode);
      uses[data->last_position].writes |= writes(mode);
    }
  }
  return uses;
}

}  // namespace sluice::detail

// The evaluator's data. A part is only a name for some elements of its whole.
#pragma once

#include <cstddef>
#include <vector>

#include "program.hpp"

namespace random_programs {

class variables {
 public:
  explicit variables(const std::vector<datum>& data) : data_(&data), wholes_(data.size()) {
    for (data_id id = 0; id < data.size(); ++id) {
      if (data[id].whole == id) wholes_[id].values.resize(data[id].size());
      ++wholes_[data[id].whole].handles;
    }
  }

  /// Of a scalar, or the word that a token guards.
  word& value_of(data_id id) { return wholes_[id].values[0]; }
  [[nodiscard]] word value_of(data_id id) const { return wholes_[id].values[0]; }

  [[nodiscard]] std::vector<word> values_of(data_id id) const {
    const datum& data = (*data_)[id];
    const std::vector<word>& all = wholes_[data.whole].values;
    if (data.whole == id) return all;
    std::vector<word> values;
    values.reserve(data.size());
    data.bounds().for_each_position((*data_)[data.whole].extents, [&](std::size_t at) { values.push_back(all[at]); });
    return values;
  }

  void store(data_id id, const std::vector<word>& values) {
    const datum& data = (*data_)[id];
    std::vector<word>& all = wholes_[data.whole].values;
    auto next = values.begin();
    data.bounds().for_each_position((*data_)[data.whole].extents, [&](std::size_t at) { all[at] = *next++; });
  }

  /// Whether any of its elements has.
  [[nodiscard]] bool has_failed(data_id id) const { return wholes_[owner_of(id)].failed.touches(marked_by(id)); }

  void note_write(data_id id, bool fails) {
    whole& owner = wholes_[owner_of(id)];
    fails ? owner.failed.add(marked_by(id)) : owner.failed.remove(marked_by(id));
    owner.discarded.remove(marked_by(id));
  }

  void discard(data_id id) { wholes_[(*data_)[id].whole].discarded.add((*data_)[id].bounds()); }

  /// The positions of a whole's elements that have failed or have been discarded.
  [[nodiscard]] std::vector<std::size_t> lost_in(data_id id) const {
    std::vector<std::size_t> lost;
    if ((*data_)[id].size() == 0) return lost;
    for (const region_set* const set : {&wholes_[id].failed, &wholes_[id].discarded}) {
      for (const region& each : set->pieces())
        each.for_each_position((*data_)[id].extents, [&lost](std::size_t at) { lost.push_back(at); });
    }
    return lost;
  }

  void drop(data_id id) { --wholes_[(*data_)[id].whole].handles; }
  /// To the whole or to any part of it.
  [[nodiscard]] bool has_handle(data_id id) const { return wholes_[id].handles > 0; }

 private:
  struct whole {
    std::vector<word> values;
    region_set failed;
    region_set discarded;
    std::size_t handles = 0;
  };

  // Data without elements can fail too, each by itself.
  [[nodiscard]] data_id owner_of(data_id id) const { return (*data_)[id].size() == 0 ? id : (*data_)[id].whole; }
  [[nodiscard]] region marked_by(data_id id) const {
    return (*data_)[id].size() == 0 ? region{} : (*data_)[id].bounds();
  }

  const std::vector<datum>* data_;
  std::vector<whole> wholes_;
};

}  // namespace random_programs

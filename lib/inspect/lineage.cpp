#include "inspect/lineage.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace sluice::detail {

std::vector<origin> origins_of(const std::shared_ptr<watched_datum>& read) {
  const std::shared_ptr<watched_datum> whole = read->bounds.rank > 0 ? read->whole.lock() : read;
  if (!whole->written_by_parts.is_cut() && whole == read) return {{read, read->version}};
  std::vector<origin> found;
  std::unordered_set<const origin*> seen;
  whole->written_by_parts.look(read->bounds, [&](const region& /*piece*/, const std::shared_ptr<origin>& by_part) {
    if ((by_part || whole->has_value) && seen.insert(by_part.get()).second)
      found.push_back(by_part ? *by_part : origin{whole, whole->version});
  });
  return found;
}

std::vector<std::shared_ptr<watched_datum>> note_write(const std::shared_ptr<watched_datum>& written) {
  written->has_value = true;
  const bool is_part = written->bounds.rank > 0;
  if (!is_part && !written->written_by_parts.is_cut()) return {};
  const auto made = is_part ? std::make_shared<origin>(origin{written, written->version}) : nullptr;
  written->as_origin = made;

  std::vector<std::shared_ptr<watched_datum>> superseded;
  auto& origins = (is_part ? written->whole.lock() : written)->written_by_parts;
  origins.change(written->bounds, [&](const region& /*piece*/, std::shared_ptr<origin>& by_part) {
    const std::shared_ptr<origin> old = std::exchange(by_part, made);
    if (old.use_count() == 1 && old->written != written) superseded.push_back(old->written);
  });
  if (!is_part) origins.reset();
  return superseded;
}

}  // namespace sluice::detail

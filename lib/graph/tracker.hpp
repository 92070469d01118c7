// Infers dependencies. Tasks, copies and the reuse of memory are all ordered here.
#pragma once

#include <algorithm>
#include <bit>
#include <span>

#include "support/ids.hpp"
#include "support/small_vector.hpp"

namespace sluice::detail {

using op_list = small_vector<op_id, 6>;

/// The last write to one piece of memory, and the reads since.
class access_history {
 public:
  /// Orders a read after the last write. Operations below `horizon` all stand for each other.
  void read(op_id reader, op_list& predecessors, op_id horizon) {
    if (writer_ != op_id::none) predecessors.push_back(writer_);
    if (readers_.size() >= pruned_from && std::has_single_bit(readers_.size())) forget_readers_below(horizon);
    readers_.push_back(reader);
  }

  /// Orders a write after the reads since the last one, which each follow it, or else after that write.
  void write(op_id writer, op_list& predecessors) {
    for (const op_id reader : readers_) predecessors.push_back(reader);
    if (readers_.empty() && writer_ != op_id::none) predecessors.push_back(writer_);
    readers_.clear();
    writer_ = writer;
  }

  /// Makes the next write follow all that `other` has seen too.
  void absorb(const access_history& other) {
    readers_.append(other.readers_);
    if (other.writer_ != op_id::none) readers_.push_back(other.writer_);
  }
  void sort_readers() { readers_.sort_and_deduplicate(); }

  /// Lets one operation stand for all readers below `horizon`, so that histories that mean the same are equal.
  void simplify(op_id horizon) {
    op_id* const recent = std::lower_bound(readers_.begin(), readers_.end(), horizon);
    if (recent == readers_.begin()) return;
    readers_[0] = op_id{index_of_id(horizon) - 1};
    if (recent != readers_.begin() + 1) readers_.erase_from(std::copy(recent, readers_.end(), readers_.begin() + 1));
  }
  friend bool operator==(const access_history&, const access_history&) = default;

  [[nodiscard]] op_id writer() const { return writer_; }
  [[nodiscard]] std::span<const op_id> readers() const { return readers_; }
  [[nodiscard]] op_id latest() const { return readers_.empty() ? writer_ : readers_[readers_.size() - 1]; }

 private:
  static constexpr std::size_t pruned_from = 64;

  // Keeps one of them. Pruning only when it frees half the list keeps the cost per read constant.
  void forget_readers_below(op_id horizon) {
    op_id* const recent = std::lower_bound(readers_.begin(), readers_.end(), horizon);
    if (recent - readers_.begin() < readers_.end() - recent) return;
    readers_.erase_from(std::copy(recent - 1, readers_.end(), readers_.begin()));
  }

  op_id writer_ = op_id::none;
  small_vector<op_id, 4> readers_;
};

}  // namespace sluice::detail

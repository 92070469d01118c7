// The tasks that inspection adds to a program.
#pragma once

#include <memory>

#include "execute/accelerator.hpp"
#include "inspect/session.hpp"

namespace sluice::detail {

datum_form form_of(const datum& data);

/// The datum must have content, and an instance in the memory. Each task runs where that memory is.
class probe_maker {
 public:
  /// `gpu` is null on the CPU back ends.
  probe_maker(std::shared_ptr<session> told, accelerator* gpu) : session_(std::move(told)), gpu_(gpu) {}

  /// Writes the filler over the datum.
  [[nodiscard]] task fill(datum& data, const datum_form& form, memory_id memory) const;
  /// Reports the datum's digest.
  [[nodiscard]] task probe(datum& data, const datum_form& form, memory_id memory, probe_id id, bool checks) const;
  /// The same on the host, with a copy of the value.
  [[nodiscard]] task snapshot(datum& data, const std::shared_ptr<watched_datum>& watched, probe_id id,
                              bool checks) const;

 private:
  [[nodiscard]] bool is_on_gpu(memory_id memory) const { return gpu_ != nullptr && memory != memory_id::host; }
  void launch_on_gpu(task& made, probe_body body) const;

  std::shared_ptr<session> session_;
  accelerator* gpu_;
};

}  // namespace sluice::detail

#pragma once

#include <vector>

namespace sluice::command {

struct devices_request {
  bool as_json = false;
  std::vector<int> attributes;  ///< Values of `cudaDeviceAttr`.
};

void list_devices(const devices_request& request);

}  // namespace sluice::command

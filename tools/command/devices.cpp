#include "devices.hpp"

#include <iostream>
#include <sluice/devices.hpp>

#include "graph/labels.hpp"
#include "json.hpp"

namespace sluice::command {
namespace {

json device_json(const device_info& device, const std::vector<int>& attributes) {
  const bool is_gpu = device.kind == device_kind::gpu;
  json entry{{"kind", is_gpu ? "gpu" : "cpu"},
             {"name", device.name},
             {"free_memory", device.free_memory},
             {"total_memory", device.total_memory},
             {"multiprocessors", device.multiprocessors},
             {"conditional_nodes", device.supports_conditional_nodes}};
  if (!device.why_no_gpu.empty()) entry["why_no_gpu"] = device.why_no_gpu;
  if (!is_gpu) return entry;
  entry["ordinal"] = device.ordinal;
  entry["compute_capability"] = {device.compute_major, device.compute_minor};
  entry["pci_bus_id"] = device.pci_bus_id;
  for (const int id : attributes) entry["attributes"][std::to_string(id)] = device.attribute(id);
  return entry;
}

void print_device(const device_info& device, const std::vector<int>& attributes) {
  const bool is_gpu = device.kind == device_kind::gpu;
  std::cout << (is_gpu ? "GPU " + std::to_string(device.ordinal) : "CPU") << ": " << device.name << '\n'
            << "  memory:             " << detail::describe_bytes(device.total_memory) << '\n'
            << "  free:               " << detail::describe_bytes(device.free_memory) << '\n'
            << (is_gpu ? "  multiprocessors:    " : "  threads:            ") << device.multiprocessors << '\n';
  if (!device.why_no_gpu.empty()) std::cout << "No GPU: " << device.why_no_gpu << '\n';
  if (!is_gpu) return;
  std::cout << "  compute capability: " << device.compute_major << '.' << device.compute_minor << '\n'
            << "  PCI bus id:         " << device.pci_bus_id << '\n'
            << "  conditional nodes:  " << (device.supports_conditional_nodes ? "yes" : "no") << '\n';
  for (const int id : attributes) {
    const int value = device.attribute(id);
    std::cout << "  attribute " << id << ": " << value << '\n';
  }
}

}  // namespace

void list_devices(const devices_request& request) {
  json all = json::array();
  for (const device_info& device : devices()) {
    request.as_json ? all.push_back(device_json(device, request.attributes)) : print_device(device, request.attributes);
  }
  if (request.as_json) std::cout << json_text(all);
}

}  // namespace sluice::command

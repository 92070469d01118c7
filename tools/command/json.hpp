#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "dump/events.hpp"

namespace sluice::command {

using json = nlohmann::ordered_json;

/// Users' names need not be UTF-8, but JSON must.
inline std::string json_text(const json& value) {
  return value.dump(2, ' ', false, json::error_handler_t::replace) + '\n';
}

inline json json_of(const detail::task_info& task) {
  return {{"kind", task.kind}, {"name", task.name}, {"file", task.site.file}, {"line", task.site.line}};
}

inline json json_of(const detail::datum_info& datum) {
  return {{"name", datum.name},
          {"element", datum.type.element.name},
          {"shape", datum.type.shape},
          {"file", datum.site.file},
          {"line", datum.site.line}};
}

}  // namespace sluice::command

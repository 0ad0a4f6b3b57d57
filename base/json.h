// JSON as Perfcast writes it.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace perfcast::base {

// Bytes that are not UTF-8 become U+FFFD.
inline std::string json_text(const nlohmann::json& json, int indent = -1) {
  return json.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace perfcast::base

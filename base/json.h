// JSON as Perfcast writes it.
#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace perfcast::base {

// Bytes that are not UTF-8 become U+FFFD.
inline std::string json_text(const nlohmann::json& json, int indent = -1) {
  return json.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

// On one line, with a space after each comma and colon, and a whole number without a fraction.
inline std::string json_line(const nlohmann::ordered_json& json) {
  // With an indent of 0, each value ends its line. No string holds a line end.
  const std::string lines = json.dump(0, ' ', false, nlohmann::json::error_handler_t::replace);
  std::string line;
  for (std::string_view rest = lines; !rest.empty();) {
    std::string_view piece = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(piece.size() + 1, rest.size()));
    const bool has_comma = piece.ends_with(',');
    piece.remove_suffix(has_comma);
    if (piece.ends_with(".0")) piece.remove_suffix(2);
    line.append(piece).append(has_comma ? ", " : "");
  }
  return line;
}

}  // namespace perfcast::base

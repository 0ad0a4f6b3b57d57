#include "collector/formats/extrap/names.h"

#include <fmt/core.h>

#include <cctype>
#include <charconv>

#include "base/text.h"

namespace perfcast::collector {

std::string to_extrap_name(std::string_view word) {
  std::string name;
  for (const unsigned char byte : word) {
    if (std::isalnum(byte) || byte == '_' || byte == '.' || (byte == '-' && !name.empty()))
      name += static_cast<char>(byte);
    else
      name += fmt::format("%{:02X}", byte);
  }
  return name;
}

std::string from_extrap_name(std::string_view name) {
  std::string word;
  for (size_t at = 0; at < name.size(); ++at) {
    unsigned char byte = 0;
    const char* digits = name.data() + at + 1;
    const bool escaped = name[at] == '%' && at + 2 < name.size() &&
                         std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    word += escaped ? static_cast<char>(byte) : name[at];
    if (escaped) at += 2;
  }
  return word;
}

std::string callpath_of(const base::Params& words) {
  std::string callpath;
  for (const auto& [name, value] : words)
    callpath +=
        fmt::format("{}{}={}", callpath.empty() ? "" : ",", to_extrap_name(name), to_extrap_name(value));
  return callpath;
}

std::optional<base::Params> words_in_callpath(std::string_view callpath) {
  base::Params words;
  for (const std::string& pair : base::split(callpath, ',')) {
    const size_t equals = pair.find('=');
    if (equals == 0 || equals == std::string::npos) return std::nullopt;
    words[from_extrap_name(pair.substr(0, equals))] = from_extrap_name(pair.substr(equals + 1));
  }
  if (words.empty() || callpath_of(words) != callpath) return std::nullopt;
  std::erase_if(words, [](const auto& word) { return word.second.empty(); });
  return words;
}

}  // namespace perfcast::collector

// Names and cells as words, whatever their letter case.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

#include "base/text.h"

namespace perfcast::base {

// "exitcode" for "Exit Code", "exit_code" and "ExitCode".
inline std::string squeezed(std::string_view text) {
  std::string word = in_lower_case(text);
  std::erase_if(word, [](char c) { return c == ' ' || c == '_' || c == '-' || c == '.' || c == ':'; });
  return word;
}

inline bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// How R, pandas and spreadsheets write an empty cell.
inline bool is_missing_value(std::string_view cell) {
  return is_among(in_lower_case(cell), {"", "na", "n/a", "#n/a", "nan", "nat", "<na>", "null", "none"});
}

}  // namespace perfcast::base

#include "collector/printed/suggestion.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "base/text.h"
#include "collector/output/escapes.h"
#include "collector/output/progress_pattern.h"

namespace perfcast::collector {
namespace {

constexpr size_t lines_shown = 5;
constexpr size_t widest_line = 160;
constexpr size_t fewest_rising_lines = 3;
// A pattern starts with so many of the words ahead of its number.
constexpr size_t longest_prefix = 30;

std::vector<std::string> lines_of(std::string_view output) {
  std::vector<std::string> lines(1);
  const auto add = [&](char byte) {
    if (lines.back().size() < widest_line)
      lines.back() += static_cast<unsigned char>(byte) < ' ' ? ' ' : byte;
  };
  Escapes().scan(output, add, [&] { lines.emplace_back(); });
  std::erase_if(lines, [](const std::string& line) { return base::trimmed(line).empty(); });
  return lines;
}

std::string as_pattern(std::string text) {
  RE2::GlobalReplace(&text, R"([\\.^$|?*+()\[\]{}])", R"(\\\0)");
  RE2::GlobalReplace(&text, "'", ".");
  RE2::GlobalReplace(&text, R"(\s+)", " +");
  return text;
}

}  // namespace

std::string suggest_pattern(std::string_view output) {
  // A clock's time or a date is no position.
  static const RE2 next_number(R"(([^\d]*)(\d+(?:[-:/]\d+)+(?:[.,]\d+)?|\d+(?:\.\d+)?(?:[eEdD][-+]?\d+)?))");
  std::map<std::string, std::vector<double>> columns;  // by the text ahead of the number
  for (const std::string& line : lines_of(output)) {
    re2::StringPiece rest(line);
    std::string before;
    std::string digits;
    for (bool is_first = true; RE2::Consume(&rest, next_number, &before, &digits); is_first = false) {
      const std::optional<double> value = printed_number(digits);
      const bool has_word = RE2::PartialMatch(before, "[A-Za-z]");
      const std::string words(
          base::trimmed(before.substr(before.size() - std::min(before.size(), longest_prefix))));
      if (value && (has_word || is_first))
        columns[(has_word ? "" : "^ *") + as_pattern(words) + (words.empty() ? "" : " *")].push_back(*value);
    }
  }
  // Whole numbers are likelier to count than to measure.
  std::pair<bool, size_t> best(false, 0);
  std::string pattern;
  for (const auto& [prefix, values] : columns) {
    const bool is_whole =
        std::ranges::all_of(values, [](double value) { return value == std::trunc(value); });
    const std::pair rank(is_whole, values.size());
    if (values.size() < fewest_rising_lines || !std::ranges::is_sorted(values) ||
        values.front() == values.back() || rank <= best)
      continue;
    best = rank;
    pattern = prefix + (is_whole ? R"((\d+))" : R"(([-+.\deEdD]+))");
  }
  return pattern;
}

std::string last_lines(std::string_view output) {
  const std::vector<std::string> lines = lines_of(output);
  std::string text;
  for (size_t i = lines.size() - std::min(lines.size(), lines_shown); i < lines.size(); ++i)
    text += "  | " + lines[i] + "\n";
  return text;
}

}  // namespace perfcast::collector

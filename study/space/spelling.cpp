#include "study/space/spelling.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <span>

namespace perfcast::study {
namespace {

constexpr size_t longest_word = 200;
constexpr size_t choices_shown = 20;

// Letters added, dropped, changed or swapped with the next. Their case does not count.
size_t distance(std::string_view a, std::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) ==
           std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector table(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t& cell = table[i][j];
      cell = i == 0 || j == 0
                 ? i + j
                 : std::min({table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + !same(i, j)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) cell = std::min(cell, table[i - 2][j - 2] + 1);
    }
  }
  return table[a.size()][b.size()];
}

}  // namespace

std::optional<std::string> nearest_word(std::string_view word, const std::vector<std::string>& words) {
  std::optional<std::string> nearest;
  size_t least = longest_word;
  for (const std::string& other : words) {
    const size_t length = std::max(word.size(), other.size());
    const size_t edits = length > longest_word ? length : distance(word, other);
    if (edits >= least || edits > length / 3) continue;
    nearest = other;
    least = edits;
  }
  return nearest;
}

std::string suggestion(std::string_view word, const std::vector<std::string>& words) {
  if (const auto nearest = nearest_word(word, words)) return fmt::format("did you mean {}?", *nearest);
  if (words.empty()) return "";
  return fmt::format("the choices are: {}{}",
                     fmt::join(std::span(words).first(std::min(words.size(), choices_shown)), ", "),
                     words.size() > choices_shown ? ", ..." : "");
}

}  // namespace perfcast::study

#include "study/recipe/absent.h"

#include <re2/re2.h>

#include <algorithm>

#include "study/recipe/placeholders.h"

namespace perfcast::study {
namespace {

constexpr const char* word_ends = " \t\n;&|<>()`";

struct Extent {
  size_t begin = 0;
  size_t end = 0;
};

bool is_absent(const std::string& name, const Recipe& recipe, const base::Params& params) {
  return recipe.conditional.contains(name) && !params.contains(name);
}

// Quotes count only where the word both opens and closes them, so this finds the words inside sh -c '...'
// too.
Extent word_around(std::string_view line, size_t offset) {
  Extent word{line.find_last_of(word_ends, offset) + 1,
              std::min(line.find_first_of(word_ends, offset), line.size())};
  for (const char quote : {'\'', '"'}) {
    const std::string_view before = line.substr(word.begin, offset - word.begin);
    const std::string_view after = line.substr(offset, word.end - offset);
    const bool opens = std::ranges::count(before, quote) % 2 == 1;
    const bool closes = std::ranges::count(after, quote) % 2 == 1;
    if (opens && !closes) word.begin += before.rfind(quote) + 1;
    if (closes && !opens)
      word.end = offset + after.rfind(quote) - (after[after.rfind(quote) - 1] == '\\' ? 1 : 0);
  }
  return word;
}

// Where the option begins that the word is, or whose value it is. The blanks before it belong to it.
std::optional<size_t> option_start(std::string_view line, const Extent& word) {
  static const RE2 option(R"([\\"']*-.*)", RE2::Latin1);
  static const RE2 value(R"([\\"']*\{.*)", RE2::Latin1);
  static const RE2 last_flag(R"((?:^|[\s"'])(--?[A-Za-z][\w.-]*(?:[ \t]|\\\n)+)$)", RE2::Latin1);
  // The shell's own test is how a line asks whether there is a value.
  static const RE2 last_test(R"((?:^|[\s;&|("'])(?:\[\[?|test|!)\s+-\w\s+$)", RE2::Latin1);
  const std::string text(line.substr(word.begin, word.end - word.begin));
  const std::string before(line.substr(0, word.begin));
  std::string flag;
  if (!RE2::FullMatch(text, option) &&
      (!RE2::FullMatch(text, value) || !RE2::PartialMatch(before, last_flag, &flag) ||
       RE2::PartialMatch(before, last_test)))
    return std::nullopt;
  return std::string_view(before).substr(0, before.size() - flag.size()).find_last_not_of(" \t") + 1;
}

std::string without_options(std::string line, const Recipe& recipe, const base::Params& params) {
  const std::vector<Placeholder> placeholders = placeholders_in(line);
  size_t kept_up_to = line.size();
  for (size_t i = placeholders.size(); i-- > 0;) {
    if (placeholders[i].offset >= kept_up_to) continue;
    const Extent word = word_around(line, placeholders[i].offset);
    if (!has_only_absent(std::string_view(line).substr(word.begin, word.end - word.begin), recipe, params))
      continue;
    const std::optional<size_t> start = option_start(line, word);
    if (!start) continue;
    line.erase(*start, word.end - *start);
    kept_up_to = *start;
  }
  return line;
}

// Unlike an empty value, which is a word of its own.
std::string without_placeholders(std::string_view line, const Recipe& recipe, const base::Params& params) {
  base::Params empty = with_otherwise(recipe, params);
  std::erase_if(empty,
                [&](const auto& entry) { return !entry.second.empty() || params.contains(entry.first); });
  return fill_text(line, empty);
}

}  // namespace

base::Params with_otherwise(const Recipe& recipe, base::Params params) {
  params.insert(recipe.otherwise.begin(), recipe.otherwise.end());
  for (const std::string& name : recipe.conditional) params.try_emplace(name);
  return params;
}

bool has_only_absent(std::string_view text, const Recipe& recipe, const base::Params& params) {
  const std::vector<Placeholder> placeholders = placeholders_in(text);
  return !placeholders.empty() && std::ranges::all_of(placeholders, [&](const Placeholder& placeholder) {
    return is_absent(placeholder.name, recipe, params) && !recipe.otherwise.contains(placeholder.name);
  });
}

std::string line_without_absent(std::string line, const Recipe& recipe, const base::Params& params) {
  if (recipe.conditional.empty()) return line;
  return without_placeholders(without_options(std::move(line), recipe, params), recipe, params);
}

std::optional<std::string> value_without_absent(const std::string& value, const Recipe& recipe,
                                                const base::Params& params) {
  const std::string rest = without_options(value, recipe, params);
  if (has_only_absent(rest, recipe, params) || (rest.empty() && !value.empty())) return std::nullopt;
  return without_placeholders(rest, recipe, params);
}

}  // namespace perfcast::study

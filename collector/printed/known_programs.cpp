#include "collector/printed/known_programs.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "collector/output/progress_pattern.h"
#include "collector/programs.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;

constexpr size_t largest_table_bytes = 1 << 20;

class EntryReader {
 public:
  explicit EntryReader(fs::path file) : file_(std::move(file)) {}

  KnownProgram read(std::string_view name, const toml::node& node) const {
    if (!node.is_table()) refuse(node, fmt::format("{} is no table", name), "begin each program with [NAME]");
    KnownProgram entry{.name = std::string(name)};
    const std::map<std::string_view, KnownProgram::Pattern*> patterns{{"program", &entry.program},
                                                                      {"log", &entry.log},
                                                                      {"position", &entry.position},
                                                                      {"variable", &entry.variable},
                                                                      {"unsure", &entry.unsure},
                                                                      {"printed_total", &entry.printed_total},
                                                                      {"printed_exit", &entry.printed_exit}};
    const std::map<std::string_view, std::string*> texts{
        {"input", &entry.input}, {"column", &entry.column}, {"hint", &entry.hint}};
    const std::map<std::string_view, std::vector<std::string>*> options{
        {"input_options", &entry.input_options},
        {"folder_options", &entry.folder_options},
        {"variable_options", &entry.variable_options}};
    for (const auto& [key, value] : *node.as_table()) {
      if (patterns.contains(key)) {
        *patterns.at(key) = pattern(value, key == "variable"                             ? 2
                                           : key == "position" || key == "printed_total" ? 1
                                                                                         : 0);
      } else if (options.contains(key)) {
        for (const toml::node& word : list(value)) options.at(key)->push_back(text(word));
      } else if (texts.contains(key)) {
        *texts.at(key) = text(value);
      } else if (key == "total" || key == "length") {
        entry.is_length = key == "length";
        for (const toml::node& one : list(value)) entry.terms.push_back(term(one));
      } else {
        refuse(value, fmt::format("there is no key {}", key.str()), "docs/printed-progress.md lists them");
      }
    }
    if (!entry.program || (!entry.position && entry.column.empty()))
      refuse(node, fmt::format("{} lacks a pattern", name), "give `program`, and `position` or `column`");
    return entry;
  }

 private:
  [[noreturn]] void refuse(const toml::node& node, const std::string& what, const std::string& fix) const {
    throw base::BadInput(fmt::format("{}:{}: {}", file_.string(), node.source().begin.line, what), fix);
  }

  std::string text(const toml::node& node) const {
    if (!node.is_string()) refuse(node, "a text is expected", "put it in single quotes");
    return node.as_string()->get();
  }

  const toml::array& list(const toml::node& node) const {
    if (!node.is_array()) refuse(node, "a list is expected", "put it in square brackets");
    return *node.as_array();
  }

  KnownProgram::Pattern pattern(const toml::node& node, int groups) const {
    auto regex = std::make_shared<RE2>(text(node), RE2::Quiet);
    if (!regex->ok()) refuse(node, regex->error(), "write it in RE2's syntax");
    if (regex->NumberOfCapturingGroups() < groups)
      refuse(node, "the pattern has too few groups", "put what it is to read in parentheses");
    return regex;
  }

  KnownProgram::Term term(const toml::node& node) const {
    const toml::array& pair = list(node);
    if (pair.size() != 2 || !pair[1].is_number())
      refuse(node, "that is no term", "write ['PATTERN', FACTOR]");
    return {pattern(pair[0], 1), pair[1].value_or(1.0)};
  }

  fs::path file_;
};

void add_table(const fs::path& file, std::string_view text, std::vector<KnownProgram>& programs) {
  toml::table table;
  try {
    table = toml::parse(text);
  } catch (const toml::parse_error& fault) {
    throw base::BadInput(
        fmt::format("{}:{}: {}", file.string(), fault.source().begin.line, fault.description()),
        "write it in TOML");
  }
  for (const auto& [name, node] : table) {
    std::erase_if(programs, [&key = name](const KnownProgram& known) { return known.name == key.str(); });
    programs.insert(programs.begin(), EntryReader(file).read(name, node));
  }
}

std::optional<std::string> value_of(const std::vector<std::string>& options,
                                    const std::vector<std::string>& words) {
  const auto option = std::ranges::find_first_of(words, options);
  return words.end() - option > 1 ? std::optional(option[1]) : std::nullopt;
}

// As ${NAME}, or as $N for a name of one letter.
std::string substituted(const std::string& line, const std::map<std::string, std::string>& variables) {
  static const RE2 use(R"(([^$]*)\$(?:\{(\w+)\}|(\w)))");
  std::string text;
  re2::StringPiece rest(line);
  for (std::string before, name, letter; RE2::Consume(&rest, use, &before, &name, &letter);) {
    const auto known = variables.find(name += letter);
    text += before;
    text += known == variables.end() ? fmt::format("${{{}}}", name) : known->second;
  }
  return text + std::string(rest);
}

}  // namespace

bool KnownProgram::is_started_as(const std::string& word) const { return is_named(word, program); }

fs::path KnownProgram::input_of(const std::vector<std::string>& words) const {
  return fs::path(value_of(folder_options, words).value_or("")) /
         value_of(input_options, words).value_or(input);
}

std::vector<KnownProgram> read_known_programs() {
  std::vector<KnownProgram> programs;
  add_table("programs.toml", programs_table, programs);
  for (const auto& file : base::split(base::variable_text(programs_variable), ':')) {
    if (!file.empty()) add_table(file, base::read_file(file, largest_table_bytes), programs);
  }
  return programs;
}

std::optional<double> number_in(std::string_view line, const KnownProgram::Pattern& pattern) {
  std::array<re2::StringPiece, 5> groups;
  if (!pattern) return std::nullopt;
  const int count = std::min<int>(pattern->NumberOfCapturingGroups() + 1, groups.size());
  if (!pattern->Match({line.data(), line.size()}, 0, line.size(), RE2::UNANCHORED, groups.data(), count))
    return std::nullopt;
  const auto* group =
      std::ranges::find_if(groups.begin() + 1, groups.end(), [](auto one) { return !one.empty(); });
  const std::string text = group == groups.end() ? "" : std::string(*group);
  std::tm date{};
  if (strptime(text.c_str(), "%Y-%m-%d_%H:%M:%S", &date)) return static_cast<double>(timegm(&date));
  return printed_number(text);
}

bool is_named(const fs::path& file, const KnownProgram::Pattern& pattern) {
  return pattern && RE2::FullMatch(file.filename().string(), *pattern);
}

InputTotal total_in(const KnownProgram& program, const std::string& text,
                    const std::vector<std::string>& words) {
  std::map<std::string, std::string> given;
  for (size_t i = 0; i + 2 < words.size(); ++i) {
    if (std::ranges::count(program.variable_options, words[i]) > 0) given[words[i + 1]] = words[i + 2];
  }
  std::map<std::string, std::string> variables = given;
  InputTotal total;
  for (const std::string& written : base::split(text, '\n')) {
    const std::string line = substituted(written, variables);
    std::string name;
    std::string value;
    if (program.variable && RE2::PartialMatch(line, *program.variable, &name, &value) &&
        !given.contains(name))
      variables[name] = value;
    for (const auto& [pattern, factor] : program.terms) {
      const std::optional<double> amount = number_in(line, pattern);
      if (amount > 0) total.amount = total.amount.value_or(0) + factor * *amount;
    }
    if (program.unsure && total.unsure_line.empty() && RE2::PartialMatch(line, *program.unsure))
      total.unsure_line = base::trimmed(line);
  }
  return total;
}

}  // namespace perfcast::collector

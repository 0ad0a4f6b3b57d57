#include "study/file/settings.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>

#include "base/duration.h"
#include "base/input.h"
#include "base/number.h"
#include "study/space/spelling.h"

namespace perfcast::study {
namespace {

using Type = Setting::Type;

// A study is typed by hand; many configurations belong in a table of candidates.
constexpr size_t largest_file = 1 << 20;
constexpr size_t longest_line = 1 << 15;
constexpr int deepest_nesting = 8;
constexpr double largest_count = 1e6;

// TOML keeps a number's value, and a command must get its spelling: 1e-3, or 1.0.
std::string spelling_of(const toml::node& node, const std::vector<std::string>& lines) {
  if (node.is_integer()) return fmt::to_string(node.as_integer()->get());
  const double value = node.as_floating_point()->get();
  const auto [line, column] = node.source().begin;
  std::string typed;
  size_t letters = 0;
  for (const char byte : lines.at(line - 1)) {
    letters += (byte & 0xC0) != 0x80;
    if (letters < column || byte == '_') continue;
    if (std::string_view("0123456789+-.eE").find(byte) == std::string_view::npos) break;
    typed += byte;
  }
  return base::parse_number(typed) == value ? typed : fmt::to_string(value);
}

Setting setting_of(const toml::node& node, Setting setting, const std::vector<std::string>& lines,
                   int depth) {
  setting.line = std::max<size_t>(node.source().begin.line, 1);
  if (depth > deepest_nesting)
    setting.refuse(fmt::format("tables and lists nest deeper than {}", deepest_nesting));
  if (const auto* table = node.as_table()) {
    std::map<toml::source_position, Setting> in_order;
    for (const auto& [key, part] : *table)
      in_order[key.source().begin] =
          setting_of(part, {.file = setting.file, .key = std::string(key.str())}, lines, depth + 1);
    for (auto& [position, part] : in_order) setting.parts.push_back(std::move(part));
  } else if (const auto* list = node.as_array()) {
    setting.type = Type::list;
    for (const toml::node& item : *list)
      setting.parts.push_back(setting_of(item, {.file = setting.file, .key = setting.key}, lines, depth + 1));
  } else if (const auto* word = node.as_string()) {
    setting.type = Type::word;
    setting.spelling = word->get();
    if (setting.spelling.find('\0') != std::string::npos) setting.refuse(setting.key + " holds a zero byte");
  } else if (node.is_number()) {
    setting.type = node.is_integer() ? Type::integer : Type::real;
    setting.spelling = spelling_of(node, lines);
  } else {
    setting.type = node.is_boolean() ? Type::boolean : Type::other;
    setting.spelling = node.value_or(false) ? "true" : "false";
  }
  return setting;
}

}  // namespace

const std::string& Setting::text() const {
  if (type != Type::word) refuse(key + " must be text", "put it in quotes");
  return spelling;
}

double Setting::number() const {
  const auto parsed =
      type == Type::integer || type == Type::real ? base::parse_number(spelling) : std::nullopt;
  if (!parsed) refuse(key + " must be a finite number", type == Type::word ? "write it without quotes" : "");
  return *parsed;
}

size_t Setting::count(size_t least) const {
  const double given = number();
  if (given < static_cast<double>(least) || given > largest_count || given != std::floor(given))
    refuse(fmt::format("{} must be a whole number from {} to {}", key, least, largest_count));
  return static_cast<size_t>(given);
}

bool Setting::truth() const {
  if (type != Type::boolean) refuse(key + " must be true or false", "write it without quotes");
  return spelling == "true";
}

double Setting::duration() const {
  const std::string& typed = value();
  const double seconds = blame([&] { return base::parse_duration(typed); });
  if (seconds <= 0) refuse(key + " must be above zero");
  return seconds;
}

const std::string& Setting::value() const {
  if (type == Type::table || type == Type::list || type == Type::other)
    refuse(key + " must be a number or a word in quotes");
  return spelling;
}

std::vector<Setting> Setting::items() const { return type == Type::list ? parts : std::vector{*this}; }

const std::vector<Setting>& Setting::entries() const {
  if (type != Type::table)
    refuse(key + " must be a table", fmt::format("write [{}], and its entries on the lines below", key));
  return parts;
}

const Setting* Setting::find(std::string_view name) const {
  const auto found = std::ranges::find(entries(), name, &Setting::key);
  return found == parts.end() ? nullptr : &*found;
}

void Setting::allow_only(const std::vector<std::string>& keys) const {
  for (const Setting& entry : entries()) {
    if (std::ranges::count(keys, entry.key) > 0) continue;
    entry.refuse(fmt::format("{} is no key of {}", entry.key, key.empty() ? "a study" : key),
                 suggestion(entry.key, keys));
  }
}

std::string Setting::at(const std::string& sentence) const {
  return fmt::format("{}:{}: {}", file, line, sentence);
}

void Setting::refuse(const std::string& what, const std::string& fix) const {
  throw base::BadInput(at(what), fix);
}

Setting read_settings(const std::string& path) {
  base::Lines input(path);
  std::vector<std::string> lines;
  std::string text;
  while (const auto line = input.next()) {
    (text += lines.emplace_back(*line)) += '\n';
    if (line->size() > longest_line || text.size() > largest_file) {
      Setting{input.name(), input.number()}.refuse(
          fmt::format("a study may have {} KiB, and {} KiB on a line", largest_file >> 10,
                      longest_line >> 10),
          "list many configurations in a table of candidates");
    }
  }
  try {
    return setting_of(toml::parse(text), {input.name()}, lines, 0);
  } catch (const toml::parse_error& fault) {
    Setting{input.name(), fault.source().begin.line}.refuse(
        std::string(fault.description()),
        "a study is TOML: KEY = VALUE, with words in quotes, and text that holds \\ or \" in 'single "
        "quotes'");
  }
}

}  // namespace perfcast::study

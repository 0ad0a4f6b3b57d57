#include "study/recipe/json_measure.h"

#include <fmt/core.h>

#include <charconv>

#include "base/error.h"
#include "base/number.h"
#include "collector/formats/json.h"
#include "study/space/spelling.h"

namespace perfcast::study {
namespace {

using collector::JsonValue;

constexpr size_t largest_json = 64 << 20;

collector::Source json_source(const std::filesystem::path& file) {
  return collector::read_source(file, [](const collector::Source&) { return largest_json; });
}

const JsonValue* part_of(const JsonValue& value, std::string_view name) {
  if (value.type != JsonValue::Type::list) return value.find(name);
  ptrdiff_t place = 0;
  if (name.empty() || std::from_chars(name.begin(), name.end(), place).ptr != name.end()) return nullptr;
  if (place < 0) place += std::ssize(value.parts);
  return place >= 0 && place < std::ssize(value.parts) ? &value.parts[place] : nullptr;
}

// A name may hold dots itself, so the longest one that exists is taken.
// NOLINTNEXTLINE(misc-no-recursion)
const JsonValue* follow_key(const JsonValue& value, std::string_view key) {
  for (size_t end = key.size(); end > 0 && end != std::string_view::npos; end = key.rfind('.', end - 1)) {
    if (const JsonValue* part = part_of(value, key.substr(0, end)))
      return end == key.size() ? part : follow_key(*part, key.substr(end + 1));
  }
  return nullptr;
}

// NOLINTNEXTLINE(misc-no-recursion)
void add_keys(const JsonValue& value, const std::string& prefix, std::vector<std::string>& keys) {
  constexpr size_t most_keys = 1000;
  for (const JsonValue& part : value.parts) {
    if (value.type != JsonValue::Type::object || keys.size() >= most_keys) return;
    keys.push_back(prefix + part.key);
    add_keys(part, prefix + part.key + ".", keys);
  }
}

double number_at(const JsonValue& value, const std::string& what) {
  if (const auto number = base::parse_number(value.spelling)) return *number;
  throw base::Error(what + (value.type == JsonValue::Type::list ? " is a list, whose last item is .-1"
                                                                : " is no finite number"));
}

}  // namespace

JsonMeasure::JsonMeasure(std::filesystem::path file, std::string key)
    : file_(std::move(file)), key_(std::move(key)) {
  if (std::error_code absent; !std::filesystem::is_regular_file(file_, absent)) return;
  earlier_time_ = std::filesystem::last_write_time(file_);
  try {
    earlier_text_ = json_source(file_).text;
  } catch (const base::BadInput&) {
    return;  // The run may replace it.
  }
}

double JsonMeasure::take() const {
  const std::string name = file_.filename();
  if (std::error_code absent; !std::filesystem::is_regular_file(file_, absent) ||
                              std::filesystem::last_write_time(file_) == earlier_time_)
    throw base::Error("it did not write " + name);
  collector::Source source = json_source(file_);
  source.name = name;
  // A log that is appended to.
  if (source.text.size() > earlier_text_.size() && source.text.starts_with(earlier_text_))
    source.text.erase(0, earlier_text_.size());
  collector::quote_non_finite(source.text);
  std::vector<std::pair<std::string_view, size_t>> lines;
  source.for_each_line([&](std::string_view line, size_t number) { lines.emplace_back(line, number); });
  const bool has_records =
      lines.size() > 1 && lines[0].first.ends_with('}') && lines[1].first.starts_with('{');
  std::vector<std::string> known;
  for (size_t left = has_records ? lines.size() : 1; left > 0; --left) {
    const JsonValue document =
        has_records ? collector::read_json_line(source, lines[left - 1].first, lines[left - 1].second)
                    : collector::read_json(source);
    if (const JsonValue* value = follow_key(document, key_))
      return number_at(*value, fmt::format("{} in {}", key_, name));
    if (!known.empty()) continue;
    add_keys(document, "", known);
  }
  const auto nearest = nearest_word(key_, known);
  throw base::Error(
      fmt::format("{} has no key {}{}", name, key_, nearest ? " (the nearest is " + *nearest + ")" : ""));
}

}  // namespace perfcast::study

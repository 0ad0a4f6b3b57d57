#include "collector/formats/json.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/input.h"
#include "base/json.h"
#include "base/number.h"

namespace perfcast::collector {
namespace {

using JsonType = JsonValue::Type;

constexpr size_t deepest_json = 64;
constexpr size_t most_json_values = 1'000'000;  // held at once, in about 200 MiB
constexpr ptrdiff_t longest_json_token = 1 << 20;

// How far the parser has come, which its events do not say.
class JsonPlace {
 public:
  JsonPlace(const Source& source, const char* start, size_t line)
      : source_(source), counted_(start), reached_(start), line_(line) {}

  void reach(const char* byte) {
    reached_ = byte;
    if (reached_ - counted_ > longest_json_token) refuse("a text or a gap is longer than 1 MiB");
  }
  size_t line() {
    line_ += std::count(counted_, reached_, '\n');
    counted_ = reached_;
    return line_;
  }
  [[noreturn]] void refuse(const std::string& what, const std::string& fix = {}) {
    source_.refuse(line(), what, fix);
  }

 private:
  const Source& source_;
  const char* counted_;
  const char* reached_;
  size_t line_;
};

struct JsonCursor {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = ptrdiff_t;
  using pointer = const char*;
  using reference = char;

  const char* byte;
  JsonPlace* place;

  char operator*() const { return *byte; }
  JsonCursor& operator++() {
    place->reach(byte++);
    return *this;
  }
  bool operator==(const JsonCursor&) const = default;
};

// Takes the parser's events. False ends the parsing.
class JsonBuilder {
 public:
  JsonBuilder(JsonPlace& place, const JsonReading& reading, size_t size)
      : place_(place), reading_(reading), size_(size) {}

  bool null() { return single(JsonType::null, ""); }
  bool boolean(bool value) { return single(JsonType::boolean, value ? "true" : "false"); }
  bool number_integer(int64_t value) { return single(JsonType::number, fmt::to_string(value)); }
  bool number_unsigned(uint64_t value) { return single(JsonType::number, fmt::to_string(value)); }
  bool number_float(double /*value*/, const std::string& text) { return single(JsonType::number, text); }
  bool string(const std::string& text) { return single(JsonType::text, text); }
  static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return false; }
  bool start_object(size_t /*size*/) { return begin(JsonType::object, ""); }
  bool start_array(size_t /*size*/) { return begin(JsonType::list, ""); }
  bool end_object() { return end(); }
  bool end_array() { return end(); }
  bool key(const std::string& name) {
    key_ = name;
    return true;
  }

  bool parse_error(size_t position, const std::string& token, const std::exception& /*fault*/) {
    if (position <= size_) {
      constexpr size_t shown_bytes = 32;
      place_.refuse("this is not JSON, at the end of " +
                        base::excerpt(token.substr(token.size() - std::min(token.size(), shown_bytes))),
                    "look for a stray or missing comma, quote or bracket, and save the file as UTF-8");
    }
    if (!reading_.cut_short) place_.refuse("the JSON ends before its brackets close", "is the file whole?");
    *reading_.cut_short = true;
    return false;
  }

  JsonValue top;

 private:
  bool single(JsonType type, const std::string& spelling) { return begin(type, spelling) && end(); }

  bool begin(JsonType type, const std::string& spelling) {
    if (open_.size() == deepest_json)
      place_.refuse(fmt::format("brackets nest deeper than {}", deepest_json));
    if (open_.size() == 2) held_before_entry_ = held_;
    if (++held_ > most_json_values)
      place_.refuse(fmt::format("more than {} values, the limit for one entry or header", most_json_values));
    JsonValue& value = open_.empty() ? top : open_.back()->parts.emplace_back();
    value = {type, place_.line(), std::exchange(key_, {}), spelling};
    open_.push_back(&value);
    return open_.size() != 2 || !reading_.has_enough || !reading_.has_enough(top);
  }

  bool end() {
    open_.pop_back();
    if (open_.size() == 2 && reading_.take && open_.back()->key == reading_.streamed) {
      reading_.take(open_.back()->parts.back());
      open_.back()->parts.clear();
      held_ = held_before_entry_;
    }
    return true;
  }

  JsonPlace& place_;
  const JsonReading& reading_;
  size_t size_;
  std::vector<JsonValue*> open_;
  std::string key_;
  size_t held_ = 0;
  size_t held_before_entry_ = 0;
};

JsonValue parse_json(const Source& source, std::string_view text, size_t line, const JsonReading& reading) {
  const char* const start = std::to_address(text.begin());
  JsonPlace place(source, start, line);
  JsonBuilder builder(place, reading, text.size());
  nlohmann::json::sax_parse(JsonCursor{start, &place}, JsonCursor{start + text.size(), &place}, &builder);
  return std::move(builder.top);
}

// Calls `visit` with the place of each byte that is outside quotes. It may put a quotation there.
void for_each_unquoted(const std::string& text, const auto& visit) {
  bool quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (!quoted) visit(at);
    if (text[at] == '"') quoted = !quoted;
    if (quoted && text[at] == '\\') ++at;
  }
}

}  // namespace

const JsonValue* JsonValue::find(std::string_view name) const {
  const auto found = std::ranges::find(parts, name, &JsonValue::key);
  return found == parts.end() ? nullptr : &*found;
}

std::string JsonValue::spelling_of(std::string_view name) const {
  const JsonValue* member = find(name);
  return member ? member->spelling : "";
}

const JsonValue& JsonValue::need(std::string_view name, Type wanted, const Source& source) const {
  constexpr std::array type_names = {"null", "true or false", "a number", "text", "a list", "an object"};
  const JsonValue* member = find(name);
  if (!member) source.refuse(line, fmt::format("\"{}\" is missing", name));
  if (member->type != wanted) {
    source.refuse(member->line,
                  fmt::format("\"{}\" must be {}", name, type_names.at(static_cast<size_t>(wanted))));
  }
  return *member;
}

JsonValue read_json(const Source& source, const JsonReading& reading) {
  return parse_json(source, source.text, 1, reading);
}

JsonValue read_json_line(const Source& source, std::string_view line, size_t number) {
  return parse_json(source, line, number, {});
}

JsonValue read_json_head(const Source& source, const std::string& wanted, const std::string& streamed) {
  bool cut_short = false;
  const auto has_passed = [&](const JsonValue& top) {
    return top.parts.size() > 1 && top.parts[top.parts.size() - 2].key == wanted;
  };
  return read_json(source, {streamed, [](const JsonValue&) {}, has_passed, &cut_short});
}

bool looks_like_json(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const size_t brace = text.find_first_not_of(blanks);
  if (brace == std::string_view::npos || text[brace] != '{') return false;
  const size_t next = text.find_first_not_of(blanks, brace + 1);
  return next == std::string_view::npos || text[next] == '"' || text[next] == '}';
}

void quote_non_finite(std::string& text) {
  for_each_unquoted(text, [&](size_t at) {
    if (text[at] != 'N' && text[at] != 'I' && text[at] != '-') return;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (text.compare(at, word.size(), word) == 0)
        text.replace(at, word.size(), fmt::format("\"{:?<{}}\"", "", word.size() - 2));
    }
  });
}

void replace_semicolons(std::string& text) {
  for_each_unquoted(text, [&](size_t at) {
    if (text[at] == ';') text[at] = ',';
  });
}

bool is_non_finite(const JsonValue& value) {
  return !value.spelling.empty() && value.spelling.find_first_not_of('?') == std::string::npos;
}

std::string json_string(const std::string& text) { return base::json_text(text); }

std::string json_scalar(const std::string& text) {
  if (text == "true" || text == "false") return text;
  const auto number = base::parse_number(text);
  if (!number) return json_string(text);
  return nlohmann::json::accept(text) ? text : fmt::to_string(*number);
}

std::string json_object(const base::Params& params) {
  std::vector<std::string> members;
  for (const auto& [name, value] : params) members.push_back(json_string(name) + ": " + json_scalar(value));
  return fmt::format("{{{}}}", fmt::join(members, ", "));
}

}  // namespace perfcast::collector

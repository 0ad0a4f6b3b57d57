// JSON whose values know their line and keep their spelling, read an entry at a time.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/run.h"
#include "collector/formats/source.h"

namespace perfcast::collector {

struct JsonValue {
  enum class Type { null, boolean, number, text, list, object };

  Type type = Type::null;
  size_t line = 0;
  std::string key;               // of an object's member
  std::string spelling;          // of a single value; a text has no quotes
  std::vector<JsonValue> parts;  // in the file's order

  const JsonValue* find(std::string_view name) const;
  // That of a member; empty where there is none.
  std::string spelling_of(std::string_view name) const;
  // Throws BadInput unless it has such a member.
  const JsonValue& need(std::string_view name, Type wanted, const Source& source) const;
};

struct JsonReading {
  // The parts of the top object's member of this name go to `take`, and are not kept.
  std::string streamed;
  std::function<void(const JsonValue&)> take;
  // Asked as each member of the top object begins. Yes ends the reading.
  std::function<bool(const JsonValue& top)> has_enough;
  // With it, a text that ends too early is no error, and sets it.
  bool* cut_short = nullptr;
};

// Both throw BadInput.
JsonValue read_json(const Source& source, const JsonReading& reading = {});
JsonValue read_json_line(const Source& source, std::string_view line, size_t number);

// The top object as far as its member `wanted`, without the parts of `streamed`. A cut file is no error.
JsonValue read_json_head(const Source& source, const std::string& wanted, const std::string& streamed);

// Whether it starts with a brace and a key.
bool looks_like_json(std::string_view text);

// Python writes NaN and Infinity, which JSON lacks. They become words of question marks.
void quote_non_finite(std::string& text);
bool is_non_finite(const JsonValue& value);

// TaLPas writes semicolons where JSON has commas.
void replace_semicolons(std::string& text);

std::string json_string(const std::string& text);
// A number, true or false where the text spells one, and else a string.
std::string json_scalar(const std::string& text);
// An object of such values, on one line.
std::string json_object(const base::Params& params);

}  // namespace perfcast::collector

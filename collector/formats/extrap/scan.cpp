#include "collector/formats/extrap/scan.h"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>

#include "base/input.h"
#include "base/number.h"
#include "base/text.h"
#include "collector/formats/extrap/names.h"

namespace perfcast::collector {
namespace {

constexpr size_t most_extrap_parameters = 1000;
constexpr size_t most_coordinates = 4'000'000;

// Takes the first word off the text; empty at its end. Each of `marks` is a word by itself.
std::string_view next_word(std::string_view& text, std::string_view marks = {}) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  const auto is_mark = [&](char byte) { return marks.find(byte) != std::string_view::npos; };
  size_t size = 0;
  while (size < text.size() && text[size] != ' ' && text[size] != '\t' && !is_mark(text[size])) ++size;
  const std::string_view word = text.substr(0, std::max<size_t>(size, 1));
  text.remove_prefix(word.size());
  return word;
}

class TextScan {
 public:
  TextScan(const Source& source, const ExtrapVisitor& visitor) : source_(source), visitor_(visitor) {}

  void run() {
    source_.for_each_line([&](std::string_view line, size_t number) {
      if (!line.starts_with('#')) return read(line, number);
      if (next_word(line) == "#" && next_word(line) == extrap_bound_note && looks_like_json(line) &&
          visitor_.take_bound)
        visitor_.take_bound(read_json_line(source_, line, number));
    });
    end_block();
  }

 private:
  void read(std::string_view rest, size_t line) {
    const std::string_view keyword = next_word(rest);
    if (keyword == "PARAMETER") return read_names(rest, line);
    if (keyword == "POINTS") return read_points(rest, line);
    if (keyword == "DATA") return read_data(rest, line);
    if (keyword != "METRIC" && keyword != "REGION") {
      source_.refuse(
          line, base::excerpt(keyword) + " is no keyword of Extra-P's text",
          "a line starts with PARAMETER, POINTS, METRIC, REGION, DATA or #, and the file is UTF-8");
    }
    end_block();
    (keyword == "METRIC" ? metric_ : callpath_) = base::trimmed(rest);
  }

  void read_names(std::string_view rest, size_t line) {
    if (!coordinates_.empty()) source_.refuse(line, "PARAMETER follows POINTS", "move it up");
    for (auto word = next_word(rest); !word.empty(); word = next_word(rest)) {
      const std::string name = from_extrap_name(word);
      if (std::ranges::count(names_, name) > 0)
        source_.refuse(line, "two parameters are named " + base::excerpt(name));
      if (names_.size() == most_extrap_parameters)
        source_.refuse(line, fmt::format("more than {} parameters", most_extrap_parameters));
      names_.push_back(name);
    }
  }

  void read_points(std::string_view rest, size_t line) {
    if (names_.empty()) source_.refuse(line, "no PARAMETER comes before POINTS", "add: PARAMETER NAME...");
    int depth = 0;
    size_t count = 0;
    for (auto word = next_word(rest, "()"); !word.empty() && depth >= 0; word = next_word(rest, "()")) {
      if (word == "(" || word == ")") {
        depth += word == "(" ? 1 : -1;
      } else {
        if (!base::parse_number(word))
          source_.refuse(line, base::excerpt(word) + " is not a number", "write points as: (2 0.5) (4 0.5)");
        if (coordinates_.size() == most_coordinates)
          source_.refuse(line, fmt::format("the points have more than {} coordinates", most_coordinates));
        coordinates_.push_back(word);
        ++count;
      }
      if (depth == 0 && std::exchange(count, 0) != names_.size()) {
        source_.refuse(
            line, fmt::format("a point does not have one value for each of the {} parameters", names_.size()),
            "write points as: (2 0.5) (4 0.5)");
      }
    }
    if (depth != 0) source_.refuse(line, "the brackets of POINTS do not match");
  }

  size_t points() const { return names_.empty() ? 0 : coordinates_.size() / names_.size(); }

  void read_data(std::string_view rest, size_t line) {
    if (next_point_ == points())
      source_.refuse(line, fmt::format("there are more DATA lines than the {} POINTS", points()));
    if (rest.empty()) source_.refuse(line, "DATA has no value");
    if (next_point_ == 0) wanted_ = visitor_.wants(callpath_, metric_, line);
    const size_t first = next_point_++ * names_.size();
    last_data_line_ = line;
    if (!wanted_) return;
    base::Params point;
    for (size_t i = 0; i < names_.size(); ++i) point[names_[i]] = coordinates_[first + i];
    for (auto word = next_word(rest); !word.empty(); word = next_word(rest))
      visitor_.take(point, strcasecmp(std::string(word).c_str(), "nan") == 0 ? "" : word, line);
  }

  // With a line missing, the values after it would belong to the wrong points.
  void end_block() {
    if (const size_t lines = std::exchange(next_point_, 0); lines != 0 && lines != points()) {
      source_.refuse(last_data_line_,
                     fmt::format("the region has {} DATA lines for {} POINTS", lines, points()),
                     "give each point a line, in their order");
    }
  }

  const Source& source_;
  const ExtrapVisitor& visitor_;
  std::vector<std::string> names_;
  std::vector<std::string_view> coordinates_;  // point after point
  std::string callpath_;
  std::string metric_;
  bool wanted_ = false;
  size_t next_point_ = 0;
  size_t last_data_line_ = 0;
};

void take_json_values(const base::Params& point, const JsonValue& value, const Source& source,
                      const ExtrapVisitor& visitor) {
  if (value.type == JsonValue::Type::object) source.refuse(value.line, "a value must be a number or a list");
  if (value.type != JsonValue::Type::list)
    return visitor.take(point, is_non_finite(value) ? "" : std::string_view(value.spelling), value.line);
  for (const JsonValue& repeat : value.parts) take_json_values(point, repeat, source, visitor);
}

void scan_extrap_lines(const Source& source, const ExtrapVisitor& visitor) {
  source.for_each_line([&](std::string_view line, size_t number) {
    const JsonValue record = read_json_line(source, line, number);
    const char* name = !record.find("params") && record.find("parameters") ? "parameters" : "params";
    const JsonValue& params = record.need(name, JsonValue::Type::object, source);
    const JsonValue* value = record.find("value");
    if (!value) source.refuse(number, "\"value\" is missing");
    if (visitor.wants(record.spelling_of("callpath"), record.spelling_of("metric"), number))
      take_json_values(parameters_in(params, source), *value, source, visitor);
    if (const JsonValue* notes = record.find(extrap_bound_note); notes && visitor.take_bound)
      std::ranges::for_each(notes->parts, visitor.take_bound);
  });
}

void scan_extrap_document(const Source& source, const ExtrapVisitor& visitor) {
  const JsonValue top = read_json(source);
  if (top.find("callpaths")) {
    source.refuse(1, "this is Extra-P's older JSON, with ids, which is not read",
                  "write the measurements in its text, JSON Lines or newer JSON form");
  }
  const std::vector<JsonValue>& names = top.need("parameters", JsonValue::Type::list, source).parts;
  for (const JsonValue& callpath : top.need("measurements", JsonValue::Type::object, source).parts) {
    for (const JsonValue& metric : callpath.parts) {
      if (!visitor.wants(callpath.key, metric.key, metric.line)) continue;
      for (const JsonValue& entry : metric.parts) {
        JsonValue point = entry.need("point", JsonValue::Type::list, source);
        if (point.parts.size() != names.size())
          source.refuse(point.line, "the point does not have one value for each parameter");
        for (size_t i = 0; i < names.size(); ++i) point.parts[i].key = names[i].spelling;
        take_json_values(parameters_in(point, source), entry.need("values", JsonValue::Type::list, source),
                         source, visitor);
      }
    }
  }
}

}  // namespace

// A table may have a column named METRIC, so that alone does not decide.
bool looks_like_extrap_text(const Source& start) {
  size_t lines = 0;
  bool begins_so = false;
  bool goes_on_so = false;
  start.for_each_line([&](std::string_view line, size_t /*number*/) {
    if (line.starts_with('#')) return;
    const std::string_view keyword = next_word(line);
    if (++lines == 1)
      begins_so = keyword == "PARAMETER" || keyword == "POINTS" || keyword == "METRIC" || keyword == "REGION";
    else
      goes_on_so |= keyword == "POINTS" || keyword == "DATA";
  });
  return begins_so && goes_on_so;
}

void scan_extrap(const Source& source, ExtrapForm form, const ExtrapVisitor& visitor) {
  if (form == ExtrapForm::text) return TextScan(source, visitor).run();
  (form == ExtrapForm::lines ? scan_extrap_lines : scan_extrap_document)(source, visitor);
}

}  // namespace perfcast::collector

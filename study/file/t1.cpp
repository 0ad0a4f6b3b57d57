#include "study/file/t1.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "base/input.h"
#include "base/number.h"
#include "collector/formats/json.h"
#include "study/file/space_settings.h"
#include "study/file/t1_values.h"

namespace perfcast::study {
namespace {

using collector::JsonValue;

constexpr size_t largest_t1_file = 1 << 20;  // as a study's
constexpr size_t most_t1_parameters = 200;
constexpr size_t values_on_a_line = 32;

class T1Reader {
 public:
  explicit T1Reader(const std::string& path)
      : source_(collector::read_source(path, [](const collector::Source&) { return largest_t1_file; })) {}

  Setting read(const base::Warn& warn) {
    const JsonValue top = collector::read_json(source_);
    if (!top.find("ConfigurationSpace"))
      source_.refuse(1, "this JSON is no T1 search space, as it has no \"ConfigurationSpace\"");
    const JsonValue& space = top.need("ConfigurationSpace", JsonValue::Type::object, source_);
    Setting study = setting(top, "", Setting::Type::table);
    if (const JsonValue* general = top.find("General");
        general && !general->spelling_of("BenchmarkName").empty())
      study.parts.push_back(word(*general, "app", general->spelling_of("BenchmarkName")));

    Setting constraints = setting(space, "constraints", Setting::Type::list);
    if (space.find("Conditions")) {
      for (const JsonValue& condition : space.need("Conditions", JsonValue::Type::list, source_).parts) {
        const JsonValue& text = condition.need("Expression", JsonValue::Type::text, source_);
        constraints.parts.push_back(word(text, "constraints", text.spelling));
      }
    }
    const JsonValue& list = space.need("TuningParameters", JsonValue::Type::list, source_);
    if (list.parts.empty() || list.parts.size() > most_t1_parameters)
      source_.refuse(list.line, fmt::format("a space needs 1 to {} parameters", most_t1_parameters));
    Setting parameters = setting(list, "parameters", Setting::Type::table);
    Setting usual = setting(list, "default", Setting::Type::table);
    for (const JsonValue& entry : list.parts) add_parameter(entry, parameters, usual);

    const std::string flaw = flaw_of(usual, parameters, constraints);
    const auto has_default = [](const JsonValue& entry) { return entry.find("Default") != nullptr; };
    if (!flaw.empty() && std::ranges::any_of(list.parts, has_default))
      warn(usual.at(flaw + ", so the study has no default to compare with"));
    study.parts.push_back(std::move(constraints));
    study.parts.push_back(std::move(parameters));
    if (flaw.empty()) study.parts.push_back(std::move(usual));
    return study;
  }

 private:
  Setting setting(const JsonValue& place, const std::string& key, Setting::Type type) const {
    return {source_.name, place.line, key, type};
  }

  Setting word(const JsonValue& place, const std::string& key, const std::string& spelling) const {
    if (spelling.find('\0') != std::string::npos) source_.refuse(place.line, key + " holds a zero byte");
    return {source_.name, place.line, key, Setting::Type::word, spelling};
  }

  void add_parameter(const JsonValue& entry, Setting& parameters, Setting& usual) const {
    const std::string& name = entry.need("Name", JsonValue::Type::text, source_).spelling;
    if (name.empty() || parameters.find(name))
      source_.refuse(entry.line,
                     "each parameter needs a name of its own, and this one has " + base::excerpt(name));
    // The schema asks for text, and people also write the list itself.
    const JsonValue* given = entry.find("Values");
    const bool is_list = given && given->type == JsonValue::Type::list;
    if (!is_list) given = &entry.need("Values", JsonValue::Type::text, source_);
    Setting values = setting(*given, name, Setting::Type::list);
    if (!is_list) {
      for (const std::string& value : values.blame([&] { return t1_values(given->spelling); }))
        values.parts.push_back(word(*given, name, value));
    }
    for (const JsonValue& item : given->parts) {
      if (item.spelling.empty()) source_.refuse(item.line, "a value of " + name + " is no number or word");
      values.parts.push_back(word(item, name, item.spelling));
    }
    const std::string preferred = entry.spelling_of("Default");
    const auto is_preferred = [&](const Setting& value) {
      const auto number = base::parse_number(preferred);
      const bool is_truth = preferred == "true" || preferred == "false";
      return values.parts.size() == 1 || value.spelling == preferred ||
             (number && number == base::parse_number(value.spelling)) ||
             (is_truth && value.spelling == (preferred == "true" ? "True" : "False"));
    };
    if (const auto found = std::ranges::find_if(values.parts, is_preferred); found != values.parts.end())
      usual.parts.push_back(*found);
    parameters.parts.push_back(std::move(values));
  }

  // Published spaces have defaults that could not run, and a study would refuse those.
  static std::string flaw_of(const Setting& usual, const Setting& parameters, const Setting& constraints) {
    std::vector<std::string> names;
    for (const Setting& parameter : parameters.parts) {
      if (!usual.find(parameter.key)) return parameter.key + " has no default among its values";
      names.push_back(parameter.key);
    }
    const auto lookup = [&](const std::string& name) {
      const std::string& spelling = usual.find(name)->spelling;
      const auto number = base::parse_number(spelling);
      return number ? Expression::Value(*number) : spelling;
    };
    for (const Setting& constraint : constraints.parts) {
      const Expression expression = read_expression(constraint, names);
      if (!constraint.blame([&] { return expression.holds(lookup); }))
        return "the defaults break " + base::excerpt(constraint.spelling);
    }
    return {};
  }

  collector::Source source_;
};

// JSON's escapes are TOML's too.
std::string toml_key(const std::string& key) {
  const auto is_bare = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
  return std::ranges::all_of(key, is_bare) ? key : collector::json_string(key);
}

// A study gives a number to its command as it was typed, unless it is whole.
std::string toml_value(const Setting& value) {
  const bool plain = collector::json_scalar(value.spelling) == value.spelling && value.spelling.size() < 16;
  return plain ? value.spelling : collector::json_string(value.spelling);
}

std::string toml_list(const Setting& list) {
  std::string text = "[";
  for (size_t i = 0; i < list.parts.size(); ++i)
    text += (i == 0 ? "" : i % values_on_a_line == 0 ? ",\n  " : ", ") + toml_value(list.parts[i]);
  return text + "]";
}

}  // namespace

bool is_t1_file(const std::filesystem::path& path) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return false;
  base::Input input(path);
  std::string_view start = input.next_block();
  if (start.starts_with(base::byte_order_mark)) start.remove_prefix(base::byte_order_mark.size());
  return collector::looks_like_json(start);
}

Setting read_t1(const std::string& path, const base::Warn& warn) { return T1Reader(path).read(warn); }

std::string study_text(const Setting& space, const std::string& command) {
  const std::vector<Setting>& parameters = space.find("parameters")->parts;
  std::string text;
  if (const Setting* app = space.find("app"))
    text += fmt::format("app = {}\n", collector::json_string(app->spelling));
  text += fmt::format("{}command = {}\n", command.empty() ? "# " : "",
                      collector::json_string(
                          command.empty() ? fmt::format("./program {{{}}}", parameters.at(0).key) : command));
  text += "constraints = [\n";
  for (const Setting& constraint : space.find("constraints")->parts)
    text += fmt::format("  {},\n", collector::json_string(constraint.spelling));
  text += "]\n\n[parameters]\n";
  for (const Setting& parameter : parameters)
    text += fmt::format("{} = {}\n", toml_key(parameter.key), toml_list(parameter));
  if (const Setting* usual = space.find("default")) {
    text += "\n[default]\n";
    for (const Setting& value : usual->parts)
      text += fmt::format("{} = {}\n", toml_key(value.key), toml_value(value));
  }
  return text;
}

}  // namespace perfcast::study

#include "study/file/conditions.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/input.h"
#include "base/number.h"
#include "study/space/spelling.h"

namespace perfcast::study {
namespace {

// Each branch has its share of them, so they miss only what a study of some hundred runs would miss too.
constexpr size_t points_checked = 1000;

std::vector<size_t> places_of(const std::set<std::string>& wanted, const std::vector<std::string>& names) {
  std::vector<size_t> places;
  places.reserve(wanted.size());
  for (const std::string& name : wanted) places.push_back(std::ranges::find(names, name) - names.begin());
  return places;
}

Expression read_test(const Setting& setting, const std::vector<std::string>& names,
                     const std::vector<std::string>& words, const base::Warn& warn) {
  Expression expression = read_expression(setting, names);
  for (const std::string& word : expression.words()) {
    if (std::ranges::count(words, word) == 0)
      warn(setting.at(fmt::format("no parameter has the value {}; {}", base::excerpt(word),
                                  words.empty() ? "write a name without quotes" : suggestion(word, words))));
  }
  return expression;
}

// Null if the parameter has none, or only --param gives it.
const Setting* key_of(const Setting& file, const Parameter& parameter, std::string_view key) {
  const Setting* parameters = file.find("parameters");
  const Setting* entry = parameters ? parameters->find(parameter.name()) : nullptr;
  return entry && entry->type == Setting::Type::table ? entry->find(key) : nullptr;
}

// Whether conditions lead from the path's last parameter to its first. Then the path has the way.
bool closes_cycle(const std::vector<Parameter>& parameters, std::vector<size_t>& path,
                  std::set<size_t>& seen) {
  const std::optional<Condition>& condition = parameters[path.back()].condition();
  if (!condition) return false;
  for (const size_t parent : condition->uses) {
    path.push_back(parent);
    if (parent == path.front() || (seen.insert(parent).second && closes_cycle(parameters, path, seen)))
      return true;
    path.pop_back();
  }
  return false;
}

void refuse_cycle(const Setting& when, const std::vector<Parameter>& parameters, size_t index) {
  std::vector<size_t> path = {index};
  if (std::set<size_t> seen; !closes_cycle(parameters, path, seen)) return;
  std::vector<std::string> names;
  names.reserve(path.size());
  for (const size_t place : path) names.push_back(parameters[place].name());
  when.refuse(
      fmt::format("the conditions form a cycle: {}", fmt::join(names, " depends on ")),
      "a `when` can only read parameters that are chosen before; a rule among equals is a constraint");
}

bool lists_options(const Parameter& parameter) {
  return parameter.is_word() && std::ranges::any_of(parameter.listed(), [](const std::string& word) {
           return word.starts_with('-') && !base::parse_number(word);
         });
}

std::vector<Point> points_to_check(const Space& space) {
  const auto is_conditional = [](const Parameter& parameter) { return parameter.condition().has_value(); };
  if (std::ranges::none_of(space.parameters(), is_conditional)) return {};
  Random random;
  return space.is_listed() ? space.points() : space.sample(points_checked, random);
}

}  // namespace

Expression read_expression(const Setting& setting, const std::vector<std::string>& names) {
  const std::string& text = setting.value();
  Expression expression = setting.blame([&] { return Expression(text); });
  for (const std::string& name : expression.names()) {
    if (std::ranges::count(names, name) > 0) continue;
    setting.refuse(name + " is no parameter",
                   suggestion(name, names) + (nearest_word(name, names) ? "" : "; a word needs quotes"));
  }
  return expression;
}

std::vector<Rule> read_rules(const Setting& file, const std::vector<std::string>& names,
                             const std::vector<std::string>& words, const base::Warn& warn) {
  std::vector<Rule> rules;
  const Setting* constraints = file.find("constraints");
  for (const Setting& setting : constraints ? constraints->items() : std::vector<Setting>()) {
    const Expression expression = read_test(setting, names, words, warn);
    Rule& rule = rules.emplace_back();
    rule.uses = places_of(expression.names(), names);
    rule.tests = places_of(expression.tested_names(), names);
    rule.holds = [=](const std::vector<Parameter>& parameters, const Point& point) {
      return setting.blame([&] { return expression.truth(lookup_in(parameters, point)) != false; });
    };
    rule.solutions = [=](const std::vector<Parameter>& parameters, const Point& point, size_t index) {
      return expression.solutions(parameters[index].name(), lookup_in(parameters, point));
    };
  }
  return rules;
}

void read_conditions(const Setting& file, std::vector<Parameter>& parameters,
                     const std::vector<std::string>& words, const base::Warn& warn) {
  const std::vector<std::string> names = names_of(parameters);
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Setting* when = key_of(file, parameters[i], "when");
    const Setting* otherwise = key_of(file, parameters[i], "otherwise");
    if (otherwise && !when)
      otherwise->refuse(names[i] + " has an otherwise, but no when",
                        "add one, such as: when = \"solver == 'cg'\"");
    if (!when) continue;
    const Expression expression = read_test(*when, names, words, warn);
    Condition condition{places_of(expression.names(), names),
                        [expression, setting = *when](const Expression::Lookup& lookup) {
                          return setting.blame([&] { return expression.holds(lookup); });
                        }};
    if (otherwise)
      condition.otherwise = otherwise->value();
    else if (lists_options(parameters[i]))
      condition.otherwise = "";  // It is no value of the option before it, which must stay.
    parameters[i].make_conditional(std::move(condition));
    refuse_cycle(*when, parameters, i);
  }
}

void check_conditions(const Setting& file, const Space& space, const base::Params& fixed,
                      const base::Warn& warn) {
  const std::vector<Parameter>& parameters = space.parameters();
  const std::vector<Point> points = points_to_check(space);
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Setting* when = key_of(file, parameters[i], "when");
    const auto has_it = [&](const Point& point) { return is_present(parameters, point, i); };
    if (!when || std::ranges::any_of(points, has_it)) continue;
    const std::string& name = parameters[i].name();
    if (fixed.contains(name))
      warn(when->at(fmt::format("--param {} has no effect, as its `when` does not hold", name)));
    else if (fixed.empty())
      warn(when->at(fmt::format("the `when` of {} holds in {}, so it is not searched", name,
                                space.is_listed()
                                    ? "no allowed configuration"
                                    : fmt::format("none of {} random configurations", points.size()))));
  }
}

void check_has_value(const Setting& setting, const Expression& expression, const Space& space) {
  const std::vector<std::string> names = names_of(space.parameters());
  for (const Point& point : points_to_check(space)) {
    const Expression::Lookup lookup = lookup_in(space.parameters(), point);
    setting.blame([&] {
      // The others are a cost's seconds and cores.
      return expression.number([&](const std::string& name) {
        return std::ranges::count(names, name) > 0 ? lookup(name) : Expression::Value(1.0);
      });
    });
  }
}

void note_conditions(const Space& space, Recipe& recipe) {
  for (const Parameter& parameter : space.parameters()) {
    const std::optional<Condition>& condition = parameter.condition();
    if (!condition) continue;
    recipe.conditional.insert(parameter.name());
    if (condition->otherwise) recipe.otherwise[parameter.name()] = *condition->otherwise;
  }
}

}  // namespace perfcast::study

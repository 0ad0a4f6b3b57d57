#include "study/file/space_settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/input.h"
#include "base/number.h"
#include "base/table/table.h"
#include "study/recipe/placeholders.h"
#include "study/space/candidates.h"
#include "study/space/spelling.h"

namespace perfcast::study {
namespace {

using base::Params;
constexpr double most_steps = 1e15;  // A double tells whole numbers apart up to here.

Range read_range(const Setting& setting) {
  const Setting* min = setting.find("min");
  const Setting* max = setting.find("max");
  const Setting* step = setting.find("step");
  const Setting* log = setting.find("log");
  if (!min || !max)
    setting.refuse(setting.key + " needs a min and a max", setting.find("when")
                                                               ? "or list its values: values = [1, 2, 4]"
                                                               : "or list its values: [1, 2, 4]");
  const bool is_whole = min->type == Setting::Type::integer && max->type == Setting::Type::integer;
  const Range range{min->number(), max->number(),
                    step       ? step->number()
                    : is_whole ? 1
                               : 0,
                    log && log->truth()};
  if (range.min > range.max)
    setting.refuse(fmt::format("the min of {} is above its max", setting.key), "swap them");
  if (step && range.step <= 0) step->refuse("step must be above zero");
  if (range.log && range.min <= 0) setting.refuse("a logarithmic range must lie above zero", "raise its min");
  if (!std::isfinite(range.log ? range.max / range.min : range.max - range.min) ||
      (range.step > 0 && std::max(-range.min, range.max) / range.step > most_steps))
    setting.refuse(fmt::format("the range of {} is too wide for its step", setting.key),
                   "it may reach 10^15 steps from zero");
  return range;
}

Parameter read_parameter(const Setting& setting) {
  if (setting.key == trial_dir) setting.refuse("trial_dir is the trial's folder, and cannot be a parameter");
  const Setting* list = &setting;
  if (setting.type == Setting::Type::table) {
    setting.allow_only({"min", "max", "step", "log", "values", "when", "otherwise"});
    list = setting.find("values");
    if (!list) return {setting.key, read_range(setting)};
    for (const char* key : {"min", "max", "step", "log"}) {
      if (const Setting* part = setting.find(key))
        part->refuse(fmt::format("{} has both values and a {}", setting.key, key),
                     "keep the list or the range");
    }
  }
  std::vector<std::string> values;
  for (const Setting& item : list->items()) values.push_back(item.value());
  if (values.empty()) setting.refuse(setting.key + " has no values");
  return {setting.key, values};
}

// What the file says, before anything is held fixed.
struct Choices {
  std::vector<Parameter> parameters;
  std::optional<std::vector<Params>> candidates;
};

// A first row of "auto, auto" looks the same, so it stays a candidate.
bool starts_with_units(const base::Table& table) {
  bool any_numeric = false;
  for (size_t column = 0; column < table.columns.size(); ++column) {
    const auto is_number = [&](const base::Row& row) {
      return base::parse_number(row.cells[column]).has_value();
    };
    if (is_number(table.rows.front())) return false;
    any_numeric |= table.rows.size() > 1 && std::all_of(table.rows.begin() + 1, table.rows.end(), is_number);
  }
  return any_numeric;
}

Choices read_choices(const Setting& file, const std::filesystem::path& folder,
                     const std::set<std::string>& wanted, const base::Warn& warn) {
  const Setting* parameters = file.find("parameters");
  const Setting* candidates = file.find("candidates");
  if (parameters && candidates)
    candidates->refuse("a study has candidates or [parameters], not both", "remove one");
  Choices choices;
  if (!candidates) {
    if (!parameters || parameters->entries().empty())
      file.refuse("the study has no parameters",
                  "add [parameters], and below it such lines as: ranks = [1, 2, 4]");
    for (const Setting& entry : parameters->entries()) choices.parameters.push_back(read_parameter(entry));
    return choices;
  }
  const std::filesystem::path path = folder / candidates->text();
  if (!std::filesystem::exists(path))
    candidates->refuse(path.string() + " does not exist", "its path is relative to the study file");
  base::Table table = base::read_table(path);
  if (table.rows.empty()) candidates->refuse(table.source + " has no rows");
  if (starts_with_units(table)) {
    warn(fmt::format(
        "{}:{}: this row alone has no numbers; it runs as a candidate, so remove it if it holds units",
        table.source, table.rows.front().line));
  }
  for (const std::string& name : wanted) {
    const auto column = table.find_column(name);
    if (column && !wanted.contains(table.columns[*column])) table.columns[*column] = name;
  }
  std::vector<std::string> names = table.columns;
  if (const auto time = table.find_column("time"); time && !wanted.contains(names[*time]))
    names.erase(names.begin() + *time);
  choices.candidates.emplace(table.rows.size());
  for (const std::string& name : names) {
    const size_t column = *table.find_column(name);
    for (size_t i = 0; i < table.rows.size(); ++i)
      (*choices.candidates)[i][name] = table.rows[i].cells[column];
  }
  choices.parameters = Space(names, *choices.candidates).parameters();
  return choices;
}

void hold_fixed(Choices& choices, const Params& fixed, const std::set<std::string>& wanted,
                const Setting& file, const base::Warn& warn) {
  for (const auto& [name, value] : fixed) {
    const auto found = std::ranges::find(choices.parameters, name, &Parameter::name);
    if (found == choices.parameters.end()) {
      if (!wanted.contains(name))
        throw base::BadInput(fmt::format("--param {}: {} has no such parameter", name, file.file),
                             suggestion(name, names_of(choices.parameters)));
      choices.parameters.emplace_back(name, std::vector{value});
      if (choices.candidates)
        for (Params& row : *choices.candidates) row[name] = value;
    } else if (choices.candidates) {
      const Params one = {{name, value}};
      std::erase_if(*choices.candidates, [&](const Params& row) { return !has_values(row, one); });
    } else {
      if (!found->read(value))
        warn(fmt::format("{} is not among the study's values of {}", base::excerpt(value), name));
      *found = Parameter(name, {value});
    }
  }
}

Space make_space(const Choices& choices, const std::vector<Rule>& rules) {
  if (!choices.candidates) return Space(choices.parameters, rules);
  const Space all(names_of(choices.parameters), *choices.candidates);
  std::vector<Params> allowed;
  for (const Point& point : all.points()) {
    if (!broken_rule(rules, all.parameters(), point)) allowed.push_back(all.params_of(point));
  }
  return {names_of(choices.parameters), allowed};
}

// Lacks a parameter that only a branch chosen by --param has.
Params read_default(const Setting& setting, const std::vector<Parameter>& parameters, const Params& fixed) {
  setting.allow_only(names_of(parameters));
  Params values = fixed;
  Point point(parameters.size(), no_value);
  std::vector<size_t> all(parameters.size());
  std::iota(all.begin(), all.end(), 0);
  for (const size_t i : parents_first(parameters, all)) {
    const Parameter& parameter = parameters[i];
    const std::string& name = parameter.name();
    const Setting* given = setting.find(name);
    if (!is_present(parameters, point, i)) continue;
    if (!given && parameter.count() > 1) {
      if (parameter.condition() && !fixed.empty()) continue;
      setting.refuse("the default has no " + name, "give every parameter its usual value");
    }
    const std::string& value =
        values.try_emplace(name, given ? given->value() : parameter.spell(parameter.value_number(0)))
            .first->second;
    point[i] = parameter.read(value).value_or(no_value);
    if (given && std::isnan(point[i])) {
      given->refuse(
          fmt::format("{} is no value of {}", base::excerpt(value), name),
          parameter.is_word() ? suggestion(value, parameter.listed()) : "add it to the parameter's list");
    }
  }
  return values;
}

}  // namespace

Problem read_problem(const Setting& file, const std::filesystem::path& folder, const Params& fixed,
                     const std::set<std::string>& wanted, const base::Warn& warn) {
  Choices choices = read_choices(file, folder, wanted, warn);
  std::vector<std::string> words;
  for (const Parameter& parameter : choices.parameters) {
    if (parameter.is_word()) std::ranges::copy(parameter.listed(), std::back_inserter(words));
  }
  hold_fixed(choices, fixed, wanted, file, warn);
  read_conditions(file, choices.parameters, words, warn);
  const std::vector<Rule> rules = read_rules(file, names_of(choices.parameters), words, warn);
  Problem problem{make_space(choices, rules)};
  if (const Setting* candidates = file.find("candidates"))
    problem.candidates_file = folder / candidates->text();
  const Space& space = problem.space;
  if (Random random; space.sample(1, random).empty()) {
    const Setting* constraints = file.find("constraints");
    (constraints ? *constraints : *file.find("candidates"))
        .refuse(fmt::format("{}no configuration is allowed{}",
                            space.is_listed() ? "" : "as far as a long search shows, ",
                            fixed.empty() ? "" : " with the values that --param gives"),
                space.is_listed()
                    ? "loosen the constraints, or add values"
                    : "loosen the constraints, or list the configurations in a table of candidates");
  }
  check_conditions(file, space, fixed, warn);
  if (const Setting* setting = file.find("default")) {
    const auto point = space.point_of(read_default(*setting, choices.parameters, fixed));
    if (point &&
        (choices.candidates ? space.allows(*point) : !broken_rule(rules, space.parameters(), *point)))
      problem.baseline = point;
    else if (fixed.empty())
      setting->refuse(choices.candidates ? "the default is not among the allowed candidates"
                                         : "the default breaks a constraint");
    else
      warn(setting->at(
          fmt::format("the default is not {} with the values that --param gives, so there is no baseline",
                      point || choices.candidates ? "allowed" : "complete")));
  }
  return problem;
}

}  // namespace perfcast::study

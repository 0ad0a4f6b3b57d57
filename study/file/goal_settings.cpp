#include "study/file/goal_settings.h"

#include <fmt/core.h>

#include <algorithm>

#include "study/recipe/measure.h"
#include "study/space/spelling.h"

namespace perfcast::study {
namespace {

Measure read_measure(const Setting& table) {
  const Setting* source = nullptr;
  const auto read_source = [&](const char* key, std::string& text) {
    const Setting* setting = table.find(key);
    if (!setting) return;
    if (source) setting->refuse(fmt::format("[{}] has a {} or a {}, not both", table.key, source->key, key));
    text = setting->text();
    source = setting;
  };
  Measure measure;
  read_source("pattern", measure.pattern);
  if (source) source->blame([&] { check_pattern(measure.pattern); });
  read_source("feature", measure.feature);
  read_source("json", measure.json);
  if (const Setting* key = table.find("key")) measure.key = key->text();
  if (measure.json.empty() != measure.key.empty())
    (source ? *source : table)
        .refuse("json and key go together",
                R"(such as: json = "{trial_dir}/result.json", and key = "eval.loss")");
  if (const Setting* across = table.find("across")) {
    const std::vector<std::string> choices = {"min", "max", "sum"};
    measure.across = across->text();
    if (std::ranges::count(choices, measure.across) == 0)
      across->refuse("across cannot be " + measure.across, suggestion(measure.across, choices));
  }
  if (const Setting* name = table.find("name")) measure.name = name->text();
  return measure;
}

double read_amount(const Setting& setting) {
  if (setting.type != Setting::Type::word) return setting.number();
  return setting.blame([&] { return parse_amount(setting.spelling); });
}

Measure read_objective(const Setting& table, bool& maximize) {
  table.allow_only({"pattern", "feature", "json", "key", "across", "name", "maximize"});
  if (const Setting* setting = table.find("maximize")) maximize = setting->truth();
  return read_measure(table);
}

void read_objectives(const Setting& setting, Recipe& recipe, Goal& goal) {
  const std::vector<Setting> tables = setting.items();
  if (tables.empty() || tables.size() > 2)
    (tables.empty() ? setting : tables[2])
        .refuse("a study has one objective or two", "a further measure can be a [limit]");
  recipe.objective = read_objective(tables[0], goal.maximize);
  goal.wall_time = recipe.objective.is_wall_time();
  goal.has_second = tables.size() == 2;
  if (!goal.has_second) return;
  recipe.second_objective = read_objective(tables[1], goal.maximize_second);
  if (const std::vector<std::string> names = objective_names(recipe); names[0] == names[1])
    tables[1].refuse("both objectives are named " + names[0],
                     "give each its own measure, or its own name = \"...\"");
}

}  // namespace

void read_goal(const Setting& file, Recipe& recipe, Goal& goal) {
  if (const Setting* objective = file.find("objective")) read_objectives(*objective, recipe, goal);
  if (const Setting* limit = file.find("limit")) {
    limit->allow_only({"pattern", "feature", "json", "key", "across", "min", "max"});
    recipe.limited = read_measure(*limit);
    if (const Setting* min = limit->find("min")) goal.at_least = read_amount(*min);
    if (const Setting* max = limit->find("max")) goal.at_most = read_amount(*max);
    if (!goal.at_least && !goal.at_most)
      limit->refuse("[limit] needs a max or a min", "such as: max = \"2GiB\"");
  }
}

std::vector<Setting> measured_files_in(const Setting& file) {
  std::vector<Setting> files;
  for (const char* key : {"objective", "limit"}) {
    const Setting* setting = file.find(key);
    for (const Setting& table : setting ? setting->items() : std::vector<Setting>()) {
      if (const Setting* json = table.find("json")) files.push_back(*json);
    }
  }
  return files;
}

}  // namespace perfcast::study

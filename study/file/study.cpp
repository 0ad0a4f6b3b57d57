#include "study/file/study.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "base/number.h"
#include "base/words.h"
#include "collector/output/progress_pattern.h"
#include "study/file/goal_settings.h"
#include "study/file/space_settings.h"
#include "study/file/t1.h"
#include "study/recipe/masking.h"
#include "study/recipe/named_files.h"
#include "study/recipe/placeholders.h"
#include "study/space/spelling.h"

namespace perfcast::study {
namespace {

constexpr size_t longest_app = 80;
constexpr size_t highest_exit_status = 255;

const std::vector<std::string>& study_keys() {
  static const std::vector<std::string> keys = {
      "app",         "command",    "build",  "check",   "timeout",  "build_timeout", "repeats", "warmup",
      "constraints", "candidates", "cores",  "cost",    "sbatch",   "parameters",    "default", "env",
      "objective",   "limit",      "inputs", "success", "progress", "total"};
  return keys;
}

bool is_identifier(std::string_view name) {
  return !name.empty() && !std::isdigit(static_cast<unsigned char>(name[0])) &&
         std::ranges::all_of(name,
                             [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; });
}

// TOML gives a key to the table above it, which surprises those who add a line at the end of the file.
void check_key_places(const Setting& file, const std::set<std::string>& wanted) {
  for (const Setting& table : file.entries()) {
    const bool is_of_tables =
        table.key == "objective" && table.type == Setting::Type::list && !table.parts.empty();
    if (table.type != Setting::Type::table && !is_of_tables) continue;
    for (const Setting& entry : (is_of_tables ? table.parts.back() : table).parts) {
      if (std::ranges::count(study_keys(), entry.key) == 0 || wanted.contains(entry.key)) continue;
      const bool may_be_parameter =
          base::is_among(entry.key, {"cores", "cost", "limit", "inputs", "success", "progress", "total"});
      if (table.key == "env" || (may_be_parameter && (table.key == "parameters" || table.key == "default")))
        continue;
      entry.refuse(fmt::format("{} stands in the table [{}]", entry.key, table.key),
                   "move it above the first table");
    }
  }
}

// The settings that may hold placeholders.
std::vector<Setting> lines_in(const Setting& file) {
  std::vector<Setting> lines;
  for (const char* key : {"command", "build", "check", "sbatch", "inputs", "total"}) {
    if (const Setting* setting = file.find(key))
      std::ranges::copy(setting->items(), std::back_inserter(lines));
  }
  if (const Setting* variables = file.find("env"))
    std::ranges::copy(variables->entries(), std::back_inserter(lines));
  std::ranges::copy(measured_files_in(file), std::back_inserter(lines));
  return lines;
}

// Inside quotes, braces may be another language's. There a name is a mistake only if it nearly spells a
// parameter that is used nowhere.
void check_placeholders(const Setting& line, const std::vector<std::string>& names,
                        const std::set<std::string>& wanted) {
  for (const Placeholder& placeholder : placeholders_in(line.value())) {
    const std::string& name = placeholder.name;
    const bool is_of_xargs = line.spelling.find("-I{" + name + "}") != std::string::npos ||
                             line.spelling.find("-I {" + name + "}") != std::string::npos;
    const bool is_of_awk = base::is_among(name, {"print", "printf", "next", "nextfile", "exit", "getline"});
    if (std::ranges::count(names, name) > 0 || !is_identifier(name) || is_of_awk || is_of_xargs) continue;
    const auto nearest = nearest_word(name, names);
    const bool in_variable = std::ranges::count(study_keys(), line.key) == 0 && line.key != "json";
    if ((placeholder.is_quoted || in_variable) && (!nearest || wanted.contains(*nearest))) continue;
    line.refuse(fmt::format("{{{}}} is no parameter", name),
                suggestion(name, names) +
                    (nearest ? "" : fmt::format("; or give it a value with --param {}=VALUE", name)));
  }
}

void check_quoting(const Setting& line, const std::vector<Parameter>& parameters) {
  for (const Parameter& parameter : parameters) {
    if (const auto& condition = parameter.condition();
        condition && !condition->otherwise.value_or("").empty())
      line.blame([&] { fill_line(line.spelling, {{parameter.name(), condition->otherwise.value_or("")}}); });
    if (!parameter.is_word() || !mentions(line.spelling, parameter.name())) continue;
    for (const std::string& value : parameter.listed())
      line.blame([&] { fill_line(line.spelling, {{parameter.name(), value}}); });
  }
}

void read_progress(const Setting& file, Recipe& recipe) {
  const Setting* progress = file.find("progress");
  const Setting* total = file.find("total");
  if (total) recipe.total = total->value();
  const std::vector<Placeholder> names = placeholders_in(recipe.total);
  const bool is_count =
      names.empty() ? base::parse_number(recipe.total) > 0.0 : recipe.total == "{" + names[0].name + "}";
  if (total && (!progress || !is_count))
    total->refuse("total is a number or one placeholder: the steps that `progress` counts to",
                  R"(such as: progress = 'step (\d+)', and total = "{steps}")");
  if (!progress) return;
  recipe.progress = progress->text();
  progress->blame(
      [&] { collector::ProgressPattern(recipe.progress, total ? std::optional(1.0) : std::nullopt); });
}

Recipe read_recipe(const Setting& file, const std::filesystem::path& path) {
  Recipe recipe{.app = path.stem(),
                .folder = std::filesystem::weakly_canonical(std::filesystem::absolute(path).parent_path())};
  recipe.file = recipe.folder / path.filename();
  if (const Setting* app = file.find("app")) {
    recipe.app = app->text();
    if (recipe.app.empty() || recipe.app.size() > longest_app)
      app->refuse(fmt::format("app must have 1 to {} bytes", longest_app));
  }
  if (const Setting* command = file.find("command")) recipe.command = command->text();
  if (const Setting* build = file.find("build")) recipe.build = build->text();
  if (const Setting* check = file.find("check")) recipe.check = check->text();
  if (const Setting* timeout = file.find("timeout")) recipe.timeout_seconds = timeout->duration();
  if (const Setting* timeout = file.find("build_timeout")) recipe.build_timeout_seconds = timeout->duration();
  if (const Setting* repeats = file.find("repeats")) recipe.repeats = repeats->count(1);
  if (const Setting* warmup = file.find("warmup")) recipe.warmup = warmup->count(0);
  read_progress(file, recipe);
  if (const Setting* success = file.find("success")) {
    for (const Setting& status : success->items()) {
      if (status.count(0) > highest_exit_status)
        status.refuse(fmt::format("an exit status is at most {}", highest_exit_status));
      if (status.count(0) != 0) recipe.success.push_back(static_cast<int>(status.count(0)));
    }
    std::ranges::sort(recipe.success);
  }
  if (const Setting* inputs = file.find("inputs")) {
    for (const Setting& input : inputs->items()) recipe.inputs.push_back(input.text());
  }
  if (const Setting* variables = file.find("env")) {
    for (const Setting& variable : variables->entries()) {
      if (!is_identifier(variable.key))
        variable.refuse(variable.key + " cannot name a variable", "use letters, digits and _");
      recipe.environment[variable.key] = variable.value();
    }
  }
  return recipe;
}

std::function<double(const Point&)> read_cores(const Setting& setting, const Space& space) {
  const Expression expression = read_expression(setting, names_of(space.parameters()));
  check_has_value(setting, expression, space);
  return [setting, parameters = space.parameters(), expression](const Point& point) {
    const double cores = setting.blame([&] { return expression.number(lookup_in(parameters, point)); });
    if (!std::isfinite(cores) || cores <= 0)
      setting.refuse(fmt::format("cores comes to {}", cores), "it must be above zero");
    return cores;
  };
}

}  // namespace

Study read_study(const std::filesystem::path& path, const base::Params& fixed, const base::Warn& warn,
                 const std::set<std::string>& other_names, const std::string& command) {
  Setting file = is_t1_file(path) ? read_t1(path, warn) : read_settings(path);
  if (!command.empty()) {
    std::erase_if(file.parts, [](const Setting& setting) { return setting.key == "command"; });
    file.parts.push_back({"--command", 1, "command", Setting::Type::word, command});
  }
  return study_in(file, path, fixed, warn, other_names);
}

Study study_in(const Setting& file, const std::filesystem::path& path, const base::Params& fixed,
               const base::Warn& warn, const std::set<std::string>& other_names) {
  file.allow_only(study_keys());
  Recipe recipe = read_recipe(file, path);
  const std::vector<Setting> lines = lines_in(file);
  std::set<std::string> wanted = other_names;
  for (const Setting& line : lines) {
    for (const Placeholder& placeholder : placeholders_in(line.value())) wanted.insert(placeholder.name);
  }
  wanted.erase(trial_dir);
  check_key_places(file, wanted);

  Study study{path, read_problem(file, path.parent_path(), fixed, wanted, warn), std::move(recipe)};
  const std::vector<Parameter>& parameters = study.problem.space.parameters();
  std::vector<std::string> names = names_of(parameters);
  names.emplace_back(trial_dir);
  for (const Setting& line : lines) check_placeholders(line, names, wanted);
  for (const char* key : {"command", "build", "check"}) {
    if (const Setting* line = file.find(key)) check_quoting(*line, parameters);
  }
  for (const Parameter& parameter : parameters) {
    if (!study.recipe.command.empty() && parameter.count() > 1 && !wanted.contains(parameter.name()))
      warn(fmt::format("{}: nothing uses {{{}}}, so its values all run the same command", file.file,
                       parameter.name()));
  }
  read_goal(file, study.recipe, study.problem.goal);
  if (const Setting* cores = file.find("cores"))
    study.problem.cores = read_cores(*cores, study.problem.space);
  if (const Setting* cost = file.find("cost")) {
    names.back() = "seconds";
    names.emplace_back("cores");
    study.cost = read_expression(*cost, names);
    check_has_value(*cost, *study.cost, study.problem.space);
  }
  if (const Setting* sbatch = file.find("sbatch")) {
    for (const Setting& option : sbatch->items()) study.sbatch.push_back(option.text());
  }
  for (const std::string& input : study.recipe.inputs) {
    const Recipe alone{.folder = study.recipe.folder, .inputs = {input}};
    if (input.find_first_of("{!") == std::string::npos && listed_inputs(alone, {}).empty())
      warn(fmt::format("{}: no file is named {}, which `inputs` lists", file.file, input));
  }
  note_conditions(study.problem.space, study.recipe);
  give_stand_ins(study.problem.space, study.recipe);
  return study;
}

}  // namespace perfcast::study

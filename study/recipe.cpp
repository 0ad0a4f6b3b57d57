#include "study/recipe.h"

#include <algorithm>

#include "study/placeholders.h"

namespace perfcast::study {
namespace {

bool build_sees(const Recipe& recipe, const std::string& name, const std::string& value) {
  const bool make_reads =
      name.ends_with("FLAGS") || name == "CC" || name == "CXX" || name == "FC" || name == "LDLIBS";
  const bool line_reads = recipe.build.find("$" + name) != std::string::npos ||
                          recipe.build.find("${" + name) != std::string::npos;
  return make_reads || line_reads || placeholders_in(value).empty();
}

}  // namespace

Steps steps_of(const Recipe& recipe, collector::Params values, const std::string& trial_folder) {
  values[trial_dir] = trial_folder;
  Steps steps{fill_line(recipe.build, values), fill_line(recipe.command, values),
              fill_line(recipe.check, values)};
  for (const auto& [name, value] : recipe.environment) {
    steps.environment[name] = fill_text(value, values);
    if (build_sees(recipe, name, value)) steps.build_environment[name] = steps.environment[name];
  }
  return steps;
}

bool build_uses(const Recipe& recipe, const std::string& name) {
  if (recipe.build.empty()) return false;
  return mentions(recipe.build, name) || std::ranges::any_of(recipe.environment, [&](const auto& variable) {
           return build_sees(recipe, variable.first, variable.second) && mentions(variable.second, name);
         });
}

std::string typed_line(const std::string& line, const Variables& environment) {
  if (environment.empty()) return line;
  std::string assignments;
  for (const auto& [name, value] : environment) assignments += name + "=" + shell_word(value) + " ";
  // An assignment in front of a line reaches only its first program, and not its own $NAME.
  const bool is_simple = line.find_first_of("$;&|(\n") == std::string::npos;
  return assignments + (is_simple ? line : "sh -c " + shell_word(line));
}

}  // namespace perfcast::study

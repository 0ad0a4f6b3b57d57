#include "study/recipe/recipe.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

#include "base/words.h"
#include "study/recipe/absent.h"
#include "study/recipe/masking.h"
#include "study/recipe/placeholders.h"

namespace perfcast::study {
namespace {

constexpr uintmax_t largest_script = 1 << 20;

// The build's line, with the scripts that it names and the makefile.
std::string build_text(const Recipe& recipe) {
  std::string text = recipe.build;
  std::istringstream words(recipe.build + " Makefile makefile GNUmakefile CMakeLists.txt");
  for (std::string word; !recipe.build.empty() && !recipe.environment.empty() && words >> word;) {
    std::error_code no_file;
    if (std::filesystem::file_size(recipe.folder / word, no_file) > largest_script) continue;
    text.append(std::istreambuf_iterator(std::ifstream(recipe.folder / word).rdbuf()), {});
  }
  return text;
}

bool is_read_by(const std::string& build, const std::string& name) {
  if (name.ends_with("FLAGS") || base::is_among(name, {"CC", "CXX", "FC", "LDLIBS"})) return true;
  return std::ranges::any_of(std::array{"$", "${", "$(", "$ENV{"},
                             [&](const char* sign) { return build.find(sign + name) != std::string::npos; });
}

}  // namespace

Steps steps_of(const Recipe& given, base::Params values, const std::string& trial_folder) {
  const Recipe recipe = trial_folder == any_trial_folder ? masked(given) : given;
  const base::Params present = with_real_values(recipe, std::move(values));
  values = with_otherwise(recipe, present);
  values[trial_dir] = trial_folder;
  // No shell reads a stand-in, so it may stand where nothing can be quoted.
  base::Params stand_ins = values;
  std::erase_if(stand_ins, [&](const auto& entry) {
    return trial_folder != any_trial_folder || entry.second.find(collector::secret_mask) == std::string::npos;
  });
  const auto filled = [&](const std::string& line) {
    return fill_line(fill_text(line_without_absent(line, recipe, present), stand_ins), values);
  };
  Steps steps{filled(recipe.build),
              filled(recipe.bound_commands.empty() ? recipe.command
                                                   : recipe.bound_commands.at(values.at(binding_parameter))),
              filled(recipe.check)};
  for (const auto& [name, value] : recipe.environment) {
    if (const auto rest = value_without_absent(value, recipe, present))
      steps.environment[name] = fill_text(*rest, values);
  }
  return steps;
}

Variables build_environment(const Recipe& recipe, const Steps& steps) {
  const std::string build = build_text(recipe);
  Variables deciding = steps.environment;
  for (const auto& [name, value] : recipe.environment) {
    if (!is_read_by(build, name) && !placeholders_in(value).empty()) deciding.erase(name);
  }
  return deciding;
}

bool build_uses(const Recipe& recipe, const std::string& name) {
  if (recipe.build.empty()) return false;
  const std::string build = build_text(recipe);
  return mentions(recipe.build, name) || std::ranges::any_of(recipe.environment, [&](const auto& variable) {
           return is_read_by(build, variable.first) && mentions(variable.second, name);
         });
}

std::string typed_line(const std::string& line, const Variables& environment) {
  if (environment.empty()) return line;
  std::string assignments;
  for (const auto& [name, value] : environment) assignments += name + "=" + base::shell_word(value) + " ";
  // An assignment in front of a line reaches only its first program, and not its own $NAME.
  const bool is_simple = line.find_first_of("$;&|(\n") == std::string::npos;
  return assignments + (is_simple ? line : "sh -c " + base::shell_word(line));
}

}  // namespace perfcast::study

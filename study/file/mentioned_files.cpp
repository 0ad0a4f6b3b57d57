#include "study/file/mentioned_files.h"

#include <set>

namespace perfcast::study {

std::vector<std::filesystem::path> mentioned_files(const Study& study) {
  // A parameter with more values is a range of numbers, and names no files.
  constexpr double most_values_as_files = 1000;
  const Recipe& recipe = study.recipe;
  std::vector<std::filesystem::path> files;
  std::set<std::string> texts = {recipe.command, recipe.build, recipe.check};
  for (const auto& [name, value] : recipe.environment) texts.insert(value);
  const std::set<std::string> lines = texts;
  for (const Parameter& parameter : study.problem.space.parameters()) {
    const std::string placeholder = "{" + parameter.name() + "}";
    for (size_t i = 0;
         parameter.count() <= most_values_as_files && static_cast<double>(i) < parameter.count(); ++i) {
      const std::string value = parameter.spell(parameter.value_number(i));
      if (parameter.is_word()) files.push_back(recipe.folder / value);
      for (std::string line : lines) {
        for (size_t at = 0; (at = line.find(placeholder, at)) != std::string::npos; at += value.size())
          line.replace(at, placeholder.size(), value);
        texts.insert(line);
      }
    }
  }
  std::set<std::string> words;
  constexpr const char* gaps = " \t\n\"'=<>|;&()";
  for (const std::string& text : texts) {
    for (size_t end = 0, at = 0; (at = text.find_first_not_of(gaps, end)) != std::string::npos;) {
      end = text.find_first_of(gaps, at);
      words.insert(text.substr(at, end - at));
    }
  }
  for (const std::string& word : words) files.push_back(recipe.folder / word);
  return files;
}

}  // namespace perfcast::study

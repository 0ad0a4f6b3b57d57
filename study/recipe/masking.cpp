#include "study/recipe/masking.h"

#include <algorithm>
#include <fstream>

#include "study/recipe/placeholders.h"

namespace perfcast::study {
namespace {

constexpr size_t masked_block_bytes = 1 << 20;

// Those of the lines, with the given values in them.
collector::Secrets secrets_in_lines(const Recipe& recipe, const base::Params& values) {
  collector::Secrets secrets;
  for (const std::string* line : {&recipe.command, &recipe.build, &recipe.check})
    secrets.find_in(fill_text(*line, values));
  for (const auto& [name, value] : recipe.environment) secrets.find_in(name, fill_text(value, values));
  return secrets;
}

std::string stand_in_for(const Recipe& recipe, const std::string& name, const std::string& value,
                         bool may_be_secret_by_place) {
  collector::Secrets secrets;
  secrets.find_in(name, value);
  if (!secrets.empty()) return secrets.masked(name, value);
  return may_be_secret_by_place && secrets_in_lines(recipe, {{name, value}}).has(value)
             ? std::string(collector::secret_mask)
             : value;
}

}  // namespace

void give_stand_ins(Space& space, Recipe& recipe) {
  for (size_t i = 0; i < space.parameters().size(); ++i) {
    const Parameter& parameter = space.parameters()[i];
    const std::string& name = parameter.name();
    // Saves a search of the lines for each of many values.
    const std::string trial_value = "A1b2C3d4E5f6G7h8";
    const bool by_place = secrets_in_lines(recipe, {{name, trial_value}}).has(trial_value);
    std::map<std::string, size_t> uses;
    for (const std::string& value : parameter.listed()) {
      std::string stand_in = stand_in_for(recipe, name, value, by_place);
      if (stand_in == value) continue;
      if (const size_t number = ++uses[stand_in]; number > 1)
        stand_in.insert(stand_in.find(collector::secret_mask) + collector::secret_mask.size(),
                        std::to_string(number));
      recipe.real_values[name][stand_in] = value;
      space.respell(i, value, stand_in);
    }
  }
}

base::Params with_real_values(const Recipe& recipe, base::Params values) {
  for (const auto& [name, real] : recipe.real_values) {
    if (values.contains(name) && real.contains(values[name])) values[name] = real.at(values[name]);
  }
  return values;
}

base::Params with_stand_ins(const Recipe& recipe, base::Params values) {
  for (const auto& [name, real] : recipe.real_values) {
    for (const auto& [stand_in, value] : real) {
      if (values.contains(name) && values[name] == value) values[name] = stand_in;
    }
  }
  return values;
}

collector::Secrets secrets_of(const Recipe& recipe) {
  collector::Secrets secrets = secrets_in_lines(recipe, recipe.otherwise);
  for (const auto& [name, value] : recipe.otherwise) secrets.find_in(name, value);
  for (const auto& [name, real] : recipe.real_values) {
    for (const auto& [stand_in, value] : real)
      secrets.find_in(stand_in.starts_with(collector::secret_mask) ? "password" : name, value);
  }
  return secrets;
}

Recipe masked(const Recipe& recipe) {
  const collector::Secrets secrets = secrets_of(recipe);
  Recipe shown = recipe;
  shown.real_values.clear();
  for (std::string* line : {&shown.command, &shown.build, &shown.check}) *line = secrets.masked(*line);
  for (auto& [name, value] : shown.environment) value = secrets.masked(name, value);
  for (auto& [binding, line] : shown.bound_commands) line = secrets.masked(line);
  for (auto& [name, value] : shown.otherwise) value = secrets.masked(name, value);
  return shown;
}

base::Params masked(const Recipe& recipe, base::Params values) {
  const collector::Secrets secrets = secrets_in_lines(recipe, values);
  for (auto& [name, value] : values) value = secrets.masked(name, value);
  return values;
}

void mask_in_file(const std::filesystem::path& file, const std::vector<std::string>& secrets) noexcept {
  if (secrets.empty()) return;
  std::error_code absent;
  const auto written = std::filesystem::last_write_time(file, absent);
  std::fstream text(file, std::ios::in | std::ios::out | std::ios::binary);
  // Blocks overlap by the longest secret.
  std::string block(masked_block_bytes + secrets.front().size(), '\0');
  for (std::streamoff start = 0; text.is_open(); start += masked_block_bytes) {
    text.seekg(start).read(block.data(), std::ssize(block));
    const std::string_view read(block.data(), text.gcount());
    text.clear();
    for (const std::string& secret : secrets) {
      for (size_t at = 0; (at = read.find(secret, at)) != std::string_view::npos; at += secret.size())
        text.seekp(start + static_cast<std::streamoff>(at)) << std::string(secret.size(), '*');
    }
    if (read.size() < block.size()) text.close();
  }
  std::filesystem::last_write_time(file, written, absent);  // A batch job's end is read from it.
}

void mask_printed(const std::filesystem::path& trial, const std::vector<std::string>& secrets) noexcept {
  std::error_code gone;
  for (std::filesystem::directory_iterator entry(trial, gone), end; entry != end; entry.increment(gone)) {
    if (entry->path().extension() == ".txt") mask_in_file(*entry, secrets);
  }
}

}  // namespace perfcast::study

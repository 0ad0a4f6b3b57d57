// Keeps a study's secrets out of its journal, its runs and what is printed. Everything but a trial's own
// process sees masked lines, and stand-ins for the values of parameters.
#pragma once

#include <filesystem>

#include "collector/command/secrets.h"
#include "study/recipe/recipe.h"
#include "study/space/space.h"

namespace perfcast::study {

// Respells each value that is a secret, by its name, its form or its place in a line, and notes it in the
// recipe.
void give_stand_ins(Space& space, Recipe& recipe);

base::Params with_real_values(const Recipe& recipe, base::Params values);
// For the values that an older version has stored.
base::Params with_stand_ins(const Recipe& recipe, base::Params values);

collector::Secrets secrets_of(const Recipe& recipe);
Recipe masked(const Recipe& recipe);
base::Params masked(const Recipe& recipe, base::Params values);

// Overwrites them with stars where a trial has printed them. A file that cannot be changed stays as it is.
void mask_in_file(const std::filesystem::path& file, const std::vector<std::string>& secrets) noexcept;
// The same for all the output in a trial's folder.
void mask_printed(const std::filesystem::path& trial, const std::vector<std::string>& secrets) noexcept;

}  // namespace perfcast::study

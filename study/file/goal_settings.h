// A study file's objectives and its limit.
#pragma once

#include "study/file/settings.h"
#include "study/recipe/recipe.h"
#include "study/trial.h"

namespace perfcast::study {

// Throws BadInput.
void read_goal(const Setting& file, Recipe& recipe, Goal& goal);

// The settings that name a measure's file, which may hold placeholders.
std::vector<Setting> measured_files_in(const Setting& file);

}  // namespace perfcast::study

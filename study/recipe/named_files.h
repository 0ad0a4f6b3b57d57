// The files and folders that a trial may read, as far as its lines tell.
#pragma once

#include <filesystem>
#include <set>

#include "study/recipe/recipe.h"

namespace perfcast::study {

// Those that exist, relative to the study's folder where they lie in it: what the lines and variables name,
// what those scripts, input files and programs name in turn, the study's `inputs`, and the sources beside a
// build. Left out are the study file, the store, what a line plainly writes, and `inputs` that start with
// "!".
std::set<std::string> named_files(const Recipe& recipe, const base::Params& params,
                                  const std::filesystem::path& store);

// Only those of `inputs`.
std::set<std::string> listed_inputs(const Recipe& recipe, const base::Params& params);
// Those that `inputs` says do not count.
std::set<std::string> excluded_inputs(const Recipe& recipe, const base::Params& params);

}  // namespace perfcast::study

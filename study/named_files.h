// The files and folders that a trial may read, as far as its lines tell.
#pragma once

#include <filesystem>
#include <set>

#include "study/recipe.h"

namespace perfcast::study {

// Those that exist, relative to the study's folder where they lie in it: what the lines and variables name,
// what those scripts, input files and programs name in turn, the study's `inputs`, and the sources beside a
// build. Left out are the study file, the store, and what a line plainly writes.
std::set<std::string> named_files(const Recipe& recipe, const collector::Params& params,
                                  const std::filesystem::path& store);

}  // namespace perfcast::study

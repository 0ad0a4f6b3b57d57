// A study: a space, and the commands that measure one of its configurations.
#pragma once

#include <filesystem>

#include "base/error.h"
#include "study/file/settings.h"
#include "study/loop.h"
#include "study/recipe/recipe.h"
#include "study/space/expression.h"

namespace perfcast::study {

struct Study {
  std::filesystem::path file;
  Problem problem;
  Recipe recipe;
  std::optional<Expression> cost;   // of the parameters, `seconds` and `cores`
  std::vector<std::string> sbatch;  // options, with placeholders
};

// `fixed` holds parameters at one value, which need not be among the study's own. A name that the study lacks
// becomes a parameter if a placeholder or `other_names` has it, and is an error otherwise. The file may be a
// T1 search space, and a `command` takes the place of its own. Throws BadInput.
Study read_study(const std::filesystem::path& path, const base::Params& fixed, const base::Warn& warn,
                 const std::set<std::string>& other_names = {}, const std::string& command = {});
// The same for settings that stand for a file at that path.
Study study_in(const Setting& file, const std::filesystem::path& path, const base::Params& fixed,
               const base::Warn& warn, const std::set<std::string>& other_names = {});

}  // namespace perfcast::study

// The part of a study file that says what may run: parameters or candidates, constraints and the default.
#pragma once

#include <filesystem>

#include "study/file/conditions.h"
#include "study/file/settings.h"
#include "study/loop.h"

namespace perfcast::study {

// Sets the space and the baseline. `wanted` are the names that the study uses: one of them that is fixed
// becomes a parameter. Throws BadInput.
Problem read_problem(const Setting& file, const std::filesystem::path& folder, const base::Params& fixed,
                     const std::set<std::string>& wanted, const base::Warn& warn);

}  // namespace perfcast::study

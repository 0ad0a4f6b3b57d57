// Carries out one order of a journal: build, warm up, then run, measure and check each repeat.
#pragma once

#include <filesystem>

#include "base/error.h"

namespace perfcast::study {

// Leaves the outcome in the trial's folder, and each measured run in the store. It takes the process over:
// its working folder, its environment and its children. Throws Interrupted, which leaves no outcome, and
// Error.
void execute(const std::filesystem::path& trial_folder, const base::Warn& warn);

}  // namespace perfcast::study

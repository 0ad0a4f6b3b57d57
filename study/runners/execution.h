// Carries out one order of a journal: build, warm up, then run, measure and check each repeat; or build and
// probe.
#pragma once

#include <filesystem>

#include "base/error.h"

namespace perfcast::study {

// Leaves the outcome in the trial's folder, and each measured run in the store. It takes the process over:
// its working folder, its environment and its children. Throws Interrupted, which leaves no outcome, and
// Error.
// `machine` names the runs' machine, where that is not the journal's.
void execute(const std::filesystem::path& trial_folder, const base::Warn& warn,
             const std::string& machine = {});

// Made in the trial's folder when a measured run starts, and removed if that run succeeds.
inline constexpr const char* run_start_file = "run-started";

}  // namespace perfcast::study

// The screen at a job's end: what it used, and what to ask for next time.
#pragma once

#include <filesystem>
#include <string>

#include "collector/job/job.h"
#include "collector/job/step_log.h"
#include "forecast/running/checkpoint.h"

namespace perfcast::cli {

// On standard error. For a process that exits after it.
void print_summary(const std::string& app, const std::optional<forecast::Checkpoint>& checkpoint,
                   const std::filesystem::path& run_folder, const collector::Ending& ending,
                   const collector::StepLog& steps);

// Slurm kills all that is left of a job once its script has died, so a run that is one of the script's
// commands may get no time to speak. This prints the screen as the limit is reached. For a SideProcess.
void summarise_at_limit(const std::string& app, const std::filesystem::path& run_folder);

}  // namespace perfcast::cli

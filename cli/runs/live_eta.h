// What `run --eta` says while its job runs, and when.
#pragma once

#include <filesystem>

#include "collector/output/tap.h"
#include "forecast/running/checkpoint.h"

namespace perfcast::cli {

// Returns when the run's folder has gone.
void report_eta(const std::filesystem::path& store, const std::optional<forecast::Checkpoint>& checkpoint,
                const std::filesystem::path& run_folder, const collector::OutputTap& tap);

}  // namespace perfcast::cli

// `predict --sbatch`: runs this same command, without that flag, as a short batch job.
#pragma once

#include <filesystem>
#include <string>

#include "slurm/sbatch_options.h"

namespace perfcast::cli {

// From the value of --sbatch. The job gets the whole environment whatever --export says, as a command that
// was typed in this shell has no script that would load its modules again. Throws BadInput.
slurm::SbatchOptions command_probe_options(const std::string& text);

// Waits for the job, prints what it printed, and returns its exit status. Throws Error.
int probe_in_batch_job(const std::string& options, const std::filesystem::path& store,
                       double longest_probe_seconds);

}  // namespace perfcast::cli

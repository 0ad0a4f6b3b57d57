// `predict --sbatch`: runs this same command, without that flag, as a short batch job.
#pragma once

#include <filesystem>
#include <string>

namespace perfcast::cli {

// Waits for the job, prints what it printed, and returns its exit status. Throws Error.
int probe_in_batch_job(const std::string& options, const std::filesystem::path& store,
                       double longest_probe_seconds);

}  // namespace perfcast::cli

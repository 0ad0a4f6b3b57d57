// The signal that Slurm sends a job before its limit, on `sbatch --signal`. A job may save its state then,
// and exit with 0.
#pragma once

#include <filesystem>
#include <optional>

#include "slurm/sbatch_options.h"

namespace perfcast::collector {

struct SlurmWarning {
  double lead_seconds = 0;     // the most, as Slurm may send it a minute early
  bool is_for_script = false;  // B:, and else for the tasks of its steps
};

std::optional<SlurmWarning> warning_in(const slurm::SbatchOptions& options);

// Of the batch job that this process runs in. Slurm does not tell it, so this reads SBATCH_SIGNAL and the
// script, and misses an option on sbatch's command line.
std::optional<SlurmWarning> own_slurm_warning();

// Whether its time has come, and the run with that folder has a process that it goes to.
bool may_have_been_warned(const std::filesystem::path& folder);

}  // namespace perfcast::collector

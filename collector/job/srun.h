// What is particular to a job that srun launches: its environment, and its wait in Slurm's queue.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/process.h"

namespace perfcast::collector {

// Where --export or SLURM_EXPORT_ENV limits what srun passes to the ranks, adds the command's own variables.
base::Command with_variables_exported(base::Command command);

struct SlurmSteps {
  bool any = false;  // srun has started tasks, which are not our descendants
  double first_wait_seconds = 0;
  double wait_seconds = 0;  // for which some srun had no allocation yet
  std::string slurm_job;    // of the latest srun that made its own allocation
};

SlurmSteps steps_in(const std::filesystem::path& trace_folder);

}  // namespace perfcast::collector

// Calling Slurm's commands so that neither the user's settings nor a job's name can change their meaning.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace perfcast::slurm {

// The controller did not answer. It may have carried out the request all the same.
struct SlurmUnreachable : base::Error {
  using Error::Error;
};

// The command ran and failed.
struct SlurmRefusal : base::Error {
  using Error::Error;
};

// The standard output of sbatch, scontrol or the like, with moments as seconds since 1970. Throws the errors
// above, and Error where the command is missing.
std::string call_slurm(const std::vector<std::string>& words, std::string_view input = {});

// A row for each job that the controller remembers, ended ones too. `fields` are those of squeue --Format.
// A value that Slurm shows as "(null)" is empty.
std::vector<std::vector<std::string>> list_slurm_jobs(const std::vector<std::string>& fields,
                                                      const std::vector<std::string>& options);

// Whether a job in this state, as squeue names it, has left its nodes and will not start again by itself.
bool is_final_slurm_state(std::string_view state);

}  // namespace perfcast::slurm

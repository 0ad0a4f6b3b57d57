// One call of sbatch. BatchQueue makes it with patience.
#pragma once

#include <string>
#include <vector>

#include "slurm/sbatch_options.h"

namespace perfcast::slurm {

struct JobRequest {
  SbatchOptions options;  // all of them: a variable for any other is hidden from sbatch
  std::string script;     // its text, without #SBATCH lines
  std::vector<std::string> arguments;
};

struct JobId {
  std::string id;
  std::string cluster;  // empty without --clusters
};

// Leaves out --wait and the options that would keep sbatch from telling the id. Throws as call_slurm() does.
JobId call_sbatch(const JobRequest& request);

// The line for a shell that asks for the same job, with `script` in the place of the script's text.
std::string sbatch_line(const JobRequest& request, const std::string& script);

}  // namespace perfcast::slurm

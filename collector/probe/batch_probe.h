// Probes on Slurm's nodes: short batch jobs, which are waited for.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "slurm/sbatch_options.h"

namespace perfcast::collector {

struct BatchProbe {
  std::string line;  // for the shell; it runs the probe, in the job's folder
  // The whole job's, with the environment's. What does not suit a short job is dropped or replaced.
  slurm::SbatchOptions options;
  std::vector<std::string> variables;  // "NAME=VALUE", whatever --export says
  double longest_seconds = 0;          // of the line
};

struct BatchProbeOutput {
  std::string out;
  std::string err;  // with Slurm's own words, after a failure
  int status = 0;
  std::optional<base::Error> failure;  // the job ended before the line did
  bool is_denied = false;              // it asks for more than the site gives to a job, and never started
};

// Queues them all, and returns their outputs in the same order. They have to be for the same --clusters.
// `submitted` gets each one's place and its job's id. Throws Error and Interrupted, once the jobs are
// cancelled.
std::vector<BatchProbeOutput> run_batch_probes(
    const std::vector<BatchProbe>& probes, const std::filesystem::path& store,
    const std::function<void(size_t, const std::string&)>& submitted, const base::Warn& warn);

}  // namespace perfcast::collector

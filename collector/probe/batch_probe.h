// A probe on Slurm's nodes: a short batch job, which is waited for.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"

namespace perfcast::collector {

struct BatchProbeOptions {
  std::string line;  // for the shell; it runs the probe
  std::vector<std::string> sbatch;
  std::optional<double> time_limit;  // the one among those options, in seconds
  double longest_probe_seconds = 0;
  std::filesystem::path store;
};

struct BatchProbeOutput {
  std::string out;
  std::string err;  // with Slurm's own words, after a failure
  int status = 0;
  std::optional<base::Error> failure;  // the job ended before the line did
};

// `submitted` gets the job's id. Throws Error, and Interrupted once the job is cancelled.
BatchProbeOutput run_batch_probe(const BatchProbeOptions& options,
                                 const std::function<void(const std::string&)>& submitted,
                                 const base::Warn& warn);

}  // namespace perfcast::collector

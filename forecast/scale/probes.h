// Probes a job at each of several counts of ranks: on this machine, or in short batch jobs.
#pragma once

#include <array>

#include "forecast/probe/probe.h"
#include "forecast/scale/scan.h"
#include "slurm/sbatch_options.h"

namespace perfcast::forecast {

inline constexpr std::string_view ranks_placeholder = "{ranks}";
// Those of sbatch that say how wide a job is.
inline constexpr std::array sizing_options{
    "nodes", "ntasks", "ntasks-per-node", "cpus-per-task", "gpus", "gpus-per-node", "gres"};

struct ScanOptions {
  std::vector<size_t> ranks;                  // rising
  std::optional<std::vector<size_t>> others;  // to model; by default twice and four times the largest
  ProbeOptions probe;                         // its command may have the placeholder
  std::optional<double> deadline;
  size_t cores_per_rank = 1;  // on this machine; a batch job tells its own
  // Is called before each count's probe, with the id of its batch job if it has one.
  std::function<void(size_t ranks, const std::string& job)> starting;
  // Gets the end of what the first job to fail has printed.
  std::function<void(const std::string& output)> failed;
};

// From "1,2,4,8": rising, and each once. Throws BadInput, which names the flag.
std::vector<size_t> parse_counts(std::string_view flag, std::string_view list);

std::string with_ranks(std::string text, size_t ranks);
std::vector<std::string> with_ranks(std::vector<std::string> command, size_t ranks);
bool has_placeholder(const std::vector<std::string>& words);

void take_probed(const Probed& probed, ScannedCount& count);

// One after the other, each by `probe`. Throws BadInput and Interrupted.
std::vector<ScannedCount> probe_here(const ScanOptions& options,
                                     const std::function<Probed(const ProbeOptions&)>& probe);

// A job's options, with --ntasks unless a sizing one has the placeholder. Throws BadInput where they fix the
// count.
slurm::SbatchOptions job_options_at(const slurm::SbatchOptions& given, size_t ranks);

// All at once. `predict` is the command that probes, up to the job's own. Throws Error and Interrupted.
std::vector<ScannedCount> probe_in_jobs(const ScanOptions& options, const slurm::SbatchOptions& given,
                                        const std::vector<std::string>& predict, const base::Warn& warn);

// Adds the modelled counts, and keeps the scan for the report unless every probe has failed.
Scan finish_scan(const ScanOptions& options, std::vector<ScannedCount> probed, const base::Warn& warn);

}  // namespace perfcast::forecast

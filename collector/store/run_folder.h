// A run's own folder in the store: the only place that a job writes to.
//
//   running/ID/   while the job runs: run.json, how far it has come, and one trace for each process
//   incoming/ID/  the same, published by a rename, until a reading command takes it into the database
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/run.h"
#include "collector/profile/steps.h"

namespace perfcast::collector {

// For a job that is followed by its calls: --total, --step-call and --calls-per-step.
struct CountedSteps {
  std::optional<double> total;
  std::string call;
  double calls_per_step = 1;
};

// What those who watch a running job need to know of it.
struct Outlook {
  std::optional<double> timeout_seconds;
  CountedSteps steps;
  std::string slurm_job;
  std::string slurm_cluster;
  std::optional<double> slurm_start;  // These two are from the job's variables, in seconds since 1970.
  std::optional<double> slurm_end;
  std::string job_key;
};

struct RunFile {
  base::Run run;
  std::map<std::string, double> usage;  // as in Ending
  std::optional<Outlook> outlook;       // while the job runs; older versions wrote none
  std::string owner;                    // as in owner.h; whoever writes the file becomes it
  std::vector<StepTime> steps;
};

// Makes the folder, with a run.json that says "killed" until publish() says otherwise. Throws Error.
std::filesystem::path open_run_folder(const std::filesystem::path& store, const base::Run& run,
                                      const Outlook& outlook = {});

// Shows other nodes that the run's owner is still there, and notes the job's time so far. Once the job has
// been asked to end, SIGKILL may follow, so a short silence then means that it has.
void keep_alive(const std::filesystem::path& folder, double seconds, bool asked_to_end);
// As last noted; else 0.
double seconds_reached(const std::filesystem::path& folder);
// The seconds from one such heartbeat to the next, after that long a run.
double next_heartbeat_in(double elapsed);
// In seconds since 1970, by the owner's clock. None where the folder has gone.
std::optional<double> last_heartbeat(const std::filesystem::path& folder);

// Throws Error.
void publish(const std::filesystem::path& folder, const RunFile& file);

// The published folders, and those whose owner has died.
std::vector<std::filesystem::path> folders_to_take_in(const std::filesystem::path& store);

// The run, if the folder holds its end.
std::optional<base::Run> read_ended_run(const std::filesystem::path& folder);
// Throws Error.
RunFile read_run_file(const std::filesystem::path& folder);

}  // namespace perfcast::collector

// What the Slurm job around a run has asked for and been given.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace perfcast::collector {

struct SlurmRequest {
  std::string job;  // empty outside Slurm
  std::optional<double> limit_seconds;
  std::optional<double> used_seconds;  // of a batch job, so far
  std::optional<double> node_memory_bytes;
  bool is_memory_per_core = false;  // or per GPU
  int nodes = 1;
  int cores = 0;  // Slurm's CPUs, on all nodes; 0 if unknown
  int tasks = 1;
  int cores_per_task = 1;
  int gpus = 0;
  bool is_array_task = false;
  bool is_out_of_time = false;
  double warning_seconds = 0;  // the most by which its own --signal comes before the limit
};

// Those fields of squeue's for one job; none unless it answers within two seconds. For a process that is
// about to exit, as it may leave a thread behind.
std::vector<std::string> ask_squeue(const std::string& job, std::vector<std::string> fields);

// From that, and from the job's variables. `folder` is the run's, which names the job of an srun that has
// queued by itself.
SlurmRequest read_slurm_request(const std::filesystem::path& folder);

// Whether that process is a batch job's script, as it is after `exec` there.
bool is_batch_process(pid_t process);

}  // namespace perfcast::collector

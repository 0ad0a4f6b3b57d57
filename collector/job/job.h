// Starts a job, watches it, passes signals on to it, and stops all of it when asked.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "base/process.h"
#include "base/run.h"
#include "collector/job/signal_relay.h"
#include "collector/job/srun.h"
#include "collector/memory/meter.h"
#include "collector/output/tap.h"

namespace perfcast::collector {

struct Ending {
  base::Status status = base::Status::ok;
  int exit_status = 0;  // where `signal` is 0
  int signal = 0;
  double seconds = 0;
  int interruption = 0;           // set by supervise()
  bool is_out_of_memory = false;  // the kernel has killed one of its processes for that
  // Features of kind `system` for the job's processes on this node.
  std::map<std::string, double> usage;
};

// A process has one at a time: everything that descends from the process counts as the job.
class ChildJob {
 public:
  // Throws CannotStart. Where its output cannot be tapped, the job runs without, and `warn` is told.
  explicit ChildJob(const base::Command& command, const TapOptions& tap = {}, const base::Warn& warn = {});

  // Null without one.
  const OutputTap* tap() const { return tap_ ? &*tap_ : nullptr; }

  // Both leave out srun's wait in Slurm's queue, once it is over.
  double started() const { return started_ + steps_.first_wait_seconds; }  // seconds since 1970
  double elapsed() const;

  // Waits up to that long for the job's first process to end, or for the first request to end it.
  std::optional<Ending> wait(double seconds);

  // To its first process, unless that has ended.
  void signal(int number) const {
    if (!ending_) kill(first_, number);
  }

  // The signal, such as Ctrl-C's, with which someone has asked the job to end; else 0.
  int interruption() const { return interruption_; }

  // Ends every process of the job: SIGTERM, then SIGKILL after the grace. Launchers get longer,
  // as only they can end the ranks on other nodes and remove MPI's files.
  Ending stop(double grace_seconds);

 private:
  void reap();
  std::vector<base::Process> processes() const;
  void finish_output(double seconds);
  void finish_metering(Ending& ending);

  SignalRelay relay_;
  std::optional<OutputTap> tap_;
  double started_;
  std::chrono::steady_clock::time_point start_;
  std::optional<HomeMeter> meter_;
  pid_t first_;
  std::optional<Ending> ending_;
  int interruption_ = 0;
  std::filesystem::path trace_folder_;
  SlurmSteps steps_;
};

}  // namespace perfcast::collector

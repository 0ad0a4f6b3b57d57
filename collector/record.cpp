#include "collector/record.h"

#include <algorithm>
#include <limits>

#include "collector/job_environment.h"
#include "collector/run_folder.h"
#include "instrument/trace/environment.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;

constexpr double heartbeat_seconds = 600;
constexpr double timeout_grace_seconds = 2;  // mpirun takes one to end its ranks.

Ending watch(Job& job, const fs::path& folder, double timeout_seconds) {
  while (job.elapsed() < timeout_seconds) {
    if (auto ending = job.wait(std::min(heartbeat_seconds, timeout_seconds - job.elapsed()))) return *ending;
    if (!folder.empty()) keep_alive(folder);
  }
  Ending ending = job.stop(timeout_grace_seconds);
  ending.status = Status::timeout;
  return ending;
}

}  // namespace

Recorded record(Run run, const RecordOptions& options, const base::Warn& warn) {
  base::Command command{.words = run.command};
  fs::path folder;
  std::error_code ignored;
  try {
    run.started = seconds_since_1970();
    folder = open_run_folder(options.store, run);
    std::map<std::string, std::string> settings = {{trace::folder_variable, folder}};
    if (!options.counters.empty()) settings[trace::counters_variable] = options.counters;
    command.environment = job_environment(folder, {trace::runtime_library}, settings);
  } catch (const std::exception& fault) {
    warn(std::string(fault.what()) +
         (folder.empty() ? "; the job runs unrecorded" : "; only the job's time is recorded"));
  }
  try {
    Job job(command);
    Recorded recorded{
        watch(job, folder, options.timeout_seconds.value_or(std::numeric_limits<double>::infinity()))};
    if (folder.empty()) return recorded;
    run.started = job.started();
    run.status = recorded.ending.status;
    run.seconds = recorded.ending.seconds;
    try {
      publish(folder, {run, recorded.ending.usage});
      recorded.stored = true;
    } catch (const std::exception& fault) {
      warn(std::string(fault.what()) + "; the run's end is not recorded");
    }
    return recorded;
  } catch (const base::CannotStart&) {
    if (!folder.empty()) fs::remove_all(folder, ignored);
    throw;
  }
}

}  // namespace perfcast::collector

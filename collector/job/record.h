// Runs a job and leaves its run in the store, without opening the database.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "collector/job/job.h"
#include "collector/job/step_log.h"
#include "collector/profile/profile.h"
#include "collector/store/run_folder.h"

namespace perfcast::collector {

// For a job that nobody watches, such as a study's trial. It runs as under supervise().
struct Unattended {
  std::filesystem::path output;
  // Has the last word on the run's status, before the run is published. It may start a job of its own.
  std::function<base::Status(const Ending&, const Profile&)> judge;
  std::function<bool()> should_stop;  // may be empty. If it says so, the job ends as at its time-out
};

struct RecordOptions {
  std::filesystem::path store;
  std::optional<double> timeout_seconds;
  std::string counters;  // empty for the default set
  std::optional<Unattended> unattended;
  TapOptions tap;
  CountedSteps steps;
  std::string job_key;             // for those who watch it
  std::vector<std::string> words;  // what is started, where that is not the run's own command
  // These get the run's folder, and each runs in a SideProcess. Companions follow a job from its first
  // heartbeat to its end.
  std::vector<std::function<void(const std::filesystem::path&)>> companions;
  // Once: at the job's end, or soon after SIGTERM if the job lingers, as SIGKILL follows for us too.
  std::function<void(const std::filesystem::path&, const Ending&, const StepLog&)> summarise;
};

struct Recorded {
  Ending ending;
  bool stored = false;
  bool has_failed_step = false;  // of a script, which may have gone on and ended well
};

// `run` gives the id, app, machine, parameters and command. A fault of the store costs only the
// record, and is told to `warn`. Throws CannotStart.
Recorded record(base::Run run, const RecordOptions& options, const base::Warn& warn);

// Waits for the job, and stops it at the time-out or as soon as this process is asked to end. None of its
// processes is left afterwards. `folder` is its run's, if it has one.
Ending supervise(ChildJob& job, double timeout_seconds, const std::filesystem::path& folder = {},
                 const std::function<bool()>& should_stop = {});

}  // namespace perfcast::collector

// Reads the steps that a recorded job's shell has noted (instrument/trace/step_log.h).
#pragma once

#include <filesystem>
#include <vector>

#include "collector/profile/steps.h"

namespace perfcast::collector {

// It removes the log.
class StepLog {
 public:
  StepLog();
  ~StepLog();
  StepLog(const StepLog&) = delete;
  StepLog& operator=(const StepLog&) = delete;

  const std::filesystem::path& path() const { return path_; }

  // As soon as the job has ended, which ends the steps that still run. None for a job of one step.
  std::vector<StepTime> steps(double job_seconds) const;

 private:
  std::filesystem::path path_;
};

}  // namespace perfcast::collector

// Reads the steps that a recorded job's shell has noted (instrument/trace/step_log.h).
#pragma once

#include <string>
#include <vector>

#include "base/descriptor.h"
#include "collector/profile/steps.h"

namespace perfcast::collector {

class StepLog {
 public:
  StepLog();

  std::string path() const;

  // As soon as the job has ended. Where it was cut short, that has ended the steps that still ran. None for a
  // job of one step.
  std::vector<StepTime> steps(double job_seconds, bool was_cut_short) const;

  // The first program, other than a utility, that failed; else empty. A script may go on, and exit with 0.
  std::string failed_step() const;

 private:
  std::string text() const;

  base::Descriptor log_;
};

}  // namespace perfcast::collector

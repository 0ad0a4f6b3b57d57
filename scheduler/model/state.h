// What a job model consists of, for its fitting and its file.
#pragma once

#include <vector>

#include "models/trees/mixture.h"
#include "scheduler/model/history.h"
#include "scheduler/model/job_model.h"

namespace perfcast::scheduler {

struct JobModel::State {
  struct Totals {
    uint64_t jobs = 0;
    uint64_t jobs_at_fit = 0;
    Seconds latest_end = 0;
    double run_seconds = 0;
  } totals;
  JobHistory history;
  models::Mixture mixture;
  // For jobs that the trees had not seen, the share of the predicted distribution below the real run time;
  // sorted. These would be even from 0 to 1 if the distributions were right.
  std::vector<float> shares;

  void remember(const Job& ended);
  void fit();
  double error_scale() const;  // in seconds, for RunDistribution::best_guess
};

}  // namespace perfcast::scheduler

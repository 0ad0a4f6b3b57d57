// How well a predictor would have done on a log, knowing each job only from its logged end on.
#pragma once

#include <vector>

#include "scheduler/model/estimator.h"

namespace perfcast::scheduler {

struct Evaluation {
  std::vector<Seconds> predicted;  // for each job, at its submission
  double accuracy = 0;             // the mean of the shorter of prediction and run time over the longer
  double mae = 0;                  // the mean absolute error, in seconds
  double under = 0;                // the share of jobs that outran their prediction
  double coverage = 0;             // the share of jobs within their 90% interval
};

// The jobs are in order of submission, and there is at least one.
Evaluation evaluate(const std::vector<Job>& jobs, Predictor predictor);

}  // namespace perfcast::scheduler

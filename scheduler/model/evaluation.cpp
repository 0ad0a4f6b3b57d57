#include "scheduler/model/evaluation.h"

#include <algorithm>

namespace perfcast::scheduler {

Evaluation evaluate(const std::vector<Job>& jobs, Predictor predictor) {
  const std::vector<const Job*> ends = by_end(jobs);
  auto next_end = ends.begin();
  OnlineEstimator estimator(predictor);
  Evaluation result;
  for (const Job& job : jobs) {
    while (next_end != ends.end() && (*next_end)->end <= job.submit) estimator.learn(**next_end++);
    const JobPrediction prediction = estimator.predict(job);
    const auto [shorter, longer] = std::minmax(prediction.seconds, job.run);
    result.predicted.push_back(prediction.seconds);
    result.accuracy += static_cast<double>(shorter) / static_cast<double>(longer);
    result.mae += static_cast<double>(longer - shorter);
    result.under += prediction.seconds < job.run;
    result.coverage += prediction.low <= job.run && job.run <= prediction.high;
  }
  for (double* sum : {&result.accuracy, &result.mae, &result.under, &result.coverage}) {
    *sum /= static_cast<double>(jobs.size());
  }
  return result;
}

}  // namespace perfcast::scheduler

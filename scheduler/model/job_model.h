// Predicts a job's run time at its submission, and learns from each job that ends.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "models/trees/mixture.h"
#include "scheduler/job.h"
#include "scheduler/model/history.h"

namespace perfcast::scheduler {

// Always 0 < low <= seconds <= high <= the request.
struct JobPrediction {
  Seconds seconds = 0;
  Seconds low = 0;
  Seconds high = 0;
  Seconds planned = 0;   // what a soft limit should be; at most the request
  size_t user_jobs = 0;  // the user's ended jobs that the model remembers; 0 for a new user
  double mean = 0;
  double harmonic_mean = 0;  // of the run time or `slowdown_floor`, whichever is longer

  // From a rule that gives one figure.
  static JobPrediction of(Seconds seconds);
};

// Slowdown counts a shorter job as this long, lest the shortest outweigh all others.
constexpr Seconds slowdown_floor = 10;

// The order in which a model would have heard of the jobs.
std::vector<const Job*> by_end(const std::vector<Job>& jobs);

// How a model's file starts.
constexpr std::string_view job_model_magic = "perfcast job model ";

// A new one knows nothing, and so predicts the request.
class JobModel {
 public:
  // From ended jobs in any order.
  static JobModel train(const std::vector<Job>& jobs);
  // Throws BadInput for a file that is damaged, newer, or no job model.
  static JobModel load(const std::filesystem::path& path);
  void save(const std::filesystem::path& path) const;

  // Tell each job once, in order of end as far as you can. Now and then this fits the trees again, which
  // takes up to a few seconds.
  void learn(const Job& ended);
  // Reads only what is known at submission. For a job that is yet to be submitted, set `submit` to now.
  JobPrediction predict(const Job& job, double confidence = 0.9) const;
  // The time limit to ask for: a one-sided 99% bound that crashes do not lower. It is at most the job's own
  // request, and otherwise no less than a like job has taken.
  Seconds limit(const Job& job) const;

  size_t jobs_learnt() const { return totals_.jobs; }
  Seconds latest_end() const { return totals_.latest_end; }  // of the jobs learnt; 0 if there are none

 private:
  struct Totals {
    uint64_t jobs = 0;
    uint64_t jobs_at_fit = 0;
    Seconds latest_end = 0;
    double run_seconds = 0;
  };

  void remember(const Job& ended);
  void fit();
  double error_scale() const;  // in seconds, for RunDistribution::best_guess

  Totals totals_;
  JobHistory history_;
  models::Mixture mixture_;
  // For jobs that the trees had not seen, the share of the predicted distribution below the real run time;
  // sorted. These would be even from 0 to 1 if the distributions were right.
  std::vector<float> shares_;
};

}  // namespace perfcast::scheduler

// Predicts a job's run time at its submission, and learns from each job that ends.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "scheduler/job.h"

namespace perfcast::scheduler {

// Always 0 < low <= seconds <= high <= the request.
struct Prediction {
  Seconds seconds = 0;
  Seconds low = 0;
  Seconds high = 0;
  Seconds planned = 0;   // what a scheduler should plan with; at most the request
  size_t user_jobs = 0;  // the user's ended jobs that the model remembers; 0 for a new user
};

class JobModel {
 public:
  // Knows nothing, and so predicts the request.
  JobModel();
  ~JobModel();
  JobModel(JobModel&& other) noexcept;
  JobModel& operator=(JobModel&& other) noexcept;

  // From ended jobs in any order.
  static JobModel train(const std::vector<Job>& jobs);
  // Throws BadInput for a file that is damaged, newer, or no job model.
  static JobModel load(const std::filesystem::path& path);
  void save(const std::filesystem::path& path) const;

  // Tell each job once, in order of end as far as you can. Now and then this fits the trees again, which
  // takes up to a few seconds.
  void learn(const Job& ended);
  // Reads only what is known at submission. For a job that is yet to be submitted, set `submit` to now.
  Prediction predict(const Job& job, double confidence = 0.9) const;

  size_t jobs_learnt() const;
  Seconds latest_end() const;  // of the jobs learnt; 0 if there are none

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace perfcast::scheduler

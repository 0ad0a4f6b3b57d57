// Predicts the queue's jobs, and learns from each that ends.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/error.h"
#include "scheduler/feed/rules.h"

namespace perfcast::scheduler {

// From the word perfcast=DURATION in a job's comment. Anything else there is the user's own business.
std::optional<Seconds> prediction_in(const std::string& comment);

// Adds what sacct knows of the jobs that ended since the model's last. Without accounting it only warns.
JobModel caught_up(JobModel model, const std::string& cluster, Seconds now, const base::Warn& warn);

class Adviser {
 public:
  Adviser(JobModel model, bool takes_users_predictions);

  void learn(const std::vector<QueuedJob>& queue);
  // With the prediction only; the rules decide the rest.
  LimitAdvice predict(const QueuedJob& queued) const;

  const JobModel& model() const { return model_; }

 private:
  JobModel model_;
  bool takes_users_predictions_;
  Seconds learnt_until_;
  std::set<std::pair<std::string, Seconds>> learnt_;  // id and start of the ended jobs still listed
  std::map<std::string, int> doubt_;                  // by user: predictions far too short, less those kept
};

}  // namespace perfcast::scheduler

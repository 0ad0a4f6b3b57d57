#include "scheduler/model/estimator.h"

#include <algorithm>

namespace perfcast::scheduler {

OnlineEstimator::Key OnlineEstimator::key_of(const Job& job) const {
  return {job.user, predictor_ == Predictor::same_request ? job.request : 0};
}

JobPrediction OnlineEstimator::predict(const Job& job) const {
  if (predictor_ == Predictor::model) return model_.predict(job);
  Seconds seconds = predictor_ == Predictor::oracle ? job.run : job.request;
  if (const auto found = last_two_.find(key_of(job)); found != last_two_.end() && found->second.first > 0) {
    seconds = std::min(job.request, (found->second.first + found->second.second) / 2);
  }
  return JobPrediction::of(seconds);
}

void OnlineEstimator::learn(const Job& ended) {
  if (predictor_ == Predictor::model) model_.learn(ended);
  // Jobs without a user are not all one user's.
  if ((predictor_ == Predictor::last2 || predictor_ == Predictor::same_request) && !ended.user.empty()) {
    auto& last_two = last_two_[key_of(ended)];
    last_two = {last_two.second, ended.run};
  }
}

}  // namespace perfcast::scheduler

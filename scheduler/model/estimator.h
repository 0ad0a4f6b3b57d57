// The predictors that can be compared: simple rules, the model, and knowing the answer.
#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>

#include "scheduler/model/job_model.h"

namespace perfcast::scheduler {

enum class Predictor : uint8_t {
  request,
  last2,         // the mean of the user's last two jobs (Tsafrir, Etsion and Feitelson, 2007)
  same_request,  // the same, among the user's jobs with this request
  model,
  oracle
};
constexpr std::array<std::string_view, 5> predictor_names = {"request", "last2", "same-request", "model",
                                                             "oracle"};

inline std::string_view name_of(Predictor predictor) {
  return predictor_names[static_cast<size_t>(predictor)];
}

// A predictor with what it has learnt so far.
class OnlineEstimator {
 public:
  explicit OnlineEstimator(Predictor predictor) : predictor_(predictor) {}

  // Only the model gives an interval; the others give one figure for everything.
  JobPrediction predict(const Job& job) const;
  void learn(const Job& ended);

 private:
  using Key = std::pair<std::string, Seconds>;

  Key key_of(const Job& job) const;

  Predictor predictor_;
  std::map<Key, std::pair<Seconds, Seconds>> last_two_;  // 0 until there is such a job
  JobModel model_;
};

}  // namespace perfcast::scheduler

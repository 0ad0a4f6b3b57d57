// When a running job will end: its projection, and its app's model where there is one.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "collector/job/running_job.h"
#include "collector/job/time_limit.h"
#include "forecast/drift/check.h"
#include "forecast/progress/projection.h"
#include "models/model.h"

namespace perfcast::forecast {

inline constexpr double eta_confidence = checked_confidence;

// All times count from the run's start, and none is in the past.
struct Eta {
  double seconds = 0;
  double low = 0;
  double high = 0;
  double limit = 0;         // a one-sided 99% bound
  double model_weight = 0;  // 0 for the projection alone, and 1 for the model alone
  std::optional<Followed> follows;
};

struct Estimate {
  std::optional<Eta> eta;
  std::string reason;  // why there is none, as a clause
  std::string fix;
  bool is_coming = false;  // waiting is likely to bring one
};

// `spans_run` says that what the projection follows is known to be the job's main work, and not a phase of
// it.
Estimate combine(const Projected& projected, const std::optional<models::Prediction>& modelled,
                 double elapsed, bool spans_run);

// Keeps the models that it has read from the store's files. It never opens the database.
class Estimator {
 public:
  explicit Estimator(std::filesystem::path store) : store_(std::move(store)) {}

  Estimate estimate(const collector::RunningJob& job);

 private:
  const std::optional<models::Model>& model_of(const base::Run& run);

  std::filesystem::path store_;
  std::map<std::filesystem::path, std::optional<models::Model>> models_;
};

// "the job's output", "the model" or "the loop at heat.c:42 and the model".
std::string describe_basis(const Eta& eta);

enum class Overrun {
  no,
  possible,
  likely,
  certain
};  // the limit is above `high`, `seconds`, `low` or none of them

Overrun overrun_of(const Eta& eta, const collector::TimeLimit& limit);

}  // namespace perfcast::forecast

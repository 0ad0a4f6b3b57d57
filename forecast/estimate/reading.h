// What one part of a model makes of a job, running or ended.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/run.h"
#include "collector/printed/counter.h"
#include "collector/profile/traces.h"
#include "collector/store/run_folder.h"
#include "models/model.h"

namespace perfcast::forecast {

// All that is known of a job at one moment.
struct JobSoFar {
  collector::Timeline timeline;
  base::Params params;
  double elapsed = 0;
  bool is_over = false;  // no more will be seen of it
  collector::CountedSteps steps;
  collector::Printed printed;
};

enum class Part { parameters, probe };

// Null where the model lacks that part.
const models::Regression* regression_of(const models::Model& model, Part part);

struct ModelReading {
  std::optional<models::Prediction> prediction;
  std::vector<std::string> missing;  // what the job has not shown, for people
  bool is_waiting = false;           // for the job to come as far as the model looks
  bool may_see_more = false;         // a value that only some training runs had has not come
  models::Inputs inputs;             // that the prediction is from
  std::vector<std::string> changes;  // of what never varied in training: "a.c:main:n is 5, not 1"
};

// Empty where the model lacks that part. Throws BadInput for a word where the model knows only numbers.
ModelReading read_with(const models::Model& model, Part part, const JobSoFar& job, double confidence);

}  // namespace perfcast::forecast

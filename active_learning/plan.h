// What is to be learnt, and within which limits.
#pragma once

#include "active_learning/aim.h"
#include "active_learning/embedding.h"
#include "study/loop.h"

namespace perfcast::active_learning {

struct Plan {
  Aim aim;
  bool of_objective = false;  // learn the study's objective, and not the wall time
  study::Budget budget;
  std::optional<double> target_error;
  size_t slots = 1;
  bool may_stop_runs = false;  // those that turn out far too dear
  // Where trials are probes: how many runs a whole trial makes, or 0 if none may check the forecasts.
  size_t runs_of_a_check = 0;
  Hint hint;
  uint64_t seed = 0;

  // What the trial measured, or a lower bound of it. Nothing for a failure, or a value without a logarithm.
  std::optional<double> measure_of(const study::Trial& trial) const {
    const std::optional<double> measure = of_objective ? trial.value : trial.seconds;
    return measure > 0.0 ? measure : std::nullopt;
  }
};

}  // namespace perfcast::active_learning

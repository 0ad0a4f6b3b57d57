// Runs a pilot of a few iterations, fits the cost model to it, and recommends a setting.
#pragma once

#include "workloads/paramserver/planning/cost_model.h"
#include "workloads/paramserver/training.h"

namespace perfcast::workloads::paramserver {

constexpr uint64_t least_pilot_iterations = 5;

struct PlanRequest {
  uint64_t iterations = 10;
  int max_ranks = 0;  // 0: the cores of this job's nodes
  int cores = 0;      // 0: one for each rank
  double failure_seconds = 0;
};

// A job that is ready to train.
struct TrainingJob {
  SgdLearner& learner;
  ParameterServer& server;
  TrainingProgress progress;
  std::function<void(const TrainingProgress&)> save;  // empty without a checkpoint folder
  double serial_data_seconds = 0;
  double parallel_data_seconds = 0;
};

struct TrainingPlan {
  TrainingProgress reached;  // by the pilot, and saved
  std::vector<Forecast> forecasts;
  Forecast recommended;
};

// Collective; only rank 0 gets the forecasts.
TrainingPlan make_plan(const TrainingJob& job, const TrainingSchedule& schedule, const ServerPolicy& policy,
                       const PlanRequest& question);

}  // namespace perfcast::workloads::paramserver

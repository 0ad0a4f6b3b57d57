// Runs a pilot of a few iterations, fits the cost model to it, and recommends a setting.
#pragma once

#include "workloads/paramserver/planning/cost_model.h"
#include "workloads/paramserver/training.h"

namespace perfcast::workloads::paramserver {

constexpr uint64_t least_pilot_iterations = 5;

struct Question {
  uint64_t iterations = 10;
  int max_ranks = 0;  // 0: the cores of this job's nodes
  int cores = 0;      // 0: one for each rank
  double failure_seconds = 0;
};

// A job that is ready to train.
struct Job {
  Learner& learner;
  ParameterServer& server;
  Progress progress;
  std::function<void(const Progress&)> save;  // empty without a checkpoint folder
  double serial_data_seconds = 0;
  double parallel_data_seconds = 0;
};

struct Plan {
  Progress reached;  // by the pilot, and saved
  std::vector<Forecast> forecasts;
  Forecast recommended;
};

// Collective; only rank 0 gets the forecasts.
Plan make_plan(const Job& job, const Schedule& schedule, const Policy& policy, const Question& question);

}  // namespace perfcast::workloads::paramserver

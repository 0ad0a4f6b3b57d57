// Replays a workload under a policy, on a machine that is one pool of like processors.
#pragma once

#include <vector>

#include "scheduler/model/estimator.h"
#include "scheduler/simulator/policy.h"
#include "scheduler/simulator/workload.h"

namespace perfcast::scheduler {

// Each job's start. The predictor learns of a job at its simulated end.
std::vector<Seconds> simulate_starts(const Workload& workload, Policy policy, Predictor predictor);

}  // namespace perfcast::scheduler

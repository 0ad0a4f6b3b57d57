// The training loop. Each tick carries its rows' loss, so ranks learn of convergence without a barrier.
#pragma once

#include <functional>

#include "workloads/paramserver/adaptation.h"
#include "workloads/paramserver/layers.h"
#include "workloads/paramserver/schedule.h"

namespace perfcast::workloads::paramserver {

// What a cost model needs of one clock on one rank.
struct ClockSample {
  double ended_at;
  double computation_seconds;
  Traffic traffic;  // up to its end
};

struct Hooks {
  // Collective, on a settled server: at each checkpoint, and at the end.
  std::function<void(const TrainingProgress&)> save;
  std::function<void(const ClockSample&)> sample;
  std::function<void(Stride&)> adjust;
};

struct TrainingOutcome {
  TrainingProgress progress;
  std::vector<Iteration> history;
  // The rest is this rank's own.
  WorkerClock max_staleness_seen = 0;
  TimeByLayer layers;
};

// Collective. Goes on from `start` until the schedule says stop, and leaves the server settled.
// Throws Error if the loss diverges.
TrainingOutcome train(SgdLearner& learner, ParameterServer& server, const TrainingSchedule& schedule,
                      const TrainingProgress& start, const Hooks& hooks);

}  // namespace perfcast::workloads::paramserver

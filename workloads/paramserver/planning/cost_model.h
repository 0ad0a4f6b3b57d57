// The time to convergence, by layer, of any number of ranks, staleness and checkpoint interval. It replays a
// pilot's measured clocks under the bound's rule, so imbalance and stragglers cost what they would. No MPI.
#pragma once

#include "workloads/paramserver/layers.h"
#include "workloads/paramserver/planning/loss_curve.h"

namespace perfcast::workloads::paramserver {

// What a few bulk-synchronous iterations measured.
struct PilotRun {
  int ranks = 1;
  uint64_t batches = 1;    // in an iteration
  TrainingProgress start;  // before it: forecasts run from here
  double serial_data_seconds = 0;
  double parallel_data_seconds = 0;
  double checkpoint_seconds = 0;
  std::vector<std::vector<double>> computation_seconds;  // by rank, then by clock
  double clock_seconds = 0;
  Traffic traffic;  // of a rank in a clock, on average
  LossCurve curve;
};

struct JobSetting {
  int ranks = 1;
  WorkerClock staleness = 0;
  uint64_t checkpoint_every = 0;  // 0 is never
};

struct Conditions {
  TrainingSchedule schedule;
  double bytes_per_second = 0;
  int cores = 1;
  double failure_seconds = 0;  // between one rank's failures; 0 is never
};

struct Forecast {
  JobSetting setting;
  uint64_t iterations = 0;    // at the end
  bool converges = false;     // before the schedule's limit
  TimeByLayer layers;         // a mean over the ranks
  double redone_seconds = 0;  // expected, after failures

  double seconds() const { return layers.total() + redone_seconds; }
};

class CostModel {
 public:
  CostModel(PilotRun pilot, const Conditions& conditions);

  // One forecast for each interval.
  std::vector<Forecast> forecast(int ranks, WorkerClock staleness,
                                 const std::vector<uint64_t>& intervals) const;

 private:
  // A rank's, in one clock.
  struct Exchange {
    double seconds = 0;
    double link_seconds = 0;  // that its bytes take under the budget
  };
  struct Replay {
    TimeByLayer clock;         // a mean over ranks and clocks
    double drain_seconds = 0;  // that ranks wait for the last one when they settle
    double mean_staleness = 0;
  };

  Exchange exchange_on(int ranks) const;
  Replay replay(int ranks, WorkerClock staleness, int cores, const Straggler& straggler) const;

  PilotRun pilot_;
  Conditions conditions_;
  double latency_seconds_ = 0;  // from the last tick until all may read
};

}  // namespace perfcast::workloads::paramserver

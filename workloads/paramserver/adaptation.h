// Chooses the staleness during a run: more while ranks wait and it helps, less once it costs progress.
// All ranks feed it the same numbers, so they choose alike without a message.
#pragma once

#include "workloads/paramserver/server/server.h"

namespace perfcast::workloads::paramserver {

// One iteration, as a mean over the ranks.
struct Iteration {
  double loss = 0;
  double seconds = 0;
  double waiting_seconds = 0;
  WorkerClock staleness = 0;  // the bound on its reads
};

class Adaptation {
 public:
  explicit Adaptation(WorkerClock most) : most_(most) {}

  // Starts at 0.
  WorkerClock staleness() const { return staleness_; }
  void observe(const Iteration& iteration);

 private:
  void retreat(WorkerClock staleness);

  WorkerClock most_;
  WorkerClock staleness_ = 0;
  std::optional<Iteration> last_;
  std::optional<Iteration> before_raising_;  // the last one that a raise has not yet beaten
  int fruitless_raises_ = 0;
  int retreats_ = 0;
  int resting_ = 0;  // iterations until the next raise
};

}  // namespace perfcast::workloads::paramserver

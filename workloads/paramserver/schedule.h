// The rules of a training run, as plain functions: how far its steps go, who is slowed, and when it stops.
// An iteration is one pass over the training rows.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "workloads/paramserver/learners/learner.h"

namespace perfcast::workloads::paramserver {

// A rank that is held up on purpose before each of its ticks.
struct Straggler {
  double seconds = 0;
  std::optional<int> rank;  // none: each in turn
  WorkerClock turn = 1;     // clocks until the next rank's turn

  double delay(int of_rank, int ranks, WorkerClock clock) const {
    return of_rank == rank.value_or(clock / turn % ranks) ? seconds : 0;
  }
};

struct TrainingSchedule {
  uint64_t max_iterations = 100;
  double tolerance = 1e-4;    // of the loss's relative change in an iteration
  double target_loss = 0;     // 0 is none
  uint64_t steps = 1;         // batches in a clock
  double rate = 0;            // 0 is automatic: 1, with caution
  WorkerClock staleness = 2;  // the bound; if it adapts, the highest
  bool adaptive = false;
  Straggler straggler;
  uint64_t checkpoint_every = 0;  // iterations; 0 is never
};

// What a checkpoint holds beside the tables.
struct TrainingProgress {
  uint64_t iterations = 0;
  std::array<double, 5> losses{};  // of the last iterations, the latest first

  void add(double loss) {
    ++iterations;
    std::shift_right(losses.begin(), losses.end(), 1);
    losses[0] = loss;
  }
};

bool converged(const TrainingSchedule& schedule, const TrainingProgress& progress);
bool diverged(const TrainingProgress& progress);

// Staleness above this shortens steps no further: a worker so far ahead sees all that the others have done.
constexpr WorkerClock max_heeded_staleness = 16;

// For the step that follows `steps_done`, when reads are `staleness` clocks old on average.
Stride stride_at(const TrainingSchedule& schedule, uint64_t steps_done, int ranks, double staleness);

}  // namespace perfcast::workloads::paramserver

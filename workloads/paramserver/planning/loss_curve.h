// Extends the losses of a few iterations to the end of a run.
//
// The loss is taken to depend on the effort, which is the sum of the step sizes so far, in three parts: sharp
// directions die away geometrically, flat ones as a power, and the batches' noise falls with the step size.
#pragma once

#include "workloads/paramserver/schedule.h"

namespace perfcast::workloads::paramserver {

// How many times more cautious the pilot's second run is: about as much as a staleness of 8 makes it.
constexpr double probed_caution = 4;

struct PilotLosses {
  TrainingSchedule schedule;
  uint64_t batches = 1;  // in an iteration
  int ranks = 1;
  TrainingProgress start;
  std::vector<double> losses;           // of the iterations after it, at staleness 0; at least five
  std::vector<double> cautious_losses;  // the same with probed_caution; may be empty
};

class LossCurve {
 public:
  LossCurve() = default;
  explicit LossCurve(PilotLosses pilot);

  // Where the schedule stops, if reads are this stale on average.
  TrainingProgress follow(int ranks, double staleness) const;

 private:
  // In the middle of an iteration.
  struct Point {
    double effort;
    double step;
  };
  using Parts = std::array<double, 3>;
  struct Shape {
    double decay = 1;
    double power = 1;
    Parts weights{};

    Parts parts(Point point) const;
  };

  Stride stride_in(uint64_t iteration, int ranks, double staleness) const;
  // Takes one iteration further. `caution` is relative to the pilot's.
  Point advance(double& effort, uint64_t iteration, double caution) const;
  double loss_at(Point point) const;
  double fit_weights(Shape& shape, unsigned used_parts) const;
  void fit_shape();
  void fit_sensitivity();

  PilotLosses pilot_;
  double start_effort_ = 0;
  std::vector<Point> points_;  // of the pilot's losses
  Shape shape_;
  double sensitivity_ = 1;  // 0 if caution shortens no step that matters, 1 if it shortens all
};

}  // namespace perfcast::workloads::paramserver

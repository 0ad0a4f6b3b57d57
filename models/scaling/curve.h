// A time as a function of a count of ranks, nodes or GPUs, between and beyond a few measured counts.
// docs/scaling.md has the method.
#pragma once

#include <cstddef>
#include <span>

namespace perfcast::models {

// The fewest counts that show whether a curve bends.
inline constexpr size_t minimum_counts = 3;
// The prior is fitted to counts up to so many doublings from the measured ones, and backs no limit beyond.
inline constexpr double backed_doublings = 3;

// How curves go on beyond their last count. A slope is that of log time over log count: -1 is ideal.
// bench_scaling fits these to 35 series of six HPC programs; docs/scaling.md credits those who measured
// them.
struct ScalingPrior {
  double carry = 0.28;  // the weight of the last slope but one, which evens out a noisy last run
  double bend = 0.20;   // what a slope gains with each doubling
  // Deviations of the log time one doubling away, and the power of the distance by which they grow.
  double spread_above = 0.23;
  double spread_below = 0.18;
  double widening = 0.93;
};

struct Rung {
  double count = 0;
  double seconds = 0;  // the median
  size_t runs = 1;
};

// From the nearest rung to a count beyond it, in log seconds.
struct Extrapolated {
  double log_ratio = 0;
  double deviation_below = 0;
  double deviation_above = 0;
  double doublings = 0;
};

// Here and below, there are at least two rungs, by rising count. `noise` is the deviation of a run's log
// time.
Extrapolated extrapolate(std::span<const Rung> rungs, double count, const ScalingPrior& prior, double noise);

// Log seconds at any positive count.
double log_seconds_at(std::span<const Rung> rungs, double count, const ScalingPrior& prior);

// The variance of that, for a count amid the rungs.
double variance_at(std::span<const Rung> rungs, double count, double noise);

}  // namespace perfcast::models

// A job's weighed candidates for its run time, and the figures that are read from them.
#pragma once

#include <span>
#include <vector>

namespace perfcast::scheduler {

class RunDistribution {
 public:
  RunDistribution(std::span<const float> seconds, std::span<const float> weights, float request);

  // The time with the least expected loss, which is (1 - accuracy) + absolute error / `error_scale`.
  double best_guess(double error_scale) const;
  // Between candidates, these two go in a straight line on the logarithm of time.
  double quantile(double share) const;
  double share_below(double seconds) const;
  // The expected value of 1 / max(run time, `floor`).
  double mean_reciprocal(double floor) const;
  double mean() const;

 private:
  struct Point {
    double seconds = 0;
    double weight = 0;
    double share = 0;  // the weights below it, and half its own
  };

  std::vector<Point> points_;  // rising, from one second to the request
};

}  // namespace perfcast::scheduler

// How much longer or shorter than the trend says a run beyond the data may be, by the distance along one
// input.
#pragma once

#include <array>
#include <string>
#include <vector>

namespace perfcast::models {

// A table of quantiles of the excess: the true growth in log seconds from the edge of the data, less the
// trend's.
struct Excess {
  // The shares of the excess that lie below each quantile.
  static constexpr std::array shares = {0.0025, 0.01, 0.025, 0.05,  0.1,  0.25,  0.5,
                                        0.75,   0.9,  0.95,  0.975, 0.99, 0.9975};
  static constexpr size_t distances = 22;
  // In powers of e, from 0.02 to 11.
  static double distance(size_t step);

  std::string input;
  bool upwards = true;
  std::vector<float> quantiles;  // distance by distance

  double quantile(double share, double at_distance) const;
};

}  // namespace perfcast::models

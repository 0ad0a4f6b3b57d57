#include "forecast/probe/noise.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "forecast/progress/pace.h"

namespace perfcast::forecast {

// A machine's speed changes slowly, so a whole run is taken to be as uncertain as one window, and the probe
// too.
double rerun_deviation(const KnownNoise& known, std::optional<double> scatter) {
  constexpr double least_deviation = 0.005;
  // All that is not the program's own repeats counts as so many pairs of those.
  constexpr double weight_of_the_rest = 2;
  double rest = scatter ? std::numbers::sqrt2 * *scatter : unmeasured_deviation;
  // Another program may only wait, or may depend on the network, so it does not speak against this one's
  // windows.
  rest = std::max(rest, std::hypot(rest, known.others.deviation) / std::numbers::sqrt2);
  const auto pairs = static_cast<double>(known.own.pairs);
  return std::max(std::sqrt((weight_of_the_rest * rest * rest + pairs * std::pow(known.own.deviation, 2)) /
                            (weight_of_the_rest + pairs)),
                  least_deviation);
}

}  // namespace perfcast::forecast

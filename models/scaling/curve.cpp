#include "models/scaling/curve.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace perfcast::models {
namespace {

constexpr double ideal_slope = -1;
// Where every rank talks to every other, the time grows as the count does.
constexpr double steepest_rise = 1;
// A slope beyond this is a cliff, such as data that no longer fit in memory, and does not go on.
constexpr double steepest_slope_kept = 3;
// A curve that has lately fallen this steeply is one of strong scaling, and takes the whole bend.
constexpr double strong_slope = -0.5;
// In doublings. Over less than this, a slope is mostly noise.
constexpr double narrowest_window = 0.25;
// Beyond the prior's data, errors grow as those of a slope that walks at random.
constexpr double random_slope_widening = 1.5;
// Between rungs, the log time strays from the straight line by this in a doubling, as a Brownian bridge does.
constexpr double stray_deviation = 0.15;
// A law that foretold the last rung to within about this, in log seconds, is allowed for.
constexpr double plausible_miss = 0.05;
// In doublings. Any smooth law foretells a rung that is close to the others.
constexpr double narrowest_test_of_law = 2;

// The first of the two that enclose the count.
size_t rung_below(std::span<const Rung> rungs, double count) {
  const auto above = std::ranges::upper_bound(rungs.subspan(1, rungs.size() - 2), count, {}, &Rung::count);
  return static_cast<size_t>(above - rungs.begin()) - 1;
}

double interpolate(std::span<const Rung> rungs, double count) {
  const size_t first = rung_below(rungs, count);
  const Rung& low = rungs[first];
  const Rung& high = rungs[first + 1];
  return std::lerp(std::log(low.seconds), std::log(high.seconds),
                   std::log(count / low.count) / std::log(high.count / low.count));
}

// Over each of the three doublings next to the edge, the nearest first. The last one measured fills the rest.
std::array<double, 3> slopes_from(std::span<const Rung> rungs, bool upwards) {
  const double span = std::log2(rungs.back().count / rungs.front().count);
  const auto count_at = [&](double back) {
    return upwards ? rungs.back().count / std::exp2(back) : rungs.front().count * std::exp2(back);
  };
  std::array<double, 3> slopes{};
  for (size_t window = 0; window < slopes.size(); ++window) {
    const auto start = static_cast<double>(window);
    if (window > 0 && span - start < narrowest_window) {
      slopes[window] = slopes[window - 1];
      continue;
    }
    const double near = count_at(start);
    const double far = count_at(std::min(start + 1, span));
    slopes[window] = std::clamp((interpolate(rungs, near) - interpolate(rungs, far)) / std::log(near / far),
                                -steepest_slope_kept, steepest_slope_kept);
  }
  return slopes;
}

// The integral over so many doublings of a slope that gains `bend` in each, up to `most`. The slope was
// measured half a doubling back.
double bent_rise(double slope, double bend, double most, double doublings) {
  const double start = std::min(slope + bend / 2, most);
  const double bending = bend > 0 ? std::min(doublings, (most - start) / bend) : doublings;
  return bending * (start + bend * bending / 2) + (doublings - bending) * most;
}

// seconds = a / count + b + c * count, through three rungs: core-seconds are a parabola in the count.
double by_contention_law(std::span<const Rung, 3> rungs, double count) {
  double core_seconds = 0;
  for (const Rung& rung : rungs) {
    double term = rung.seconds * rung.count;
    for (const Rung& other : rungs) {
      if (&other != &rung) term *= (count - other.count) / (rung.count - other.count);
    }
    core_seconds += term;
  }
  return core_seconds / count;
}

// Smooth runs can show a turn that is sharper than the prior's. Real programs seldom keep to such a law, so
// it only widens the interval. Returns the deviation that puts its time two of them above `log_ratio`.
double deviation_of_turn(std::span<const Rung> rungs, double count, double log_ratio) {
  if (rungs.size() < 4 || count < rungs.back().count) return 0;
  const std::span<const Rung, 4> latest = rungs.last<4>();
  const Rung& edge = latest.back();
  const double foretold = by_contention_law(latest.first<3>(), edge.count);
  const double by_law = by_contention_law(latest.last<3>(), count);
  if (std::log2(edge.count / latest.front().count) < narrowest_test_of_law || foretold <= 0 || by_law <= 0)
    return 0;
  const double plausibility = std::exp(-std::pow(std::log(foretold / edge.seconds) / plausible_miss, 2) / 2);
  return plausibility * std::max(std::log(by_law / edge.seconds) - log_ratio, 0.0) / 2;
}

}  // namespace

Extrapolated extrapolate(std::span<const Rung> rungs, double count, const ScalingPrior& prior, double noise) {
  const bool upwards = count > rungs.front().count;
  const double doublings = std::abs(std::log2(count / (upwards ? rungs.back() : rungs.front()).count));
  const std::array<double, 3> slopes = slopes_from(rungs, upwards);
  // A flat or rising time, as in weak scaling, has no gain left to lose.
  const double bend = prior.bend * std::clamp(std::ranges::min(slopes) / strong_slope, 0.0, 1.0);
  double rise = 0;
  if (upwards) {
    double slope = std::max(std::lerp(slopes[0], slopes[1], prior.carry), ideal_slope);
    if (slopes[0] > 0) slope = std::max(slope, slopes[0]);  // it has turned up
    rise = bent_rise(slope, bend, std::max(slope, steepest_rise), doublings);
  } else {
    rise = bent_rise(-slopes[0], bend, -std::min(slopes[0], ideal_slope), doublings);
  }

  const double backed = std::min(doublings, backed_doublings);
  const double widening = std::pow(backed, prior.widening) *
                          std::pow(std::max(doublings / backed_doublings, 1.0), random_slope_widening);
  const double of_slope = noise * doublings / std::log2(rungs.back().count / rungs.front().count);
  const double log_ratio = std::numbers::ln2 * rise;
  return {.log_ratio = log_ratio,
          .deviation_below = std::hypot(prior.spread_below * widening, of_slope),
          .deviation_above =
              std::hypot(prior.spread_above * widening, of_slope, deviation_of_turn(rungs, count, log_ratio)),
          .doublings = doublings};
}

double log_seconds_at(std::span<const Rung> rungs, double count, const ScalingPrior& prior) {
  const double nearest = std::clamp(count, rungs.front().count, rungs.back().count);
  return interpolate(rungs, nearest) + (nearest == count ? 0 : extrapolate(rungs, count, prior, 0).log_ratio);
}

double variance_at(std::span<const Rung> rungs, double count, double noise) {
  count = std::clamp(count, rungs.front().count, rungs.back().count);
  const size_t first = rung_below(rungs, count);
  const double back = std::log2(count / rungs[first].count);
  const double ahead = std::log2(rungs[first + 1].count / count);
  const double share_of_noise =
      std::lerp(1 / static_cast<double>(rungs[first].runs), 1 / static_cast<double>(rungs[first + 1].runs),
                back / (back + ahead));
  return noise * noise * share_of_noise + stray_deviation * stray_deviation * back * ahead / (back + ahead);
}

}  // namespace perfcast::models

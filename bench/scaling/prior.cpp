#include "bench/scaling/prior.h"

#include <cmath>

#include "models/regression/calibration.h"
#include "models/scaling/ladders.h"

namespace perfcast::bench {
namespace {

using models::ScalingPrior;

struct Continuation {
  std::span<const models::Rung> known;
  models::Rung next;
};

// Compass search from 0.5, which owes nothing to the constants that the program has.
void minimise(ScalingPrior& prior, std::initializer_list<double ScalingPrior::*> fields, const auto& loss) {
  for (const auto field : fields) prior.*field = 0.5;
  double least = loss(prior);
  for (double step = 0.25; step > 1e-4;) {
    const double before = least;
    for (const auto field : fields) {
      for (const double move : {step, -step}) {
        ScalingPrior moved = prior;
        moved.*field += move;
        if (moved.*field <= 0 || loss(moved) >= least) continue;
        prior = moved;
        least = loss(prior);
      }
    }
    if (least == before) step /= 2;
  }
}

}  // namespace

ScalingPrior fit_prior(const std::vector<Series>& all, const std::string& left_out) {
  std::vector<Continuation> cases;
  for (const Series& series : all) {
    if (!series.is_hpc || series.app == left_out) continue;
    const std::span rungs(series.rungs);
    for (size_t known = models::minimum_counts; known < rungs.size(); ++known) {
      for (const models::Rung& next : rungs.subspan(known)) {
        if (std::log2(next.count / rungs[known - 1].count) <= models::backed_doublings)
          cases.push_back({rungs.first(known), next});
      }
    }
  }
  const auto summed = [&](auto loss) {
    return [&cases, loss](const ScalingPrior& prior) {
      double sum = 0;
      for (const auto& [known, next] : cases) {
        models::Extrapolated growth = models::extrapolate(known, next.count, prior, models::assumed_noise);
        // A prediction adds the noise of the runs at both counts, so the prior must not hold it too.
        const double of_runs =
            models::assumed_noise * std::sqrt(1 + 1 / static_cast<double>(known.back().runs));
        growth.deviation_below = std::hypot(growth.deviation_below, of_runs);
        growth.deviation_above = std::hypot(growth.deviation_above, of_runs);
        sum += loss(std::log(next.seconds / known.back().seconds) - growth.log_ratio, growth);
      }
      return sum;
    };
  };
  ScalingPrior prior;
  minimise(prior, {&ScalingPrior::carry, &ScalingPrior::bend},
           summed([](double error, const models::Extrapolated& growth) {
             return std::abs(error) / growth.doublings;
           }));
  // The likelihood of Student's t with four degrees of freedom, with a scale for each side.
  constexpr double t_at_90_percent = 2.1318;
  const double unit = models::tail_margin(0.9) / t_at_90_percent;
  minimise(prior, {&ScalingPrior::spread_above, &ScalingPrior::spread_below, &ScalingPrior::widening},
           summed([unit](double error, const models::Extrapolated& growth) {
             const double scale = unit * (error > 0 ? growth.deviation_above : growth.deviation_below);
             return std::log(scale) + 2.5 * std::log1p(std::pow(error / scale, 2) / 4);
           }));
  return prior;
}

}  // namespace perfcast::bench

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "models/gp/hyperparameters.h"
#include "models/gp/kriging.h"
#include "models/gp/online_gp.h"

namespace perfcast::models {
namespace {

// A number, a number with few values, and a word. The value depends on the first and the last.
std::vector<GpObservation> wavy_observations() {
  std::vector<GpObservation> all(30);
  for (size_t i = 0; i < all.size(); ++i) {
    const double x = std::sin(7.0 * static_cast<double>(i));
    const auto word = static_cast<double>(i % 3);
    all[i] = {{x, static_cast<double>(i % 4) / 3, word}, std::sin(4 * x) + word / 2};
  }
  return all;
}

MaternKernel kernel_with_every_part(bool is_separable) {
  return {.axes = {{0.8, 0.05, 0.3}, {0.4, 0.2, 0.7}, {0.3, 0.1, 0.5, true}},
          .is_separable = is_separable,
          .amplitude = 1.3,
          .level = 2,
          .signal = 0.6,
          .noise = 0.05,
          .relative_jitter = 0.02,
          .jitter = 0.01};
}

TEST(GaussianProcess, TheGradientOfTheLogEvidenceMatchesFiniteDifferences) {
  constexpr double step = 1e-5;
  const std::vector<GpObservation> observations = wavy_observations();
  for (const bool is_separable : {false, true}) {
    const MaternKernel kernel = kernel_with_every_part(is_separable);
    MaternKernel gradient = log_evidence_of<double>(kernel, observations).gradient;
    const std::vector<double*> slopes = hyperparameters_of(gradient);
    ASSERT_EQ(slopes.size(), 12U);
    for (size_t i = 0; i < slopes.size(); ++i) {
      const auto moved_by = [&](double change) {
        MaternKernel moved = kernel;
        *hyperparameters_of(moved)[i] *= std::exp(change);
        return log_evidence_of<double>(moved, observations).value;
      };
      EXPECT_GT(std::abs(*slopes[i]), 1e-3);
      EXPECT_NEAR(*slopes[i], (moved_by(step) - moved_by(-step)) / (2 * step), 1e-6)
          << "hyperparameter " << i << ", separable " << is_separable;
    }
  }
}

TEST(GaussianProcess, TheLogEvidenceOfOneObservationIsItsNormalDensity) {
  const MaternKernel kernel{.axes = {{.slope = 0.5}}, .amplitude = 2, .noise = 0.25};
  const double variance = 2 * (1 + 0.5 * 3 * 3 + 1) + 0.25;
  EXPECT_NEAR(log_evidence_of<double>(kernel, {{{3}, 4.0}}).value, -8 / variance - std::log(variance) / 2,
              1e-12);
}

TEST(GaussianProcess, AFitFindsTheAxisThatMattersAndMovesNothingWithoutAPrior) {
  const KernelPrior prior{.median = kernel_with_every_part(false), .lengths = 2};
  const std::vector<GpObservation> observations = wavy_observations();
  const KernelFit fit =
      fit_kernel<double>(observations, prior, prior.median, {.steps = 20, .first_stride = 0.5});
  EXPECT_GT(fit.log_posterior, log_evidence_of<double>(prior.median, observations).value);
  EXPECT_GT(fit.best.axes[0].stretch, 10 * fit.best.axes[1].stretch);
  EXPECT_EQ(fit.last.noise, prior.median.noise);
  EXPECT_EQ(fit.last.axes[0].slope, prior.median.axes[0].slope);
}

TEST(GaussianProcess, ObservationsAddedOneByOneGiveThePosteriorOfAllAtOnce) {
  const std::vector<FeatureRow> sites{{0.1, 0, 1}, {-0.7, 1, 2}, {2, 0.5, 5}};
  for (const bool is_separable : {false, true}) {
    const Kriging at_once(kernel_with_every_part(is_separable), sites, wavy_observations());
    Kriging one_by_one(kernel_with_every_part(is_separable), sites, {});
    for (const GpObservation& observation : wavy_observations())
      one_by_one.settle(one_by_one.add({observation.point}), *observation.value, false);
    for (size_t site = 0; site < sites.size(); ++site) {
      EXPECT_NEAR(one_by_one.means()[site], at_once.means()[site], 1e-9);
      EXPECT_NEAR(one_by_one.variances()[site], at_once.variances()[site], 1e-9);
    }
  }
}

TEST(GaussianProcess, AnAwaitedObservationLowersTheDeviationAndKeepsTheMean) {
  const auto with_running = [](const std::vector<FeatureRow>& running) {
    OnlineGp process({KernelAxis{.stretch = 2}});
    process.fit({{0}, {0.2}, {0.4}}, {-1, 0, 1}, running);
    return process.predict({{1}}).front();
  };
  EXPECT_NEAR(with_running({{1}}).mean, with_running({}).mean, 1e-4);
  EXPECT_LT(with_running({{1}}).deviation, with_running({}).deviation / 2);
}

TEST(Kriging, AGainIsWhatTheObservationThenTakesFromTheTargetsVariance) {
  Kriging kriging(kernel_with_every_part(false), {{0.5, 0, 0}, {0.6, 0, 1}},
                  {{{-1, 0, 0}, 1.0}, {{0, 0, 1}, 2.0}});
  kriging.focus({0}, {1});
  kriging.add({{1, 0, 2}});
  const double before = kriging.variances()[0];
  const double gain = kriging.gains()[0];
  kriging.add({{0.6, 0, 1}});
  EXPECT_GT(gain, 0);
  EXPECT_NEAR(before - kriging.variances()[0], 2 * std::sqrt(before) * gain, 1e-9);
}

TEST(Kriging, ABoundPullsUpAndNeverDown) {
  const MaternKernel kernel{.axes = {{0.14, 0.02, 0.16}}, .level = 100, .signal = 0.22, .noise = 0.001};
  const auto mean_with = [&](std::optional<double> bound) {
    return Kriging(kernel, {{1}}, {{{-1}, 0.0}, {{0}, 0.0}, {{1}, bound, true}}).means()[0];
  };
  EXPECT_NEAR(mean_with(std::nullopt), 0, 1e-9);
  EXPECT_NEAR(mean_with(-5), 0, 1e-3);
  EXPECT_GT(mean_with(2), 1.9);
}

}  // namespace
}  // namespace perfcast::models

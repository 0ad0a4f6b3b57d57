// The scaling curve: alone, for a few runs, and beyond the counts of a full regression.
#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "models/regression/counts.h"
#include "models/scaling/paying.h"

namespace perfcast::tests {
namespace {

using models::Example;
using models::Prediction;
using models::Regression;

std::vector<Example> runs_at(const std::map<double, double>& seconds_by_ranks) {
  std::vector<Example> examples;
  examples.reserve(seconds_by_ranks.size());
  for (const auto& [ranks, seconds] : seconds_by_ranks) examples.push_back({{{{"ranks", ranks}}}, seconds});
  return examples;
}

Regression curve_through(const std::map<double, double>& seconds_by_ranks) {
  return models::fit_ladder(runs_at(seconds_by_ranks), {"ranks"});
}

Prediction at_ranks(const Regression& model, double ranks, models::Inputs others = {}) {
  others["ranks"] = ranks;
  return model.predict({{others}}, 0.9).front();
}

TEST(ScalingCurve, NeedsThreeCountsOfOneProblem) {
  std::vector<Example> runs = runs_at({{1, 800}, {2, 400}, {4, 210}});
  EXPECT_TRUE(models::form_a_ladder(runs, {"ranks"}));
  EXPECT_FALSE(models::form_a_ladder(runs, {"nodes"}));
  runs[2].lower_bound = true;
  EXPECT_FALSE(models::form_a_ladder(runs, {"ranks"}));
  runs[2].lower_bound = false;
  for (Example& run : runs) run.question.inputs["mesh"] = run.seconds > 300 ? "fine" : "coarse";
  EXPECT_FALSE(models::form_a_ladder(runs, {"ranks"}));
}

TEST(ScalingCurve, PassesThroughItsRunsAndFollowsAPowerBetweenThem) {
  const Regression model = curve_through({{1, 1600}, {4, 400}, {16, 200}});
  EXPECT_NEAR(at_ranks(model, 4).seconds, 400, 1e-6);
  EXPECT_NEAR(at_ranks(model, 2).seconds, 800, 1e-6);
  EXPECT_FALSE(at_ranks(model, 2).extrapolating);
  EXPECT_GT(at_ranks(model, 2).high / 800, at_ranks(model, 4).high / 400);
}

TEST(ScalingCurve, PromisesLessThanIdealScalingAndAllowsForNoGain) {
  const Prediction doubled = at_ranks(curve_through({{8, 800}, {16, 400}, {32, 200}}), 64);
  EXPECT_THAT(doubled.seconds, testing::AllOf(testing::Gt(105), testing::Lt(130)));
  EXPECT_LT(doubled.low, 100);
  EXPECT_GT(doubled.limit, 200);
  EXPECT_TRUE(doubled.extrapolating);
}

TEST(ScalingCurve, ThatFlattensIsExpectedToTurnUpAndOneThatHasTurnedGoesOnRising) {
  const auto law = [](double ranks) { return 640 / ranks + 6 * ranks; };
  const Regression smooth = curve_through({{1, law(1)}, {2, law(2)}, {4, law(4)}, {8, law(8)}});
  const Regression noisy = curve_through({{1, law(1)}, {2, law(2)}, {4, law(4)}, {8, 0.97 * law(8)}});
  for (const double ranks : {16, 32}) {
    EXPECT_GT(at_ranks(smooth, ranks).high, law(ranks));
    EXPECT_GT(at_ranks(noisy, ranks).limit, law(ranks));
  }
  EXPECT_GT(at_ranks(noisy, 256).seconds, at_ranks(noisy, 64).seconds);
  EXPECT_GT(at_ranks(curve_through({{8, law(8)}, {16, law(16)}, {32, law(32)}}), 64).seconds, 1.4 * law(32));
}

TEST(ScalingCurve, GivesNoLimitFarFromItsRunsAndLetsFewerRanksDoAllTheWork) {
  const Regression model = curve_through({{16, 100}, {32, 98}, {64, 97}});
  EXPECT_GE(at_ranks(model, 4).limit, 400);
  EXPECT_TRUE(std::isinf(at_ranks(model, 1024).limit));
}

TEST(ScalingCurve, HeedsARunBeyondItThatWasKilled) {
  std::vector<Example> runs = runs_at({{1, 800}, {2, 400}, {4, 200}, {8, 3000}});
  runs.back().lower_bound = true;
  const Regression model = models::fit_ladder(runs, {"ranks"});
  EXPECT_GE(at_ranks(model, 8).seconds, 3000);
  for (const double ranks : {6, 8, 16}) EXPECT_TRUE(std::isinf(at_ranks(model, ranks).limit)) << ranks;
  EXPECT_LT(at_ranks(model, 4).limit, 400);
}

TEST(ScalingCurve, OfWeakScalingHoldsOnlyWhileTheSizeGrowsWithTheCount) {
  std::vector<Example> runs = runs_at({{2, 100}, {4, 102}, {8, 104}});
  for (Example& run : runs)
    run.question.inputs["cells"] = 1000 * std::get<double>(run.question.inputs["ranks"]);
  const Regression model = models::fit_ladder(runs, {"ranks"});
  EXPECT_NEAR(at_ranks(model, 16, {{"cells", 16000.0}}).seconds, 106, 1);
  EXPECT_TRUE(std::isinf(at_ranks(model, 2, {{"cells", 8000.0}}).limit));
}

TEST(ScalingCurve, TakesOverBeyondTheCountsOfARegressionAndLeavesTheRest) {
  std::vector<Example> runs;
  for (const double n : {10, 20, 30, 40, 50}) {
    for (const double ranks : {1, 2, 4, 8}) runs.push_back({{{{"ranks", ranks}, {"n", n}}}, n * n / ranks});
  }
  const Regression plain = Regression::fit(runs, {});
  const Regression model = models::with_scaling(plain, runs, {"ranks"});
  EXPECT_EQ(at_ranks(model, 3, {{"n", 25.0}}).limit, at_ranks(plain, 3, {{"n", 25.0}}).limit);
  for (const double n : {20, 25}) {
    const Prediction beyond = at_ranks(model, 16, {{"n", n}});
    EXPECT_NEAR(beyond.seconds / (n * n / 16), 1.15, 0.05);
    EXPECT_GT(beyond.limit, n * n / 8);
  }
}

TEST(ScalingCurve, OfAnyRunsGivesOrderedAnswersThatSurviveStoring) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> uniform(0, 12);
  for (int trial = 0; trial < 200; ++trial) {
    std::map<double, double> seconds;
    while (seconds.size() < 3 + trial % 4UL)
      seconds[std::round(std::exp2(uniform(random)))] = std::exp(uniform(random));
    const Regression model = curve_through(seconds);
    const double ranks = std::round(std::exp2(1.5 * uniform(random)));
    const Prediction said = at_ranks(model, ranks);
    ASSERT_TRUE(0 < said.low && said.low <= said.seconds && said.seconds <= said.high &&
                said.high <= said.limit && std::isfinite(said.high))
        << trial;
    ASSERT_EQ(at_ranks(Regression::from_json(model.to_json()), ranks).high, said.high) << trial;
  }
}

TEST(Paying, StopsWhereADoublingSavesLessThanAFifth) {
  const models::Paying paying = models::find_paying({{1, 100}, {2, 55}, {4, 40}, {8, 36}, {16, 50}});
  EXPECT_EQ(paying.up_to, 4);
  EXPECT_NEAR(paying.further_saving, 0.1, 1e-9);
  EXPECT_EQ(models::find_paying({{1, 100}, {2, 99}, {4, 30}}).up_to, 4);
}

}  // namespace
}  // namespace perfcast::tests

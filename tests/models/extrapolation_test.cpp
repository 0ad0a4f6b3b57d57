// Limits beyond the data: they hold, or are not given. bench_extrapolation runs the same laws on many more
// seeds.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>

#include "base/size.h"
#include "base/statistics.h"
#include "bench/models/laws.h"
#include "models/regression/regression.h"

namespace perfcast::tests {
namespace {

using models::Example;
using models::Inputs;
using models::NoLimit;
using models::Prediction;
using models::Regression;

Prediction said_of(const Regression& model, const Inputs& inputs) {
  return model.predict({{inputs}}, 0.9).front();
}

// Twenty runs at even steps of n, with 1% of noise.
std::vector<Example> measured(double first, double step, int levels,
                              const std::function<double(double)>& law) {
  std::mt19937_64 random(1);
  std::vector<Example> examples;
  for (int run = 0; run < 20; ++run) {
    const double n = first + step * (run % levels);
    examples.push_back({{{{"n", n}}}, law(n) * std::exp(std::normal_distribution(0.0, 0.01)(random))});
  }
  return examples;
}

TEST(MadeLaws, ALimitThatIsGivenHoldsAtEachDistance) {
  bench::Tallies tallies;
  for (const std::string_view family : bench::law_families) {
    for (uint64_t seed = 0; seed < 10; ++seed) bench::try_law(family, seed, tallies);
  }
  for (const bench::Tally& tally : tallies) {
    EXPECT_GE(tally.share_held(), 0.95);  // One law is 1% to 3% of so few.
    EXPECT_GE(tally.inside / tally.asked, 0.8);
  }
  EXPECT_LT(tallies[0].share_withheld(), 0.03);
  EXPECT_LT(tallies[1].share_withheld(), 0.15);
}

TEST(MadeLaws, ACleanOneHasAUsefulLimitAtTenTimesTheSize) {
  bench::Tallies tallies;
  for (uint64_t seed = 0; seed < 20; ++seed) bench::try_law("clean power", seed, tallies);
  EXPECT_LE(tallies[2].share_withheld(), 0.05);
  EXPECT_LT(base::median(tallies[2].limits), 3);
  EXPECT_LT(base::median(tallies[2].errors), 1.05);
}

TEST(StartUp, ThatHidesTheWorkGivesNoLimitUntilTheNamedRunIsMade) {
  const auto law = [](double n) { return 30 + 1e-6 * n * n; };
  std::vector<Example> examples = measured(50, 50, 20, law);
  const Inputs large{{"n", 30000.0}};
  const Prediction unsure = said_of(Regression::fit(examples, {}), large);
  ASSERT_TRUE(unsure.no_limit);
  EXPECT_TRUE(std::isinf(unsure.limit));
  EXPECT_LT(unsure.low, 930);
  EXPECT_GT(unsure.high, 930);
  EXPECT_EQ(unsure.no_limit->input, "n");

  const double n = unsure.no_limit->settling_value;
  EXPECT_LT(n, 15000);
  examples.push_back({{{{"n", n}}}, law(n)});
  const Prediction settled = said_of(Regression::fit(examples, {}), large);
  EXPECT_NEAR(settled.seconds, 930, 200);
  EXPECT_THAT(settled.limit, testing::AllOf(testing::Gt(930), testing::Lt(9300)));
}

TEST(ASizeGivenAsItsLogarithm, IsFittedAsAnExponential) {
  const auto graph = [](double scale) { return 0.1 + 1e-5 * std::exp2(scale); };
  EXPECT_NEAR(said_of(Regression::fit(measured(14, 1, 6, graph), {}), {{"n", 24.0}}).seconds / graph(24), 1,
              0.1);
  const auto mesh = [](double level) { return 0.01 * std::pow(8, level); };
  const Prediction finer = said_of(Regression::fit(measured(0, 1, 5, mesh), {}), {{"n", 6.0}});
  EXPECT_NEAR(finer.seconds / mesh(6), 1, 0.05);
  EXPECT_GT(finer.limit, mesh(6));
}

TEST(ASumOfTerms, IsFollowedBeyondTheData) {
  const auto law = [](double n) { return 0.01 * n + 3e-9 * n * n * n; };
  EXPECT_NEAR(said_of(Regression::fit(measured(50, 50, 20, law), {}), {{"n", 1e4}}).seconds / law(1e4), 1,
              0.3);

  std::vector<Example> examples;
  const auto of_two = [](double n, double steps) { return 1e-6 * n * n + 0.02 * steps; };
  for (const double n : {100, 300, 500, 1000, 2000}) {
    for (const double steps : {10, 30, 100, 300})
      examples.push_back({{{{"n", n}, {"steps", steps}}}, of_two(n, steps)});
  }
  const Regression model = Regression::fit(examples, {});
  EXPECT_NEAR(said_of(model, {{"n", 2e4}, {"steps", 10.0}}).seconds / of_two(2e4, 10), 1, 0.05);
  EXPECT_NEAR(said_of(model, {{"n", 100.0}, {"steps", 3000.0}}).seconds / of_two(100, 3000), 1, 0.05);
}

TEST(AParameterThatNeverVaried, GivesNoLimitFarFromItsValue) {
  std::vector<Example> examples = measured(50, 50, 20, [](double n) { return n; });
  for (Example& example : examples) example.question.inputs["steps"] = 100.0;
  const Regression model = Regression::fit(examples, {});
  EXPECT_GT(said_of(model, {{"n", 500.0}, {"steps", 120.0}}).limit, 600);
  EXPECT_EQ(said_of(model, {{"n", 500.0}, {"steps", 1000.0}}).no_limit.value_or(NoLimit{}).input, "steps");
}

TEST(ASmallerRun, KeepsItsLimit) {
  const Regression model = Regression::fit(measured(500, 50, 20, [](double n) { return n * n; }), {});
  EXPECT_LT(said_of(model, {{"n", 5.0}}).limit, 1.2 * 500 * 500);
}

TEST(ATransferredModel, KnowsWhatItsSourceCannotRuleOut) {
  const auto law = [](double n) { return 30 + 1e-6 * n * n; };
  const Regression source = Regression::fit(measured(50, 50, 20, law), {});
  std::vector<Example> examples;
  for (const double n : {100, 400, 900}) examples.push_back({{{{"n", n}}}, 2 * law(n)});
  const Regression model = Regression::fit(examples, {}, source);
  EXPECT_FALSE(said_of(model, {{"n", 500.0}}).no_limit);
  EXPECT_TRUE(said_of(model, {{"n", 30000.0}}).no_limit);
}

TEST(Sizes, AreReadWithSuffixesAndAsShapes) {
  using Sides = std::vector<double>;
  const std::map<std::string, Sides> cases = {{"64M", {64 << 20}},  {"1.5 GiB", {1.5 * (1 << 30)}},
                                              {"4kb", {4096}},      {"1024x768", {1024, 768}},
                                              {"2X3X4", {2, 3, 4}}, {"4k × 2", {4096, 2}}};
  for (const auto& [text, sides] : cases) EXPECT_EQ(base::parse_shape(text), sides) << text;
  for (const char* word : {"", "x", "4x", "x4", "0x10", "7B", "auto", "M", "-4k", "3d", "1e300x1e300", "mpi"})
    EXPECT_EQ(base::parse_shape(word), Sides{}) << word;
}

TEST(Shapes, OfOneVolumeAreToldApart) {
  std::vector<Example> examples;
  for (const int rows : {8, 16, 32, 64}) {
    for (const int columns : {8, 16, 32, 64})
      examples.push_back(
          {{{{"grid", std::to_string(rows) + "x" + std::to_string(columns)}}}, 1.0 * rows * rows * columns});
  }
  const Regression model = Regression::fit(examples, {});
  EXPECT_NEAR(said_of(model, {{"grid", "48x12"}}).seconds / (48 * 48 * 12), 1, 0.02);
  EXPECT_NEAR(said_of(model, {{"grid", "128x128"}}).seconds / (128 * 128 * 128), 1, 0.02);
  EXPECT_THAT(model.required(), testing::ElementsAre("grid"));
}

}  // namespace
}  // namespace perfcast::tests

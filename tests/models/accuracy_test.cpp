// What a Regression learns from programs whose law is known, always measured on runs that it never saw.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "models/data/folds.h"
#include "models/regression/regression.h"
#include "tests/models/synthetic.h"

namespace perfcast::tests {
namespace {

using models::Example;
using models::Inputs;
using models::Regression;
using testing::AllOf;
using testing::ElementsAre;
using testing::Ge;
using testing::Le;
using testing::UnorderedElementsAre;

double seconds_for(const Regression& model, const Inputs& inputs, double elapsed = 0) {
  return model.predict({{inputs, elapsed}}, 0.9).front().seconds;
}

std::vector<std::string> kept(const Regression& model) {
  std::vector<std::string> inputs;
  for (const models::Driver& driver : model.drivers()) inputs.push_back(driver.input);
  return inputs;
}

// Runs 1 to `count` of a law, with 3% of noise.
std::vector<Example> runs_of(int count, const std::function<Example(double)>& law) {
  std::mt19937_64 random(1);
  std::vector<Example> examples;
  for (int index = 1; index <= count; ++index) {
    examples.push_back(law(index));
    examples.back().seconds *= std::exp(std::normal_distribution(0.0, 0.03)(random));
  }
  return examples;
}

struct Scores {
  Score near;
  Score far;  // on runs ten times longer than any trained
};

Scores score_stencils(const Stencil::Options& options, uint64_t seeds, size_t slow_runs = 0) {
  Scores scores;
  for (uint64_t seed = 0; seed < seeds; ++seed) {
    Stencil stencil(seed, options);
    std::vector<Example> examples = stencil.runs(40);
    for (size_t run = 0; run < slow_runs; ++run) examples[run].seconds *= 3;
    const Regression model = Regression::fit(examples, stencil.fit_options());
    scores.near.add(model, stencil.runs(30));
    scores.far.add(model, stencil.runs(30, 15, 25));
  }
  return scores;
}

// A noise of 10% leaves even the true law with an error of 8%.
TEST(Parameters, FortyShortRunsPredictLongOnesWithHonestIntervals) {
  const auto [near, far] = score_stencils({.noise = 0.1}, 40);
  EXPECT_LT(near.error(), 0.095);
  EXPECT_LT(far.error(), 0.2);
  EXPECT_THAT(near.coverage(), AllOf(Ge(0.85), Le(0.95)));
  EXPECT_THAT(far.coverage(), AllOf(Ge(0.82), Le(0.98)));
  EXPECT_GT(near.within_limit / near.runs, 0.985);
}

TEST(Parameters, TenRunsOfNineKnobsDoNotSwingFarBeyondTheirTimes) {
  std::mt19937_64 random(1);
  const auto knobs = [&](double) {
    Example example{.seconds = std::exp(std::normal_distribution(0.0, 0.5)(random))};
    for (char knob = 'a'; knob < 'j'; ++knob) example.question.inputs[{knob}] = std::exp2(random() % 5);
    return example;
  };
  Score score;
  for (int round = 0; round < 8; ++round)
    score.add(Regression::fit(runs_of(10, knobs), {}), runs_of(100, knobs));
  // The knobs do nothing, and the typical time alone has an error of 0.45.
  EXPECT_LT(score.error(), 0.9);
}

TEST(Parameters, TenRunsOfAFewSizesKeepTheirExponents) {
  Score far;
  for (uint64_t seed = 0; seed < 8; ++seed) {
    Stencil stencil(seed, {.noise = 0.03});
    far.add(Regression::fit(stencil.runs(10), {}), stencil.runs(30, 15, 25));
  }
  EXPECT_LT(far.error(), 0.3);
}

TEST(Parameters, StartUpDoesNotBendThePowerLaw) {
  const Regression model = Regression::fit(Stencil(1, {.noise = 0.01, .size_exponent = 2.6}).runs(40), {});
  const std::map<std::string, double> exponents{{"n", 2.6}, {"steps", 1}, {"ranks", -1}};
  double shares = 0;
  for (const models::Driver& driver : model.drivers()) {
    EXPECT_NEAR(driver.exponent, exponents.at(driver.input), 0.08) << driver.input;
    shares += driver.share;
  }
  EXPECT_NEAR(shares, 1, 1e-9);
  EXPECT_THAT(kept(model), ElementsAre("n", "steps", "ranks"));
}

TEST(Parameters, WordsZeroAndAbsenceAreAllDistinct) {
  const std::vector<std::pair<Inputs, double>> cases{
      {{{"tile", 0.0}}, 1}, {{{"tile", -4.0}}, 7}, {{{"tile", 8.0}}, 2}, {{{"tile", "auto"}}, 5}, {{}, 3}};
  const auto law = [&](double run) {
    const auto& [inputs, seconds] = cases[static_cast<size_t>(run) % cases.size()];
    Example example{{inputs}, seconds * run};
    example.question.inputs["n"] = run;
    return example;
  };
  const Regression model = Regression::fit(runs_of(60, law), {});
  for (auto [inputs, seconds] : cases) {
    inputs["n"] = 30.5;
    EXPECT_NEAR(seconds_for(model, inputs) / 30.5, seconds, 0.08 * seconds);
  }
  EXPECT_THAT(model.required(), ElementsAre("n"));
}

TEST(Parameters, AShapeThatIsNoPowerStillHoldsWhileAnotherInputGrows) {
  const auto seconds = [](double n, double tile) {
    return 1e-3 * n * n * (1 + std::pow(std::log2(tile / 16), 2) / 4);
  };
  const auto law = [&](double run) {
    const double tile = std::exp2(1 + std::fmod(run, 7));
    return Example{{{{"n", 20 + run}, {"tile", tile}}}, seconds(20 + run, tile)};
  };
  const Regression model = Regression::fit(runs_of(60, law), {});
  for (const double tile : {2, 16, 128}) {
    EXPECT_NEAR(seconds_for(model, {{"n", 300.0}, {"tile", tile}}) / seconds(300, tile), 1, 0.12) << tile;
  }
  EXPECT_TRUE(std::isnan(model.drivers().back().exponent));
}

TEST(Parameters, ACliffNeitherBendsTheTrendNorEndsWithTheData) {
  const auto law = [](double n) { return Example{{{{"n", n}}}, n * (n > 30 ? 3 : 1)}; };
  const Regression model = Regression::fit(runs_of(40, law), {});
  EXPECT_NEAR(seconds_for(model, {{"n", 28.5}}), 28.5, 1.5);
  EXPECT_NEAR(seconds_for(model, {{"n", 400.0}}), 1200, 100);
}

TEST(Parameters, TheErrorIsNotFlatteredByRepeats) {
  std::mt19937_64 random(1);
  std::vector<Example> examples;
  for (int input = 1; input <= 20; ++input) {
    const double seconds = std::exp(std::normal_distribution(0.0, 0.5)(random));
    examples.insert(examples.end(), 4, {{{{"x", input * 1.0}}}, seconds});
  }
  EXPECT_GT(Regression::fit(examples, {}).error(), 0.25);
}

TEST(Folds, KeepRepeatsTogetherByTheirKey) {
  std::vector<Example> examples;
  examples.reserve(36);
  for (int run = 0; run < 36; ++run) {
    examples.push_back(
        {.question = {{{"timer", run * 1.0}}}, .seconds = 1, .repeat_key = std::to_string(run % 12)});
  }
  const std::vector<size_t> folds = models::assign_folds(examples, 1);
  for (size_t run = 12; run < folds.size(); ++run) EXPECT_EQ(folds[run], folds[run - 12]);
  EXPECT_EQ(std::ranges::max(folds), 9);
}

TEST(TimeOuts, AreNotTakenForExactTimes) {
  std::vector<Example> examples = runs_of(40, [](double n) { return Example{{{{"n", n}}}, n * n}; });
  for (Example& example : examples) {
    example.lower_bound = example.seconds > 600;
    example.seconds = std::min(example.seconds, 600.0);
  }
  examples.push_back({{{{"n", 20.0}}}, 0.001, true});
  const Regression model = Regression::fit(examples, {});
  EXPECT_NEAR(seconds_for(model, {{"n", 40.0}}), 1600, 80);
  EXPECT_LT(model.error(), 0.04);
}

TEST(TimeOuts, RaisePredictionsThatWouldFallBelowThem) {
  const auto law = [](double n) {
    const bool hangs = std::fmod(n, 4) == 0;
    return Example{{{{"n", n}, {"solver", hangs ? "direct" : "cg"}}}, hangs ? 200 : n, hangs};
  };
  const Regression model = Regression::fit(runs_of(40, law), {});
  EXPECT_GT(seconds_for(model, {{"n", 8.0}, {"solver", "direct"}}), 200);
  EXPECT_NEAR(seconds_for(model, {{"n", 8.0}, {"solver", "cg"}}), 8, 0.5);
}

TEST(Features, FortyProbedRunsPredictLongOnesWithHonestIntervals) {
  const auto [near, far] = score_stencils({.probed = true, .junk = 200}, 20);
  EXPECT_LT(near.error(), 0.085);
  EXPECT_LT(far.error(), 0.14);
  EXPECT_THAT(near.coverage(), AllOf(Ge(0.85), Le(0.95)));
  EXPECT_THAT(far.coverage(), AllOf(Ge(0.82), Le(0.98)));
}

TEST(Features, AFewSlowRunsDoNoHarm) {
  EXPECT_LT(score_stencils({.probed = true, .junk = 200}, 8, 2).far.error(), 0.14);
}

TEST(Features, AmongThousandsTheEarliestThatMatterAreKeptAndSuffice) {
  Stencil stencil(1, {.noise = 0.05, .probed = true, .junk = 5000, .pace_noise = 0.5});
  const Regression model = Regression::fit(stencil.runs(100), stencil.fit_options());
  const std::vector<std::string> inputs = kept(model);
  EXPECT_THAT(inputs, UnorderedElementsAre("n", "steps", "ranks"));

  const models::Question full = stencil.runs(1).front().question;
  models::Question lean = full;
  std::erase_if(lean.inputs, [&](const auto& input) { return std::ranges::count(inputs, input.first) == 0; });
  const auto predictions = model.predict({full, lean}, 0.9);
  EXPECT_EQ(predictions[0].seconds, predictions[1].seconds);
  EXPECT_EQ(predictions[0].high, predictions[1].high);
}

TEST(Features, NoneIsKeptByChance) {
  Stencil stencil(1, {.probed = true, .junk = 2000});
  std::vector<Example> examples = stencil.runs(40);
  const std::vector<Example> others = stencil.runs(40);
  for (size_t run = 0; run < examples.size(); ++run)
    examples[run].question.inputs = others[run].question.inputs;
  EXPECT_THAT(kept(Regression::fit(examples, stencil.fit_options())), ElementsAre());
}

TEST(Features, ANoisyEstimateKeepsItsExponentOfOne) {
  std::mt19937_64 random(2);
  const auto law = [&](double run) {
    const double work = 1 + run / 10;
    return Example{{{{"estimate", work * std::exp(std::normal_distribution(0.0, 0.15)(random))}}, 0.5},
                   0.5 + 2 * work};
  };
  const Regression model = Regression::fit(runs_of(60, law), {.select = true, .estimates = {"estimate"}});
  EXPECT_NEAR(model.drivers().at(0).exponent, 1, 1e-3);
  EXPECT_NEAR(seconds_for(model, {{"estimate", 100.0}}, 30), 230, 30);
}

TEST(Features, OneThatExplainsASwitchIsKept) {
  std::mt19937_64 random(2);
  const auto law = [&](double n) {
    const double bytes = std::uniform_real_distribution(1.0, 100.0)(random);
    return Example{{{{"n", n}, {"bytes", bytes}, {"seed", static_cast<double>(random() % 1000)}}},
                   n * (bytes > 64 ? 2 : 1)};
  };
  const Regression model = Regression::fit(runs_of(60, law), {.select = true});
  EXPECT_THAT(kept(model), ElementsAre("n", "bytes"));
  EXPECT_NEAR(seconds_for(model, {{"n", 500.0}, {"bytes", 55.0}}), 500, 30);
  EXPECT_NEAR(seconds_for(model, {{"n", 500.0}, {"bytes", 75.0}}), 1000, 60);
}

}  // namespace
}  // namespace perfcast::tests

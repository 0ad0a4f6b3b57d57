// What holds for every Regression, whatever it was given.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>

#include "base/error.h"
#include "models/regression/calibration.h"
#include "models/regression/parts.h"
#include "models/regression/regression.h"
#include "models/validation.h"
#include "tests/models/synthetic.h"

namespace perfcast::tests {
namespace {

using models::Example;
using models::Inputs;
using models::Prediction;
using models::Regression;
using nlohmann::json;
using testing::ElementsAre;

Prediction ask(const Regression& model, const Inputs& inputs, double confidence = 0.9) {
  return model.predict({{inputs}}, confidence).front();
}

// Slow in one corner, whose sharp edges only trees follow.
std::vector<Example> cornered_runs() {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> uniform(1, 10);
  std::vector<Example> examples;
  for (int run = 0; run < 160; ++run) {
    const double x = uniform(random);
    const double y = uniform(random);
    examples.push_back({{{{"x", x}, {"y", y}}}, x * (x > 5 && y > 5 ? 3 : 1) * (1 + uniform(random) / 200)});
  }
  return examples;
}

double odd_number() {
  return *rc::gen::element(0.0, 1.0, 2.0, 3.0, 17.0, 1e3, -1.0, -50.0, 1e-300, 5e-324, 1e300, -1e300, 1.7e308,
                           double{INFINITY}, double{NAN});
}

int below(int end) { return *rc::gen::resize(100, rc::gen::inRange(0, end)); }

Inputs odd_inputs() {
  Inputs inputs;
  if (below(5) > 0) inputs["a"] = odd_number();
  inputs["b"] = below(4) > 0 ? models::Value(odd_number()) : *rc::gen::element<std::string>("x", "y", "");
  inputs["c"] = std::abs(odd_number()) + 1e-300;
  return inputs;
}

TEST(AnyModel, GivesFiniteOrderedAnswers) {
  EXPECT_TRUE(rc::check([] {
    std::vector<Example> examples{{{{{"b", "x"}}}, 1}};
    for (int run = 1, count = 8 + below(16); run < count; ++run) {
      const double seconds = *rc::gen::element(0.0, 1e-9, 0.5, 1.0, 1.0, 2.0, 60.0, 1e9);
      examples.push_back(
          {{odd_inputs(), *rc::gen::element(0.0, 0.0, 0.7)}, seconds, run >= 8 && below(2) == 0});
    }
    const Regression model = Regression::fit(examples, {.select = below(2) == 0, .estimates = {"c"}});
    RC_ASSERT(std::isfinite(model.error()));
    for (const models::Driver& driver : model.drivers()) RC_ASSERT(driver.share >= 0 && driver.share <= 1);
    for (int question = 0; question < 10; ++question) {
      const double confidence = *rc::gen::element(1e-300, 0.01, 0.5, 0.9, 0.98, 0.999, 1 - 1e-16);
      const Prediction answer = model.predict({{odd_inputs(), odd_number()}}, confidence).front();
      RC_ASSERT(0 < answer.low && answer.low <= answer.seconds && answer.seconds <= answer.high);
      RC_ASSERT(std::isfinite(answer.high) && std::isfinite(answer.limit) != answer.no_limit.has_value());
      RC_ASSERT(answer.limit >= (confidence <= 0.98 ? answer.high : answer.seconds));
    }
  }));
}

TEST(Calibration, WidensWithConfidenceAndUncertainty) {
  EXPECT_TRUE(rc::check([] {
    std::vector<double> errors(1 + below(150));
    for (double& error : errors) error = (below(201) - 100) / 100.0;
    const models::Calibration calibration = models::calibrate(errors);
    const double confidence = (1 + below(990)) / 1000.0;
    const double margin = calibration.margin(confidence, {});
    RC_ASSERT(calibration.margin(confidence + 0.009, {}) >= margin);
    RC_ASSERT(calibration.margin(confidence, {.leverage = 1}) >= margin);
    RC_ASSERT(calibration.margin(confidence, {.distance = 1}) > margin);
    RC_ASSERT(calibration.margin(confidence, {.unknowns = 1}) > margin);
  }));
}

TEST(Calibration, TakesTheRankThatAFurtherRunWouldNeed) {
  std::vector<double> errors(99);
  std::iota(errors.begin(), errors.end(), 1);
  const models::Calibration backed = models::calibrate(errors);
  EXPECT_NEAR(backed.margin(0.9, {}), 90, 1e-9);
  EXPECT_NEAR(backed.limit_margin({}), 99, 1e-9);
  EXPECT_TRUE(backed.limit_is_backed());

  const models::Calibration few = models::calibrate({-1, -1, -1, -1, 1, 1, 1, 1});
  EXPECT_NEAR(few.limit_margin({}), 2.998, 0.01);  // Student's t with 7 degrees of freedom
  EXPECT_FALSE(few.limit_is_backed());
}

TEST(WithoutVaryingInputs, TheTypicalTimeIsPredicted) {
  for (const bool select : {false, true}) {
    std::vector<Example> examples;
    for (const double seconds : {9.8, 9.9, 9.9, 10.0, 10.0, 10.1, 10.1, 10.2, 30.0}) {
      examples.push_back({{{{"n", 4.0}}}, seconds});
    }
    const Regression model = Regression::fit(examples, {.select = select});
    EXPECT_NEAR(ask(model, {}).seconds, 10, 0.1);
    EXPECT_THAT(model.drivers(), ElementsAre());
    EXPECT_EQ(ask(model, {{"n", 8.0}}).extrapolating, !select);
  }
}

TEST(ConstantTimes, ArePredictedFarAway) {
  std::vector<Example> examples;
  for (int n = 1; n <= 8; ++n) examples.push_back({{{{"n", n * 1.0}}}, 5});
  const Regression model = Regression::fit(examples, {});
  EXPECT_NEAR(ask(model, {{"n", 1000.0}}).seconds, 5, 0.01);
  EXPECT_LT(model.error(), 1e-3);
}

TEST(Questions, BeyondTheDataAreFlaggedAndLessSure) {
  std::vector<Example> examples = Stencil(1, {}).runs(40);
  for (size_t run = 0; run < examples.size(); ++run)
    examples[run].question.inputs["layout"] = run % 2 ? "a" : "b";
  const Regression model = Regression::fit(examples, {});
  const Inputs usual{{"n", 40.0}, {"steps", 50.0}, {"ranks", 1.0}, {"layout", "a"}};
  const Prediction near = ask(model, usual);
  EXPECT_FALSE(near.extrapolating);
  for (const auto& [input, value] :
       Inputs{{"n", 400.0}, {"ranks", 0.0}, {"layout", "c"}, {"steps", double{NAN}}}) {
    Inputs inputs = usual;
    inputs[input] = value;
    const Prediction far = ask(model, inputs);
    EXPECT_THAT(far.outside, ElementsAre(input));
    EXPECT_TRUE(far.extrapolating);
    EXPECT_GT(far.high / far.low, near.high / near.low) << input;
  }
}

TEST(BadInput, IsRefused) {
  std::vector<Example> examples = Stencil(1, {}).runs(8);
  const Regression model = Regression::fit(examples, {});
  EXPECT_THROW(ask(model, {{"n", "large"}}), base::BadInput);
  for (const double confidence : {0.0, 1.0, double{NAN}})
    EXPECT_THROW(ask(model, {}, confidence), base::BadInput);
  examples[0].lower_bound = true;
  EXPECT_THROW(Regression::fit(examples, {}), base::Error);
  examples.push_back({{}, NAN});
  EXPECT_THROW(Regression::fit(examples, {}), base::BadInput);
}

TEST(Storage, KeepsAModelWithTreesExactlyAndOneSeedGivesOneModel) {
  const Regression model = Regression::fit(cornered_runs(), {.seed = 7});
  const std::vector<uint8_t> bytes = json::to_cbor(model.to_json());
  ASSERT_TRUE(model.parts().trees);
  EXPECT_EQ(json::to_cbor(Regression::fit(cornered_runs(), {.seed = 7}).to_json()), bytes);

  const Regression loaded = Regression::from_json(json::from_cbor(bytes));
  for (const double x : {2.0, 8.0, 80.0}) {
    const Inputs inputs{{"x", x}, {"y", 8.0}};
    EXPECT_EQ(ask(loaded, inputs).seconds, ask(model, inputs).seconds);
    EXPECT_EQ(ask(loaded, inputs).limit, ask(model, inputs).limit);
  }
  EXPECT_NEAR(ask(loaded, {{"x", 8.0}, {"y", 8.0}}).seconds, 24.6, 2);
  EXPECT_EQ(loaded.error(), model.error());
  EXPECT_EQ(loaded.examples(), 160);
  EXPECT_EQ(loaded.required(), model.required());
}

// One split at x = 2, as XGBoost saves it.
TEST(Storage, ReadsTheBaseScoreOfEveryXGBoost) {
  for (const char* base_score : {"2.5E-1", "[2.5E-1]"}) {
    const json tree = {{"left_children", {1, -1, -1}},
                       {"right_children", {2, -1, -1}},
                       {"split_indices", {0, 0, 0}},
                       {"default_left", {1, 0, 0}},
                       {"split_conditions", {2.0, -1.0, 3.0}}};
    json saved;
    saved["learner"]["learner_model_param"]["base_score"] = base_score;
    saved["learner"]["gradient_booster"]["model"]["trees"] = json::array({tree});
    EXPECT_EQ(models::Trees::from_ubjson(json::to_ubjson(saved)).predict({{1.0}, {2.0}, {NAN}}),
              (std::vector{-0.75, 3.25, -0.75}));
  }
}

TEST(Validation, ReadsSizesAsTrainingDoes) {
  std::vector<Example> examples;
  for (int size = 1; size <= 12; ++size)
    examples.push_back({{{{"buffer", std::to_string(size) + "M"}}}, 3.0 * size});
  const auto validation = models::validate(examples, {.with_curve = false});
  ASSERT_TRUE(validation);
  EXPECT_EQ(validation->regression.error(), Regression::fit(examples, {}).error());
  EXPECT_LT(models::mean_error(validation->cases), 0.1);
}

TEST(Storage, RefusesAnyDamage) {
  const json whole = Regression::fit(cornered_runs(), {}).to_json();
  EXPECT_TRUE(rc::check([&] {
    json damaged = whole;
    auto& bytes = damaged["parts"].get_binary();
    const int place = below(static_cast<int>(bytes.size()));
    if (below(2) == 0) {
      bytes.resize(place);
    } else {
      bytes[place] ^= 1 + below(255);
    }
    RC_ASSERT_THROWS_AS(Regression::from_json(damaged), base::BadInput);
  }));
  for (const auto& field : whole.items()) {
    for (const json& wrong : {json(), json(2), json("text")}) {
      json damaged = whole;
      damaged[field.key()] = wrong;
      EXPECT_THROW(Regression::from_json(damaged), base::BadInput) << field.key();
    }
  }
}

}  // namespace
}  // namespace perfcast::tests

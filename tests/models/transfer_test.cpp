#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "tests/models/synthetic.h"

namespace perfcast::tests {
namespace {

using models::Example;
using models::Inputs;
using models::Regression;

double number(const Inputs& inputs, const std::string& name) { return std::get<double>(inputs.at(name)); }

// A power law with a best tile size and a slow layout, which a few runs cannot learn alone.
double old_law(const Inputs& inputs) {
  const double tile = std::log(number(inputs, "tile") / 16);
  const bool by_rows = !inputs.contains("layout") || inputs.at("layout") == models::Value("rows");
  return 1e-5 * std::pow(number(inputs, "n"), 2) * (1 + tile * tile) * (by_rows ? 1.5 : 1);
}

double thrice(const Inputs& inputs) { return 3 * old_law(inputs); }

struct Machine {
  std::function<double(const Inputs&)> law = old_law;
  std::function<void(Inputs&, uint64_t)> alter = [](Inputs&, uint64_t) {};

  // With up to 3% of noise.
  std::vector<Example> runs(size_t count, uint64_t seed) const {
    std::mt19937_64 random(seed);
    std::vector<Example> examples(count);
    for (Example& example : examples) {
      Inputs& inputs = example.question.inputs;
      inputs["n"] = 100 + static_cast<double>(random() % 900);
      inputs["tile"] = static_cast<double>(4 << (random() % 5));
      inputs["layout"] = random() % 2 == 0 ? "rows" : "blocks";
      alter(inputs, random());
      example.seconds = law(inputs) * (0.97 + 0.06 * static_cast<double>(random() % 1000) / 1000);
    }
    return examples;
  }

  Score score(const Regression& model) const {
    Score score;
    score.add(model, runs(100, 999));
    return score;
  }
};

Regression old_model() { return Regression::fit(Machine().runs(40, 0), {}); }

TEST(Transfer, ThreeRunsGiveTheLevelAndAWideInterval) {
  const Machine machine{thrice};
  const Regression source = old_model();
  EXPECT_THROW(Regression::fit(machine.runs(2, 1), {}, source), base::Error);
  const Regression three = Regression::fit(machine.runs(3, 1), {}, source);
  const Regression twenty = Regression::fit(machine.runs(20, 1), {}, source);
  EXPECT_LT(machine.score(three).error(), 0.1);
  EXPECT_GT(machine.score(three).coverage(), 0.9);
  EXPECT_NEAR(three.help()->ratio, 3, 0.15);
  EXPECT_LT(twenty.error(), *twenty.help()->error_alone);

  const models::Question question = machine.runs(1, 5).front().question;
  const models::Prediction wide = three.predict({question}, 0.9).front();
  const models::Prediction narrow = twenty.predict({question}, 0.9).front();
  EXPECT_GT(wide.high / wide.seconds, 1.15);
  EXPECT_LT(narrow.high / narrow.seconds, 1.12);
  EXPECT_GE(wide.limit, wide.high);
  EXPECT_FALSE(wide.extrapolating);
}

TEST(Transfer, NoiseInThreeRunsDoesNotTiltTheTrendFarBeyondThem) {
  std::vector<Example> runs;
  for (const auto& [n, noise] : {std::pair(200.0, 0.9), {400.0, 1.0}, {800.0, 1.1}}) {
    const Inputs inputs = {{"n", n}, {"tile", 16.0}, {"layout", "rows"}};
    runs.push_back({{inputs}, noise * thrice(inputs)});
  }
  const Regression source = old_model();
  const auto ratio_at = [&, model = Regression::fit(runs, {}, source)](double n) {
    const models::Question question = {{{"n", n}, {"tile", 16.0}, {"layout", "rows"}}};
    return model.predict({question}, 0.9).front().seconds / source.predict({question}, 0.9).front().seconds;
  };
  EXPECT_NEAR(ratio_at(1e5), 3, 0.7);
}

TEST(Transfer, AMisleadingSourceDoesNoHarm) {
  const Machine machine{
      [](const Inputs& inputs) { return 1e3 / number(inputs, "n") * number(inputs, "tile"); }};
  const std::vector<Example> runs = machine.runs(12, 1);
  const Regression model = Regression::fit(runs, {}, old_model());
  EXPECT_LT(model.help()->weight, 0.1);
  EXPECT_LT(machine.score(model).error(), 1.1 * machine.score(Regression::fit(runs, {})).error());
}

TEST(Transfer, TheNewSpaceMayDiffer) {
  const Regression source = old_model();
  const std::map<std::string, Machine> machines = {
      {"larger inputs", {thrice, [](Inputs& inputs, uint64_t) { inputs["n"] = 10 * number(inputs, "n"); }}},
      {"a new word",
       {[](const Inputs& inputs) {
          return thrice(inputs) * (inputs.at("layout") == models::Value("curve") ? 0.5 : 1);
        },
        [](Inputs& inputs, uint64_t chance) { inputs["layout"] = chance % 2 == 0 ? "curve" : "rows"; }}},
      {"one more parameter",
       {[](const Inputs& inputs) { return thrice(inputs) / number(inputs, "gpus"); },
        [](Inputs& inputs, uint64_t chance) { inputs["gpus"] = static_cast<double>(1 + chance % 8); }}},
      {"one fewer", {thrice, [](Inputs& inputs, uint64_t) { inputs.erase("layout"); }}}};
  for (const auto& [name, machine] : machines) {
    const Regression model = Regression::fit(machine.runs(7, 1), {}, source);
    EXPECT_LT(machine.score(model).error(), 0.12) << name;
    EXPECT_GT(machine.score(model).coverage(), 0.85) << name;
    EXPECT_EQ(model.required().size(), machine.runs(1, 1).front().question.inputs.size()) << name;
  }
  std::vector<Example> strangers = Machine().runs(5, 1);
  for (Example& run : strangers) run.question.inputs = {{"atoms", run.seconds}};
  EXPECT_THROW(Regression::fit(strangers, {}, source), base::BadInput);
}

TEST(Transfer, RepeatsOfOneInputStillFollowTheSource) {
  const Machine one_job{
      thrice, [](Inputs& inputs, uint64_t) { inputs = {{"n", 500.0}, {"tile", 8.0}, {"layout", "rows"}}; }};
  const Regression source = old_model();
  for (const size_t count : {4, 30})
    EXPECT_LT(Machine{thrice}.score(Regression::fit(one_job.runs(count, 1), {}, source)).error(), 0.15)
        << count;
}

TEST(Transfer, ATimeOutOnlyRaisesAPrediction) {
  const Regression source = old_model();
  std::vector<Example> runs = Machine().runs(6, 1);
  const Example last = runs.back();
  const auto after_bound = [&](double factor) {
    runs.back() = {last.question, factor * last.seconds, true};
    return Regression::fit(runs, {}, source).predict({last.question}, 0.9).front().seconds / last.seconds;
  };
  EXPECT_NEAR(after_bound(0.1), 1, 0.1);
  EXPECT_GT(after_bound(4), 1.5);
}

TEST(Transfer, AChainStaysSmallAndSurvivesItsFile) {
  Regression model = old_model();
  std::vector<size_t> sizes;
  Machine machine;
  for (uint64_t link = 1; link <= 6; ++link) {
    machine.law = [link](const Inputs& inputs) { return static_cast<double>(1 + link) * old_law(inputs); };
    const Regression fitted = Regression::fit(machine.runs(5, link), {}, model);
    const std::vector<uint8_t> bytes = nlohmann::json::to_cbor(fitted.to_json());
    model = Regression::from_json(nlohmann::json::from_cbor(bytes));
    EXPECT_DOUBLE_EQ(machine.score(model).error(), machine.score(fitted).error());
    sizes.push_back(bytes.size());
  }
  EXPECT_LT(machine.score(model).error(), 0.08);
  EXPECT_LT(sizes.back(), 3 * sizes.front());
}

}  // namespace
}  // namespace perfcast::tests

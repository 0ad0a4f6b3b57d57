#include "active_learning/learner.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "active_learning/predictions.h"
#include "active_learning/purpose.h"
#include "forecast/training/training.h"

namespace perfcast::active_learning {
namespace {

using study::History;
using study::Parameter;
using study::Point;
using study::Trial;
using study::Verdict;

// A program's seconds, or 0 where it crashes.
using Program = std::function<double(const Point&)>;

class PretendRunner : public study::Runner {
 public:
  PretendRunner(const study::Space& space, Program program, size_t slots)
      : space_(space), program_(std::move(program)), slots_(slots) {}

  study::Past resume() override { return {}; }
  size_t slots() const override { return slots_; }
  bool is_noisy() const override { return false; }
  void start(const study::Order& order) override { waiting_.push_back(order); }
  study::Outcome next() override {
    study::Outcome outcome{waiting_.front()};
    waiting_.pop_front();
    const double seconds = program_(*space_.point_of(outcome.order.params));
    outcome.spent_seconds = std::min(seconds, outcome.order.cutoff_seconds.value_or(INFINITY));
    outcome.verdict = seconds == 0                      ? Verdict::crashed
                      : seconds > outcome.spent_seconds ? Verdict::stopped
                                                        : Verdict::ok;
    if (seconds > 0) outcome.seconds = outcome.values = {outcome.spent_seconds};
    return outcome;
  }

 private:
  const study::Space& space_;
  Program program_;
  size_t slots_;
  std::deque<study::Order> waiting_;
};

// Real numbers, so it cannot be listed.
const study::Problem& endless() {
  static const study::Problem problem{study::Space({Parameter("n", study::Range{10, 1000, 0, true}),
                                                    Parameter("tile", study::Range{1, 64, 0, true}),
                                                    Parameter("layout", {"rows", "blocks", "curve"})})};
  return problem;
}

double smooth(const Point& point) {
  return 1e-3 * std::pow(point[0], 1.5) * (1 + std::pow(std::log(point[1] / 8), 2) / 4) * (1 + point[2] / 2);
}

// The same for a point each time, and unrelated between points.
double noise_at(const Point& point, double deviation) {
  study::Random random(std::hash<double>{}(point[0] + point[1]));
  return std::exp(deviation * std::normal_distribution<>()(random));
}

Trainer trainer() {
  return {[](std::vector<base::Run> runs) {
    return forecast::train(forecast::plain_runs("app", "", std::move(runs)), 0, [](const std::string&) {});
  }};
}

History run(Learner& learner, const Program& program, const study::Budget& budget, size_t slots = 1) {
  PretendRunner runner(endless().space, program, slots);
  study::Loop loop(endless(), runner);
  loop.run(learner, budget);
  return loop.history();
}

History learn(const Program& program, const Plan& plan) {
  Learner learner(endless(), plan);
  return run(learner, program, plan.budget, plan.slots);
}

std::vector<Point> random_points(size_t count) {
  study::Random random(99);
  return endless().space.sample(count, random);
}

double true_error(const models::Model& model, const Program& program, const std::vector<Point>& points) {
  const std::vector<double> predicted =
      predicted_seconds(model.by_parameters->regression, endless().space, points);
  double sum = 0;
  for (size_t index = 0; index < points.size(); ++index)
    sum += std::abs(predicted[index] / program(points[index]) - 1);
  return sum / static_cast<double>(points.size());
}

std::vector<double> sorted_seconds(size_t count) {
  std::vector<double> seconds(count);
  std::ranges::transform(random_points(count), seconds.begin(), smooth);
  std::ranges::sort(seconds);
  return seconds;
}

TEST(ErrorEstimate, ItWeighsErrorsAndTrustsNoSmallSample) {
  EXPECT_DOUBLE_EQ(estimate_from({{0.1, 2}, {0.2, 1}, {0.4, 1}})->error, 0.2);
  EXPECT_FALSE(estimate_from({{0.1}, {0.1}}));
  EXPECT_FALSE(estimate_from(std::vector<WeightedError>(5, {0.001}))->confirms(0.1));
  EXPECT_FALSE(estimate_from(std::vector<WeightedError>(20, {0.099}))->confirms(0.1));
  EXPECT_TRUE(estimate_from(std::vector<WeightedError>(100, {0.099}))->confirms(0.1));
  EXPECT_FALSE(estimate_from(std::vector<WeightedError>(1000, {0.101}))->confirms(0.1));
}

TEST(Learner, ItBeatsRandomRunsOfTwiceTheTime) {
  std::vector<base::Run> runs;
  double seconds = 0;
  for (const Point& point : random_points(16)) {
    runs.push_back({.seconds = smooth(point), .params = endless().space.params_of(point)});
    seconds += smooth(point);
  }
  const History history = learn(smooth, {.budget = {.runs = 80, .seconds = seconds / 2}});
  const std::vector<Point> tested = random_points(300);
  EXPECT_LT(true_error(trainer().train(runs_of(history, {})), smooth, tested),
            true_error(trainer().train(runs), smooth, tested));
}

TEST(Learner, SampledTrialsAreCheapAndYetTheirWeightsSpeakForTheWholeSpace) {
  const Plan plan{.budget = {.runs = 20}};
  const History history = learn(smooth, plan);
  Acquisition acquisition(endless(), plan);
  acquisition.follow(history);
  constexpr int draws = 4000;
  double plain = 0;
  double weighted = 0;
  for (int count = 0; count < draws; ++count) {
    const ProposedRun drawn = *acquisition.draw(history);
    plain += smooth(drawn.point) / draws;
    weighted += *importance_weight(sampled_purpose(drawn.weight)) * smooth(drawn.point) / draws;
  }
  const std::vector<double> seconds = sorted_seconds(draws);
  const double mean = std::accumulate(seconds.begin(), seconds.end(), 0.0) / draws;
  EXPECT_NEAR(weighted / mean, 1, 0.25);
  EXPECT_LT(plain / mean, 0.4);
}

TEST(Learner, ItStopsWhereTheTrueErrorIsNearTheTarget) {
  const Program program = [](const Point& point) { return smooth(point) * noise_at(point, 0.05); };
  Learner learner(endless(), {.target_error = 0.08}, trainer());
  const History history = run(learner, program, {.runs = 150});
  ASSERT_EQ(learner.finish(history), Learner::Ending::target);
  EXPECT_LT(history.trials().size(), 150);
  EXPECT_LT(true_error(learner.curve().stages().back().model, program, random_points(300)), 0.1);
}

TEST(Learner, RunsFromAQuietCornerDoNotFlatterTheModel) {
  const Program program = [](const Point& point) {
    return point[0] * noise_at(point, point[0] > 30 ? 0.3 : 0.01);
  };
  History history({});
  size_t sampled = 0;
  for (const Point& point : random_points(200)) {
    const bool is_sampled = sampled++ < 15;
    if (!is_sampled && point[0] > 30) continue;
    history.tell(point, {{.params = endless().space.params_of(point),
                          .purpose = is_sampled ? sampled_purpose(1) : chosen_purpose},
                         Verdict::ok,
                         {program(point)},
                         {program(point)}});
  }
  const Plan plan;
  ErrorCurve curve(endless().space, plan, trainer());
  curve.catch_up(history);
  const models::Regression& flattered = curve.stages().back().model.by_parameters->regression;
  const models::Regression corrected = curve.calibrated(flattered, history);
  const double error = true_error(curve.stages().back().model, program, random_points(500));
  EXPECT_LT(flattered.error(), error / 2);
  EXPECT_NEAR(corrected.error() / error, 1, 0.5);
  const auto width = [](const models::Regression& model) {
    const auto prediction = model.predict({{{{"n", 100.0}, {"tile", 8.0}, {"layout", "rows"}}}}, 0.9).front();
    return std::log(prediction.high / prediction.low);
  };
  EXPECT_GT(width(corrected), 2 * width(flattered));
}

TEST(Learner, AimingAtTheFastPartSpendsTheRunsThere) {
  // Times differ little here, so cost alone would not lead there.
  const Program program = [](const Point& point) { return std::pow(smooth(point), 0.2); };
  const double fast = std::pow(sorted_seconds(1000)[200], 0.2);
  const auto fast_runs = [&](Aim::Part part) {
    const History history = learn(program, {.aim = {part}, .budget = {.runs = 40}});
    return std::ranges::count_if(history.trials(), [&](const Trial& trial) { return trial.seconds < fast; });
  };
  EXPECT_GE(fast_runs(Aim::Part::fast), 24);
  EXPECT_LT(fast_runs(Aim::Part::whole), 20);
}

TEST(Learner, AimingAtLargerInputsRunsTheLargestThatItMay) {
  const Program program = [](const Point& point) { return 1 + smooth(point) / 10; };
  const auto large_runs = [&](const Aim& aim) {
    const History history = learn(program, {.aim = aim, .budget = {.runs = 30}});
    return std::ranges::count_if(history.trials(), [](const Trial& trial) { return trial.point[0] > 500; });
  };
  EXPECT_GT(large_runs(aim_at_sizes("n=10000", endless().space)), 2 * large_runs({}));
}

TEST(Learner, CrashesAreNoCheapRuns) {
  const Program program = [](const Point& point) {
    return point[2] == 0 || point[1] > 16 ? 0 : smooth(point);
  };
  const History history = learn(program, {.budget = {.runs = 60}});
  // Five of nine random runs would crash.
  EXPECT_GE(std::ranges::count_if(history.trials(), &Trial::ok), 42);
}

TEST(Learner, ABatchSpreadsOut) {
  Learner learner(endless(), {.slots = 6});
  History history = run(learner, smooth, {.runs = 12});
  std::vector<Point> batch;
  while (batch.size() < 6) {
    const study::Request request = *learner.ask(history);
    history.begin(request.point);
    if (request.purpose == chosen_purpose) batch.push_back(request.point);
  }
  const auto [least, most] = std::ranges::minmax(batch, {}, [](const Point& point) { return point[1]; });
  EXPECT_GT(most[1] / least[1], 4);
}

TEST(Learner, NoRunTakesTheWholeBudget) {
  const Program program = [](const Point& point) { return point[2] == 1 ? 1e6 : smooth(point); };
  const History history = learn(program, {.budget = {.runs = 30, .seconds = 400}, .may_stop_runs = true});
  EXPECT_GE(std::ranges::count(history.trials(), Verdict::stopped, &Trial::verdict), 1);
  EXPECT_GE(std::ranges::count_if(history.trials(), &Trial::ok), 12);
}

}  // namespace
}  // namespace perfcast::active_learning

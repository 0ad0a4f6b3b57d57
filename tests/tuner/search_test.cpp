// The tuner on made-up programs. What every strategy must do is in tests/study/strategies_test.cpp.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <deque>

#include "base/normal.h"
#include "models/trees/ranker.h"
#include "tuner/guidance.h"
#include "tuner/importance.h"
#include "tuner/standings.h"
#include "tuner/statistics.h"
#include "tuner/tuning.h"

namespace perfcast::tuner {
namespace {

using study::Budget;
using study::Order;
using study::Outcome;
using study::Parameter;
using study::Point;
using study::Problem;
using study::Range;
using study::Verdict;

// A program whose value is a function of its parameters and of the run's number. NaN is a crash.
struct Program : study::Runner {
  using Function = std::function<double(const Point&, size_t run)>;

  Program(const Problem& tuned, Function function) : problem(tuned), value(std::move(function)) {}

  study::Past resume() override { return {.finished = finished, .last_number = finished.size()}; }
  size_t slots() const override { return at_once; }
  bool is_noisy() const override { return noisy; }
  void start(const Order& order) override { waiting.push_back(order); }
  Outcome next() override {
    Outcome outcome{waiting.front()};
    waiting.pop_front();
    const Point point = *problem.space.point_of(outcome.order.params);
    const double result = value(point, finished.size());
    double seconds = problem.goal.wall_time && !std::isnan(result) ? result : 1;
    if (std::isnan(result)) outcome.verdict = Verdict::crashed;
    for (const auto& [limit, verdict] : {std::pair(outcome.order.cutoff_seconds, Verdict::stopped),
                                         std::pair(outcome.order.budget_seconds, Verdict::out_of_budget)}) {
      if (limit && seconds > *limit) std::tie(seconds, outcome.verdict) = std::pair(*limit, verdict);
    }
    outcome.seconds = {outcome.spent_seconds = seconds};
    if (outcome.verdict == Verdict::ok) outcome.values = {result};
    if (outcome.verdict == Verdict::ok && second) outcome.limited = second(point);
    return finished.emplace_back(outcome);
  }

  const Problem& problem;
  Function value;
  std::function<double(const Point&)> second;
  size_t at_once = 1;
  bool noisy = false;
  std::deque<Order> waiting;
  std::vector<Outcome> finished;
};

struct Tuned {
  Tuned(Program& program, const Budget& budget, SearchOptions options = {}) : loop(program.problem, program) {
    options.noisy = program.noisy;
    finding = tune(program.problem, loop.history(), budget, options,
                   [&](study::Strategy& strategy, Stage) { loop.run(strategy, budget); });
  }

  study::Loop loop;
  Finding finding;
};

Problem grid(size_t parameters, double values) {
  std::vector<Parameter> all;
  all.reserve(parameters);
  for (size_t i = 0; i < parameters; ++i)
    all.emplace_back(std::string(1, "abcdefgh"[i]), Range{1, values, 1});
  return {study::Space(all)};
}

// 1 where a is 7, b is 13 and c is 4. The first matters most, and any others not at all.
double bowl(const Point& point, size_t = 0) {
  return 1 + (4 * std::pow(point[0] - 7, 2) + std::pow(point[1] - 13, 2) + std::pow(point[2] - 4, 2)) / 50;
}

double jitter(double deviation, uint64_t seed, size_t run) {
  study::Random random(seed * 1'000'003 + run);
  return std::exp(deviation * std::normal_distribution<>()(random));
}

TEST(Statistics, MatchPrintedTables) {
  EXPECT_NEAR(base::normal_quantile(0.975), 1.960, 1e-3);
  EXPECT_NEAR(base::normal_quantile(0.001), -3.090, 0.01);
  EXPECT_NEAR(student_margin(0.95, 1), 12.706, 1e-3);
  EXPECT_NEAR(student_margin(0.95, 4), 2.776, 1e-3);
  EXPECT_NEAR(student_margin(0.99, 7), 3.499, 1e-3);
  EXPECT_DOUBLE_EQ(rank_correlation(std::vector{1.0, 2.0, 3.0, 4.0}, std::vector{1.0, 30.0, 20.0, 900.0}),
                   0.8);
}

TEST(Standings, PutAStoppedTrialBeyondItsBoundAndAQuickCrashLast) {
  study::History history({});
  history.tell({0}, {.verdict = Verdict::crashed, .seconds = {0.01}});
  history.tell({1}, {.values = {9}, .seconds = {9}});
  history.tell({2}, {.verdict = Verdict::stopped, .seconds = {2}});
  history.tell({3}, {.values = {2}, .seconds = {2}});
  history.tell({4}, {.values = {3}, .seconds = {3}});
  const std::vector<double> standing = standings(history);
  EXPECT_LT(standing[3], standing[4]);
  EXPECT_LT(standing[4], standing[2]);
  EXPECT_LT(standing[2], standing[1]);
  EXPECT_LT(standing[1], standing[0]);
}

Outcome probed(double seconds, double uncertainty) {
  const double factor = std::exp(base::normal_quantile(0.95) * uncertainty);
  return {.order = {.closeness = 0.1},
          .values = {seconds},
          .seconds = {seconds},
          .forecast = study::TrialForecast{seconds, seconds / factor, seconds * factor}};
}

// All from 1 to 30 but 8 and 23. The time is lowest at 8, but the forecasts around 23 are lower still.
study::History with_doubtful_leaders(double uncertainty) {
  study::History history({}, true);
  for (int a = 1; a <= 30; ++a) {
    if (a == 8 || a == 23) continue;
    history.tell({static_cast<double>(a)}, std::abs(a - 23) <= 2 ? probed(7 + std::abs(a - 23), uncertainty)
                                                                 : probed(10 + std::abs(a - 8), 0.001));
  }
  return history;
}

TEST(Standings, VaryByHowManyTrialsAForecastMightPass) {
  study::History history({}, true);
  for (const double seconds : {100, 101, 102, 103, 900}) history.tell({seconds}, probed(seconds, 0.05));
  history.tell({0}, {.values = {101.5}, .seconds = {101.5}});
  history.tell({1}, {.verdict = Verdict::crashed, .seconds = {1}});
  const std::vector<double> variances = standing_variances(history);
  EXPECT_GT(variances[1], 0.5);
  EXPECT_LT(variances[4], 0.01);
  EXPECT_EQ(variances[5], 0);
  EXPECT_EQ(variances[6], 0);
}

TEST(Search, FollowsAForecastOnlyAsFarAsItIsSure) {
  const Problem problem = grid(1, 30);
  for (const Method method : {Method::blend, Method::process}) {
    const auto next = [&](double uncertainty) {
      return Search(problem.space, {method}).ask(with_doubtful_leaders(uncertainty))->point[0];
    };
    EXPECT_EQ(next(0.001), 23);
    EXPECT_EQ(next(1.5), 8);
  }
}

TEST(Ranker, SidesWithTheRowsThatWeighMore) {
  // Two sets of rows disagree on whether 0 or 1 costs less.
  std::vector<models::FeatureRow> rows;
  std::vector<double> costs;
  for (int i = 0; i < 40; ++i) {
    rows.push_back({static_cast<double>(i % 2)});
    costs.push_back(i < 20 ? i % 2 : 1 - i % 2);
  }
  for (const auto fit : {models::fit_ranker, models::fit_regressor}) {
    for (const bool first_weighs : {true, false}) {
      std::vector<double> weights(40, 0.1);
      std::fill_n(weights.begin() + (first_weighs ? 0 : 20), 20, 1);
      const std::vector<double> scores = fit(rows, costs, weights).predict({{0}, {1}});
      EXPECT_GT(first_weighs ? scores[1] - scores[0] : scores[0] - scores[1], 0.5);
    }
  }
}

TEST(Search, OpensWithPowersOfTwoAndStillFindsAnotherSize) {
  const Problem problem{
      study::Space({Parameter("block", Range{16, 256, 16}), Parameter("unroll", Range{1, 8, 1})})};
  size_t odd_openers = 0;
  for (uint64_t seed = 1; seed <= 4; ++seed) {
    Program program(problem, [](const Point& point, size_t) {
      return 1 + std::abs(point[0] - 176) / 100 + std::abs(point[1] - 3) / 10;
    });
    const Tuned tuned(program, {.runs = 25}, {.seed = seed});
    EXPECT_EQ(tuned.finding.winner->point, (Point{176, 3}));
    for (size_t i = 0; i < 5; ++i)
      odd_openers +=
          std::has_single_bit(static_cast<unsigned>(tuned.loop.history().trials()[i].point[0])) ? 0 : 1;
  }
  EXPECT_LE(odd_openers, 3);  // 14 by chance
}

TEST(Search, FindsTheBestOfASmallGridInAThirdOfIt) {
  const Problem problem = grid(2, 6);
  study::Random random(1);
  for (const Point& best : problem.space.sample(8, random)) {
    Program program(problem, [&](const Point& point, size_t) {
      return 1 + std::pow(std::log(point[0] / best[0]), 2) + std::pow(point[1] - best[1], 2) / 10;
    });
    EXPECT_EQ(Tuned(program, {.runs = 12}, {.seed = random()}).finding.winner->point, best);
  }
}

TEST(Search, EveryModelFindsWhatRandomRunsMiss) {
  const Problem problem = grid(3, 20);
  for (const Method method :
       {Method::blend, Method::ranking, Method::regression, Method::process, Method::random}) {
    double sum = 0;
    for (uint64_t seed = 1; seed <= 3; ++seed) {
      Program program(problem, bowl);
      sum += *Tuned(program, {.runs = 50}, {method, seed}).finding.winner->value;
    }
    EXPECT_EQ(sum / 3 < 1.1, method != Method::random) << static_cast<int>(method) << ": " << sum / 3;
  }
}

TEST(Search, ClosesInOnRealLogarithmicAndWordParametersWithFourTrialsAtOnce) {
  const Problem problem{study::Space({Parameter("tile", Range{1, 1e6, 1}), Parameter("weight", Range{0, 1}),
                                      Parameter("tolerance", Range{1e-9, 1e-1, 0, true}),
                                      Parameter("layout", {"rows", "blocks", "columns", "tiles"})})};
  Program program(problem, [](const Point& point, size_t) {
    return 1 + std::pow(point[0] / 1e6 - 0.3, 2) + std::pow(point[1] - 0.8, 2) +
           std::pow((std::log10(point[2]) + 6) / 8, 2) + (point[3] == 2 ? 0 : 0.2);
  });
  program.at_once = 4;
  const Tuned tuned(program, {.runs = 80});
  EXPECT_LT(*tuned.finding.winner->value, 1.005);
  EXPECT_EQ(program.finished.size(), 80);
}

TEST(Search, MaximisesAnObjectiveOfEitherSign) {
  Problem problem = grid(3, 20);
  problem.goal = {.wall_time = false, .maximize = true};
  Program program(problem, [](const Point& point, size_t) { return 3 - bowl(point); });
  EXPECT_GT(*Tuned(program, {.runs = 50}, {.stop_slow = true}).finding.winner->value, 1.9);
  for (const Outcome& outcome : program.finished) EXPECT_FALSE(outcome.order.cutoff_seconds);
}

TEST(Search, LearnsWhereTrialsFailWhenNineInTenDo) {
  const Problem problem = grid(3, 20);
  Program program(
      problem, [](const Point& point, size_t) { return point[0] > 8 || point[2] > 5 ? NAN : bowl(point); });
  EXPECT_LT(*Tuned(program, {.runs = 80}).finding.winner->value, 1.05);
}

TEST(Search, FindsTheFastestWithinALimit) {
  Problem problem = grid(2, 30);
  problem.goal.at_most = 200;
  Program program(problem, [](const Point& point, size_t) { return 2 / point[0] + 1 / point[1]; });
  program.second = [](const Point& point) { return point[0] * point[1]; };
  const Tuned tuned(program, {.runs = 40});
  EXPECT_LE(*tuned.finding.winner->limited, 200);
  EXPECT_LT(*tuned.finding.winner->value, 0.2 * 1.02);
}

TEST(Search, StopsSlowTrialsButNeverTheDefaultOrANewBest) {
  Problem problem = grid(3, 20);
  problem.baseline = {20, 1, 20};
  Program patient(problem, bowl);
  Program stopping(problem, bowl);
  const Tuned whole(patient, {.runs = 25});
  const Tuned cut(stopping, {.runs = 25}, {.stop_slow = true});
  EXPECT_LT(cut.loop.history().spent_seconds(), whole.loop.history().spent_seconds());
  EXPECT_FALSE(stopping.finished.front().order.cutoff_seconds);
  size_t stopped = 0;
  for (const study::Trial& trial : cut.loop.history().trials()) {
    EXPECT_GE(bowl(trial.point), *cut.finding.winner->value);
    stopped += trial.verdict == Verdict::stopped ? 1 : 0;
  }
  EXPECT_GT(stopped, 3);
}

TEST(Importance, RanksTheParametersAndIsSilentOnNoise) {
  const Problem problem = grid(4, 20);
  Program program(problem, bowl);
  const std::vector<Importance> found =
      importances(problem.space, Tuned(program, {.runs = 60}).loop.history());
  ASSERT_EQ(found.size(), 4);
  EXPECT_EQ(found.front().parameter, "a");
  EXPECT_EQ(found.back().parameter, "d");
  EXPECT_LT(found.back().share, 0.05);

  Program noise(problem, [](const Point&, size_t run) { return jitter(0.1, 1, run); });
  EXPECT_TRUE(importances(problem.space, Tuned(noise, {.runs = 60}).loop.history()).empty());
}

TEST(FinalCheck, SeldomClaimsAWinnerAmongEqualsUnderDriftingLoad) {
  for (const auto& baseline : {std::optional<Point>(), std::optional(Point{1})}) {
    Problem problem = grid(1, baseline ? 6 : 2);
    problem.baseline = baseline;
    int claims = 0;
    for (uint64_t seed = 1; seed <= 100; ++seed) {
      Program program(
          problem, [&](const Point&, size_t run) { return std::pow(0.97, run) * jitter(0.02, seed, run); });
      program.noisy = true;
      claims += Tuned(program, {.runs = 6}, {Method::random, seed}).finding.is_clear ? 1 : 0;
    }
    EXPECT_LE(claims, 5);
  }
}

TEST(FinalCheck, GivesAnIntervalThatHoldsTheTrueGain) {
  Problem problem = grid(1, 2);
  problem.baseline = {2};
  int inside = 0;
  for (uint64_t seed = 1; seed <= 200; ++seed) {
    Program program(problem,
                    [&](const Point& point, size_t run) { return (2 + point[0]) * jitter(0.05, seed, run); });
    program.noisy = true;
    const Finding finding = Tuned(program, {.runs = 2}, {.seed = seed}).finding;
    EXPECT_TRUE(finding.is_clear);
    inside += finding.gain->interval->first < 0.25 && 0.25 < finding.gain->interval->second ? 1 : 0;
  }
  EXPECT_GE(inside, 186);
}

TEST(FinalCheck, PassesOverALuckyTrialAndOneThatFailsAgain) {
  const Problem problem = grid(1, 9);
  Program program(problem, [](const Point& point, size_t run) {
    if (run < 9) return point[0] <= 2 ? 0.9 : 1 + point[0] / 20;
    return point[0] == 1 ? NAN : (point[0] == 2 ? 2 : 1 + point[0] / 20) * jitter(0.01, 1, run);
  });
  program.noisy = true;
  const Tuned tuned(program, {.runs = 9});
  EXPECT_EQ(tuned.finding.winner->point, Point{3});
  EXPECT_TRUE(tuned.finding.is_clear);
}

TEST(FinalCheck, KeepsTheDefaultWhenItIsBest) {
  Problem problem = grid(1, 4);
  problem.baseline = {1};
  Program program(problem, [](const Point& point, size_t run) {
    return point[0] * (run == 0 ? 9 : jitter(0.02, 1, run));
  });
  program.noisy = true;
  const Tuned tuned(program, {.runs = 4});
  EXPECT_EQ(tuned.finding.winner->point, Point{1});
  EXPECT_LT(tuned.finding.gain->interval->second, 0);
}

TEST(FinalCheck, FitsInTheBudget) {
  Problem problem = grid(3, 20);
  problem.baseline = {10, 10, 10};
  Program program(problem, [](const Point& point, size_t run) { return bowl(point) * jitter(0.05, 1, run); });
  program.noisy = true;
  const Tuned tuned(program, {.seconds = 150}, {.stop_slow = true});
  EXPECT_LE(tuned.loop.history().spent_seconds(), 150);
  EXPECT_GE(tuned.finding.gain->pairs, 4);
  EXPECT_TRUE(tuned.finding.is_clear);
}

TEST(FinalCheck, ResumesAtAnyRunWithNothingRepeated) {
  Problem problem = grid(1, 9);
  problem.baseline = {9};
  const auto value = [](const Point& point, size_t run) {
    return (1 + point[0] / 30) * jitter(0.05, 1, run);
  };
  Program whole(problem, value);
  whole.noisy = true;
  ASSERT_GT(Tuned(whole, {.runs = 9}).finding.runs, 10);
  for (size_t cut = 9; cut <= whole.finished.size(); ++cut) {
    Program resumed(problem, value);
    resumed.noisy = true;
    resumed.finished.assign(whole.finished.begin(), whole.finished.begin() + static_cast<ptrdiff_t>(cut));
    const Tuned again(resumed, {.runs = 9});
    ASSERT_EQ(resumed.finished.size(), whole.finished.size());
    for (size_t i = cut; i < whole.finished.size(); ++i)
      EXPECT_EQ(resumed.finished[i].order.params, whole.finished[i].order.params);
  }
}

// Knows a, b and c, at odd values only.
models::Model source_of(const std::function<double(const Point&)>& seconds) {
  std::vector<models::Example> examples;
  study::Random random(1);
  for (Point point : grid(3, 10).space.sample(120, random)) {
    for (double& value : point) value = 2 * value - 1;
    models::Example& example = examples.emplace_back();
    example.question.inputs = {{"a", point[0]}, {"b", point[1]}, {"c", point[2]}};
    example.seconds = seconds(point);
  }
  return {"solver", "old", models::ParameterModel{models::Regression::fit(examples, {})}};
}

TEST(Transfer, HelpsWithOtherValuesAndOneMoreParameter) {
  const Problem problem = grid(4, 20);
  const Prior prior(source_of([](const Point& point) { return 3 * bowl(point); }), problem.space);
  const auto value = [](const Point& point, size_t) { return bowl(point) * (1 + point[3] / 200); };
  Program alone(problem, value);
  Program guided(problem, value);
  const Tuned tuned(guided, {.runs = 12}, {.prior = &prior});
  EXPECT_LT(*tuned.finding.winner->value, 1.2);
  EXPECT_LT(*tuned.finding.winner->value, *Tuned(alone, {.runs = 12}).finding.winner->value);
}

TEST(Transfer, GetsOverASourceThatHasTheOrderBackwards) {
  const Problem problem = grid(3, 20);
  const Prior prior(source_of([](const Point& point) { return 1 / bowl(point); }), problem.space);
  Program program(problem, bowl);
  const Tuned tuned(program, {.runs = 50}, {.prior = &prior});
  EXPECT_LT(*tuned.finding.winner->value, 1.1);
  EXPECT_FALSE(guidance_of(prior, tuned.loop.history())->helped);
}

}  // namespace
}  // namespace perfcast::tuner

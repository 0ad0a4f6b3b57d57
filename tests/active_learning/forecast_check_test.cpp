// Learning from probes, with a runner whose forecasts have a known fault.
#include "active_learning/forecast_check.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <nlohmann/json.hpp>

#include "active_learning/learner.h"
#include "forecast/training/training.h"
#include "models/regression/forecasts.h"

namespace perfcast::active_learning {
namespace {

struct Probes {
  double factor = 1;   // of a forecast over the truth
  double reach = 1.1;  // of its 90% interval, either way
  std::function<bool(double)> see_only_a_part = [](double) { return false; };
  bool runs_crash = false;
  bool are_upper_bounds = false;
  bool runs_are_cancelled = false;
};

constexpr double probe_seconds = 4;

double job_seconds(double size) { return 60 * size; }

class ProbingRunner : public study::Runner {
 public:
  ProbingRunner(Probes probes, size_t slots, std::vector<study::Outcome>& earlier)
      : probes_(std::move(probes)), slots_(slots), earlier_(earlier) {}

  study::Past resume() override { return {.finished = earlier_, .last_number = earlier_.size()}; }
  size_t slots() const override { return slots_; }
  bool is_noisy() const override { return false; }
  void start(const study::Order& order) override { waiting_.push_back(order); }
  study::Outcome next() override {
    study::Outcome outcome{waiting_.front()};
    waiting_.pop_front();
    const double size = std::stod(outcome.order.params.at("size"));
    const bool is_probe = outcome.order.closeness.has_value();
    const double seconds = job_seconds(size) * (is_probe ? probes_.factor : 1);
    outcome.spent_seconds = is_probe ? probe_seconds : seconds;
    if (is_probe && probes_.see_only_a_part(size)) {
      outcome.verdict = study::Verdict::at_least;
      outcome.seconds = {probe_seconds};
    } else if (!is_probe && probes_.runs_crash) {
      outcome.verdict = study::Verdict::crashed;
    } else if (!is_probe && probes_.runs_are_cancelled) {
      outcome.verdict = study::Verdict::cancelled;
    } else if (!is_probe && seconds > outcome.order.budget_seconds.value_or(seconds)) {
      outcome.verdict = study::Verdict::out_of_budget;
      outcome.seconds = {outcome.spent_seconds = *outcome.order.budget_seconds};
    } else {
      outcome.seconds = outcome.values = {seconds};
      if (is_probe)
        outcome.forecast = {seconds, seconds / probes_.reach, seconds * probes_.reach, 0,
                            {},      probes_.are_upper_bounds};
    }
    return earlier_.emplace_back(outcome);
  }

 private:
  Probes probes_;
  size_t slots_;
  std::vector<study::Outcome>& earlier_;
  std::deque<study::Order> waiting_;
};

class LearnByProbes : public testing::Test {
 protected:
  void learn(const Probes& probes) {
    outcomes.clear();
    resume(probes);
  }

  void resume(const Probes& probes) {
    Learner learner(problem, plan, {[](std::vector<base::Run> runs) {
                      return forecast::train(forecast::plain_runs("app", "", std::move(runs)), 0, {});
                    }});
    ProbingRunner runner(probes, plan.slots, outcomes);
    study::Loop loop(problem, runner, true);
    loop.run(learner, plan.budget);
    history = loop.history();
    ending = learner.finish(history);
    const models::Regression& fitted = learner.curve().stages().back().model.by_parameters->regression;
    model = models::Regression::from_json(learner.curve().calibrated(fitted, history).to_json());
  }

  models::Prediction at(double size) const { return model.predict({{{{"size", size}}}}, 0.9).front(); }
  ptrdiff_t whole_runs() const {
    return std::ranges::count(history.trials(), false, &study::Trial::is_forecast);
  }

  const study::Problem problem{study::Space({study::Parameter("size", study::Range{1, 100, 0, true})})};
  Plan plan{.budget = {.runs = 12}, .runs_of_a_check = 1};
  std::vector<study::Outcome> outcomes;
  study::History history{{}};
  Learner::Ending ending{};
  models::Regression model;
};

TEST_F(LearnByProbes, LongJobsAreProbedAsOftenAsShortOnes) {
  plan.budget.runs = 20;
  learn({});
  EXPECT_GE(std::ranges::count_if(history.trials(), [](const auto& trial) { return trial.point[0] > 10; }),
            8);
}

TEST_F(LearnByProbes, UncheckedForecastsKeepTheirOwnUncertainty) {
  plan.runs_of_a_check = 0;
  // They agree with each other exactly, so cross-validation sees no error.
  learn({.factor = 0.85, .reach = 1.2});
  EXPECT_EQ(whole_runs(), 0);
  EXPECT_NEAR(at(50).seconds / job_seconds(50), 0.85, 0.01);
  EXPECT_GT(at(50).high, job_seconds(50));
  EXPECT_GT(at(50).limit, 1.1 * job_seconds(50));
  EXPECT_LT(at(50).limit, 1.5 * job_seconds(50));
  EXPECT_TRUE(models::forecast_deviation(model));
}

TEST_F(LearnByProbes, CheapWholeRunsFindABiasAndTheModelCorrectsIt) {
  plan.slots = 3;
  learn({.factor = 0.6});
  EXPECT_EQ(whole_runs(), 3);
  EXPECT_EQ(history.trials().size(), 12);
  EXPECT_LT(history.spent_seconds(), job_seconds(15));
  EXPECT_NEAR(std::exp(check_of(history, plan).bias), 1 / 0.6, 0.01);
  EXPECT_NEAR(at(50).seconds / job_seconds(50), 1, 0.02);
}

TEST_F(LearnByProbes, ALimitDoesNotCountOnLongJobsBeingOverrated) {
  learn({.factor = 1.6, .reach = 1.01});
  EXPECT_NEAR(at(50).seconds / job_seconds(50), 1, 0.02);
  EXPECT_GT(at(50).limit, 1.6 * job_seconds(50));
}

TEST_F(LearnByProbes, JobsThatEndedEarlyDoNotShortenTheOthers) {
  learn({.factor = 20, .are_upper_bounds = true});
  EXPECT_EQ(check_of(history, plan).bias, 0);
  EXPECT_GT(at(50).limit, 20 * job_seconds(50));
}

TEST_F(LearnByProbes, ACancelledCheckIsNotMadeAgain) {
  learn({.runs_are_cancelled = true});
  EXPECT_EQ(history.repeats().size(), 1);
}

TEST_F(LearnByProbes, OneDearCheckIsEnoughWhereItBearsOutItsForecast) {
  learn({});
  EXPECT_EQ(whole_runs(), 1);
}

TEST_F(LearnByProbes, ACheckKeepsWithinTheBudget) {
  plan.budget = {.seconds = 60};
  learn({});
  EXPECT_EQ(whole_runs(), 0);
  plan.budget = {.seconds = 200};
  learn({});
  EXPECT_EQ(whole_runs(), 1);
  EXPECT_LT(history.spent_seconds(), 200 + probe_seconds);
}

TEST_F(LearnByProbes, ACheckThatOutlastsItsForecastAndTheBudgetLeavesNoShortLimit) {
  plan.budget.seconds = 100;
  learn({.factor = 0.1});
  const auto cut = std::ranges::find(history.trials(), study::Verdict::out_of_budget, &study::Trial::verdict);
  ASSERT_NE(cut, history.trials().end());
  EXPECT_TRUE(at(std::stod(cut->params.at("size"))).no_limit);
  for (const double size : {3, 10, 50}) EXPECT_GT(at(size).limit, job_seconds(size));
  plan.budget.seconds = 1e5;
  resume({.factor = 0.1});
  EXPECT_FALSE(std::ranges::any_of(history.trials(), &study::Trial::was_cut_short));
  EXPECT_NEAR(at(10).seconds / job_seconds(10), 1, 0.1);
}

TEST_F(LearnByProbes, ATargetIsMetOnlyAfterTheChecks) {
  plan.budget = {};
  plan.target_error = 0.05;
  learn({.factor = 0.6});
  EXPECT_EQ(ending, Learner::Ending::target);
  EXPECT_LT(history.trials().size(), 40);
  EXPECT_NEAR(at(50).seconds / job_seconds(50), 1, 0.05);
}

TEST_F(LearnByProbes, RunsThatCrashAfterTheirProbesAreCountedAndEndTheChecks) {
  learn({.runs_crash = true});
  EXPECT_EQ(check_of(history, plan).failed, 3);
  EXPECT_EQ(check_of(history, plan).runs, 0);
}

TEST_F(LearnByProbes, AJobThatWasSeenOnlyInPartGetsNoLimit) {
  plan.budget.runs = 20;
  learn({.see_only_a_part = [](double size) { return size > 8 && size < 15; }});
  const auto part = std::ranges::find(history.trials(), study::Verdict::at_least, &study::Trial::verdict);
  ASSERT_NE(part, history.trials().end());
  EXPECT_EQ(at(part->point[0]).limit, INFINITY);
  EXPECT_NEAR(at(50).seconds / job_seconds(50), 1, 0.02);
  EXPECT_LT(at(50).limit, 2 * job_seconds(50));
}

}  // namespace
}  // namespace perfcast::active_learning

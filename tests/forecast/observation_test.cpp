#include "forecast/estimate/observation.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <cmath>

#include "models/model.h"

namespace perfcast::forecast {
namespace {

using trace::Kind;
using trace::Role;

// A process that is launched at 100 s, sets up until 102 s, then runs `while (t < end)` with t += 0.5.
collector::Timeline stepping(int steps, double pace, double until = 1e9) {
  trace::Trace process{.started = 101, .sources = {{"a.c", 1}}};
  process.series = {{"main", Kind::loop},
                    {"main.entries", Kind::loop, Role::entries},
                    {"main.cursor1", Kind::value, Role::cursor},
                    {"main.bound1", Kind::value, Role::bound},
                    {"cells", Kind::loop},
                    {"reading", Kind::loop},
                    {"residual", Kind::value}};
  const auto snapshot = [&](double step, double seconds) {
    process.snapshots.push_back(seconds);
    const double values[] = {step, 1,       10 + 0.5 * (step - 1), 10 + 0.5 * steps, 7 + 300 * (step - 1),
                             50,   1 / step};
    for (size_t i = 0; i < std::size(values); ++i) {
      auto& changes = process.series[i].changes;
      if (changes.empty() || changes.back().value != values[i]) changes.push_back({seconds, values[i]});
    }
  };
  for (int step = 1; step <= steps && 1 + (step - 1) * pace <= until; step *= 2) {
    process.series[0].ticks.push_back({1 + (step - 1) * pace, static_cast<double>(step)});
    snapshot(step, 1 + (step - 1) * pace);
  }
  process.ended = 1 + steps * pace <= until;
  if (process.ended) snapshot(steps, 1 + steps * pace);
  return {100, {process}};
}

double input(const JobObservation& seen, const char* name) {
  return std::get<double>(seen.question.inputs.at(name));
}

TEST(Observation, AKernelsGridIsAValueItsLaunchesAreACountAndItsTimeIsNeither) {
  collector::Timeline timeline = stepping(1000, 0.25);
  std::vector<trace::Series>& series = timeline.traces.front().series;
  const std::vector<trace::Sample> growing = series[4].changes;
  series.push_back({.name = "step.launches", .kind = Kind::gpu, .changes = growing});
  series.push_back({.name = "step.seconds", .kind = Kind::gpu, .changes = growing});
  series.push_back({.name = "step.grid", .kind = Kind::gpu, .changes = {{1, 64}}});
  const JobObservation seen = *observe(timeline, "main", true);
  EXPECT_EQ(input(seen, "step.grid"), 64);
  EXPECT_EQ(input(seen, "step.launches per iteration"), 300);
  EXPECT_FALSE(seen.question.inputs.contains("step.grid per iteration"));
  EXPECT_FALSE(seen.question.inputs.contains("step.seconds"));
}

TEST(Observation, ItHoldsThePaceTheCountsPerIterationAndWhereTheBoundIsMet) {
  const JobObservation seen = *observe(stepping(1000, 0.25), "main", true);
  EXPECT_EQ(seen.question.elapsed, 2);
  EXPECT_EQ(input(seen, "pace"), 0.25);
  EXPECT_EQ(input(seen, "cells per iteration"), 300);
  EXPECT_EQ(input(seen, "reading"), 50);
  EXPECT_EQ(input(seen, "main.bound1 as iterations"), 1000);
  EXPECT_EQ(input(seen, "main.bound1 as seconds"), 250);
  EXPECT_THAT(seen.unsettled, testing::UnorderedElementsAre("main", "cells", "residual"));
}

TEST(Observation, ThereIsNoneBeforeThreeIterationsAreDone) {
  EXPECT_FALSE(observe(stepping(1000, 1, 3.9), "main", false));
  EXPECT_TRUE(observe(stepping(1000, 1, 4), "main", false));
}

TEST(Observation, ALongJobIsWatchedForLonger) {
  EXPECT_TRUE(observe(stepping(1000, 0.01, 1.2), "main", false));
  EXPECT_FALSE(observe(stepping(1000000, 0.01, 2), "main", false));
  EXPECT_TRUE(observe(stepping(1000000, 0.01, 4), "main", false));
}

RC_GTEST_PROP(Observation, TrainingSeesExactlyWhatAProbeDoes, ()) {
  const int steps = *rc::gen::inRange(8, 100000);
  const double pace = *rc::gen::inRange(1, 2000) * 1e-4;
  const double until = 1 + *rc::gen::inRange(0, 200) * 0.01;
  const auto probed = observe(stepping(steps, pace, until), "main", false);
  if (probed)
    RC_ASSERT(probed->question.inputs == observe(stepping(steps, pace), "main", true)->question.inputs);
}

TEST(Observation, AValueThatComesLateIsNotWaitedFor) {
  trace::Trace process{.started = 1, .sources = {{"a.c", 1}}, .snapshots = {0.1, 5, 10}};
  process.series = {{.name = "size", .changes = {{0.1, 3}}}, {.name = "result", .changes = {{10, 4}}}};
  EXPECT_THAT(observe({0, {process}}, "", true)->unsettled, testing::ElementsAre("result"));
}

TEST(ProbeModel, ItsIntervalAllowsForTheNoiseOfTwoExecutions) {
  models::ProbeModel model{models::Regression::fit(std::vector(20, models::Example{.seconds = 10}), {})};
  const models::Prediction quiet = predict(model, {}, 0.9);
  model.noise = 0.1;
  const models::Prediction noisy = predict(model, {}, 0.9);
  EXPECT_EQ(noisy.seconds, quiet.seconds);
  EXPECT_NEAR(std::log(noisy.high / 10), std::hypot(std::log(quiet.high / 10), 1.6449 * 0.14142), 1e-3);
  EXPECT_NEAR(std::log(noisy.limit / 10), std::hypot(std::log(quiet.limit / 10), 2.3263 * 0.14142), 1e-3);
  EXPECT_LT(noisy.low, quiet.low);
}

}  // namespace
}  // namespace perfcast::forecast

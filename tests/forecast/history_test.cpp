#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <random>

#include "forecast/history/score.h"
#include "forecast/probe/noise.h"
#include "forecast/probe/with_model.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::forecast {
namespace {

using testing::HasSubstr;

Forecast said(double seconds, double deviation) {
  const Interval time = interval_of({{seconds, deviation}}, 0.9);
  return {time, time, 0.9, true, "skipped"};
}

TEST(Calibration, ForecastsThatAreBiasedAndTooSureComeToHold) {
  std::mt19937 random(1);
  for (const auto& [bias, spread] : {std::pair{0.0, 0.03}, {0.4, 0.03}, {-0.3, 0.15}}) {
    std::normal_distribution miss(bias, spread);
    std::vector<Score> scores;
    for (int run = 0; run < 400; ++run) {
      Forecast forecast = said(100, 0.03);
      forecast.given = calibrate(forecast, scores).time;
      scores.push_back({.seconds = 100 * std::exp(miss(random)), .forecast = forecast});
    }
    const TrackRecord record = track_record(scores);
    EXPECT_NEAR(record.inside, 360, 25) << bias;
    EXPECT_LE(record.beyond_limit, 8) << bias;
    EXPECT_LT(record.median_miss, spread) << bias;
  }
}

TEST(Calibration, ABusyProbeLearnsAndDoesNotTeachAndNorDoesARunWithNothingToDo) {
  Forecast busy = said(100, 0.03);
  busy.is_busy = true;
  EXPECT_GT(calibrate(busy, std::vector<Score>{{.seconds = 300, .forecast = said(100, 0.03)}}).time.limit,
            300);
  EXPECT_EQ(calibrate(busy, std::vector<Score>{{.seconds = 50, .forecast = busy},
                                               {.seconds = 1, .forecast = said(100, 0.03)}})
                .scores,
            0);
}

Probed answer(double low, double seconds, double high, std::optional<Approach> exit = std::nullopt) {
  Probed probed{.prediction = {.seconds = seconds, .low = low, .high = high, .limit = 1.1 * high}};
  if (exit) probed.projection = Projection{.exit = *exit};
  if (std::isinf(high)) probed.incidents.doubts = {"more follows"};
  return probed;
}

TEST(WithAModel, WhatWasCountedStandsAndWhatWasProjectedIsCorrected) {
  const auto joined = [](const Probed& skipped, const Probed& modelled) {
    return join_with_model(skipped, modelled, 0.9).prediction;
  };
  const Probed counted = answer(95, 100, 105, Approach::counted);
  EXPECT_EQ(joined(counted, answer(20, 60, 900)).limit, counted.prediction.limit);
  EXPECT_EQ(joined(counted, answer(1000, 1500, 2500)).seconds, 100);
  EXPECT_GE(joined(counted, answer(1000, 1500, 2500)).limit, 2500);
  EXPECT_NEAR(joined(answer(60, 100, 170, Approach::converging), answer(150, 160, 170)).seconds, 160, 3);
  EXPECT_NEAR(joined(answer(700, 900, 1200, Approach::converging), answer(150, 160, 170)).seconds, 900, 50);
  EXPECT_EQ(joined(answer(80, 80, INFINITY), answer(50, 100, 200)).low, 80);
  EXPECT_EQ(joined(answer(195, 195, INFINITY), answer(50, 100, 200)).limit, INFINITY);
}

RC_GTEST_PROP(Calibration, ItKeepsTheOrderAndNeverLowersTheLimit, ()) {
  std::vector<Score> scores;
  for (const int seconds : *rc::gen::container<std::vector<int>>(rc::gen::inRange(10, 1000)))
    scores.push_back({.seconds = static_cast<double>(seconds), .forecast = said(100, 0.05)});
  const Forecast forecast = said(500, *rc::gen::element(0.001, 0.05, 1.0));
  const Interval time = calibrate(forecast, scores).time;
  RC_ASSERT(time.low <= time.median && time.median <= time.high && time.high <= time.limit);
  RC_ASSERT(time.limit >= forecast.raw.limit);
}

TEST(Noise, RepeatsOutweighTheWindowsOfOneProbe) {
  EXPECT_LT(rerun_deviation({}, 0.001), 0.01);
  EXPECT_GT(rerun_deviation({}, 0.1), 0.1);
  EXPECT_NEAR(rerun_deviation({.own = {0.2, 20}}, 0.001), 0.2, 0.02);
  EXPECT_LT(rerun_deviation({.own = {0.001, 20}}, 0.1), 0.05);
  EXPECT_GT(rerun_deviation({.others = {0.2, 20}}, 0.001), 0.1);
  EXPECT_GT(rerun_deviation({.contention = {.has_neighbours = true}}, 0.001), 0.05);
  EXPECT_LT(rerun_deviation({.contention = {.running_share = 0.01, .has_neighbours = true}}, 0.001), 0.01);
}

class KeptScore : public testing::Test {
 protected:
  // The probe and the run are told apart by a variable, which is no part of a job's key.
  KeptScore() { box.write("job.sh", "sleep ${NAP:-0.6}\n"); }

  tests::Json json(const std::string& line) const { return tests::Json::parse(box.output(line)); }

  tests::Sandbox box;
};

TEST_F(KeptScore, AMissIsStoredShownAndLearntFrom) {
  const tests::Json first = json("perfcast predict --json -- sh job.sh");
  EXPECT_EQ(first["calibrated_by"], 0);
  box.output("NAP=3 perfcast run --app solver -- sh job.sh\nperfcast run --app solver -- sh job.sh");
  const tests::Json record = json("perfcast models --json")["forecasts"][0];
  EXPECT_EQ(record["app"], "solver");
  EXPECT_EQ(record["scored"], 1) << "only the first run after a probe counts";
  EXPECT_EQ(record["beyond_limit"], 1);
  EXPECT_THAT(box.output("perfcast models solver"), HasSubstr("median miss"));
  EXPECT_THAT(box.output("perfcast report solver --out page.html > /dev/null; cat page.html"),
              HasSubstr("1 forecast missed by a median of"));
  box.output("perfcast merge .perfcast --store other\nperfcast delete --app solver --yes");
  EXPECT_EQ(json("perfcast models --json")["forecasts"].size(), 0);
  EXPECT_EQ(json("perfcast models --json --store other")["forecasts"].size(), 1);
}

TEST_F(KeptScore, AJobWhoseFilesHaveChangedIsAnotherJob) {
  box.output("perfcast predict -- sh job.sh\necho true >> job.sh\nperfcast run -- sh job.sh");
  EXPECT_EQ(json("perfcast models --json")["forecasts"].size(), 0);
}

TEST_F(KeptScore, DamagedRecordsCostOnlyThemselves) {
  box.output(R"(perfcast predict -- sh job.sh; perfcast run -- sh job.sh; perfcast predict -- sh job.sh
    for f in .perfcast/history/*/*/* $XDG_CACHE_HOME/perfcast/*/*; do printf '\x81%.0s' $(seq 300000) > $f; done
    perfcast run -- sh job.sh)");
  EXPECT_EQ(json("perfcast predict --json -- sh job.sh")["complete"], true);
  box.output("perfcast run --eta -- sh job.sh");
  EXPECT_EQ(json("perfcast models --json")["forecasts"].size(), 1);
}

TEST_F(KeptScore, ARepeatOfAJobThatShowsNothingHasAnEta) {
  box.output("NAP=2 perfcast run -- sh job.sh");
  EXPECT_THAT(box.output("NAP=2 perfcast run --eta -- sh job.sh 2>&1"), HasSubstr("from an earlier run"));
}

}  // namespace
}  // namespace perfcast::forecast

// Accuracy on whole runs that were recorded (bench/record.py), so that no result depends on this machine.
#include <gmock/gmock.h>

#include <map>

#include "base/text.h"
#include "bench/replay/answers.h"
#include "forecast/course/learning.h"
#include "instrument/trace/feature_names.h"
#include "tests/support/sandbox.h"

namespace perfcast::bench {
namespace {

std::vector<Recording> recorded(const std::string& name = "") {
  return read_recordings(tests::source_folder() / "tests/forecast/recordings" / name);
}

void expect_right(const Answer& answer, const Recording& recording, double tolerance) {
  SCOPED_TRACE(recording.run.app + ", by " + answer.basis);
  ASSERT_TRUE(answer.time);
  EXPECT_NEAR(answer.time->median / *recording.run.seconds, 1, tolerance);
  EXPECT_LE(answer.time->low, *recording.run.seconds);
  EXPECT_GE(answer.time->high, *recording.run.seconds);
}

TEST(Replay, AProbeForeseesAJobWhoseCostFollowsALaw) {
  const std::map<std::string, double> tolerances = {
      {"steady", 0.05},       {"slow_steps", 0.05},    {"growing_cost", 0.05}, {"inner_solver", 0.05},
      {"commands", 0.05},     {"long_set_up", 0.05},   {"paramserver", 0.05},  {"epochs", 0.1},
      {"wave_by_calls", 0.1}, {"wave_by_output", 0.1}, {"growing_step", 0.2},  {"pagerank", 0.2},
      {"jacobi", 0.35}};
  for (const auto& [name, tolerance] : tolerances) {
    const Recording recording = recorded(name).at(0);
    const Answer answer = probe_of(recording, Help::none);
    expect_right(answer, recording, tolerance);
    EXPECT_LT(answer.moment, *recording.run.seconds / 2) << name;
  }
}

TEST(Replay, ALoopThatMayLeaveEarlyGetsAnUpperBound) {
  for (const char* name : {"flag_exit", "early_stopping", "cgc-svm"}) {
    const Recording recording = recorded(name).at(0);
    const Answer answer = probe_of(recording, Help::none);
    expect_right(answer, recording, 4);
    EXPECT_GT(answer.time.value().median, *recording.run.seconds) << name;
  }
}

TEST(Replay, AModelAddsLaterPhasesAndSavesForTheProbeAndForTheEta) {
  for (const char* name :
       {"steady", "growing_cost", "long_set_up", "phases", "periodic_saves", "wave_by_calls"}) {
    const Recording recording = recorded(name).at(0);
    ASSERT_TRUE(recording.model) << name;
    const Answer probed = probe_of(recording, Help::model);
    expect_right(probed, recording, 0.15);
    const Answer half_way = eta_at(recording, *recording.run.seconds / 2, Help::model);
    EXPECT_GE(half_way.time.value().limit, *recording.run.seconds) << name;
  }
}

TEST(Replay, OneSmallRunGivesTheEtaItsLaterPhases) {
  for (const char* name : {"phases", "long_set_up", "growing_cost", "steady"}) {
    const Recording recording = recorded(name).at(0);
    expect_right(eta_at(recording, *recording.run.seconds / 10, Help::earlier_run), recording, 0.1);
  }
}

TEST(Replay, ARunOfTheSameCommandTellsWhatNoProjectionCan) {
  for (Recording recording : recorded()) {
    recording.earlier = {forecast::course_of(recording.timeline, *recording.run.seconds), true};
    for (const double share : {0.1, 0.5})
      expect_right(eta_at(recording, share * *recording.run.seconds, Help::earlier_run), recording, 0.2);
  }
}

TEST(Replay, ARepeatOnASlowerMachineIsFollowedAtItsOwnSpeed) {
  Recording recording = recorded("phases").at(0);
  models::Course course = forecast::course_of(recording.timeline, *recording.run.seconds);
  course.seconds /= 1.5;
  for (models::CoursePhase& phase : course.phases) phase.seconds /= 1.5;
  recording.earlier = {course, true};
  expect_right(eta_at(recording, *recording.run.seconds / 10, Help::earlier_run), recording, 0.1);
}

TEST(Replay, NoEtaIsGivenForSetUpThatTheModelKnowsOf) {
  EXPECT_THAT(eta_at(recorded("long_set_up").at(0), 3, Help::model).basis,
              testing::HasSubstr("comes before"));
}

TEST(Replay, NoNameInTheProgramDecides) {
  for (const Recording& recording : recorded()) {
    Recording renamed = recording;
    for (trace::Trace& process : renamed.timeline.traces) {
      for (trace::Series& series : process.series) {
        if (series.file.empty()) continue;
        const std::string subject(series.role == trace::Role::none ? series.name
                                                                   : trace::split_name(series.name).subject);
        series.name.replace(
            0, subject.size(),
            "a.c:read_input:for(!done&&it<max_iter)" + std::to_string(base::stable_hash(subject)));
      }
    }
    const Answer before = probe_of(recording, Help::none);
    const Answer after = probe_of(renamed, Help::none);
    EXPECT_EQ(after.moment, before.moment) << recording.run.app;
    EXPECT_EQ(after.time.value_or(forecast::Interval{}).low, before.time.value_or(forecast::Interval{}).low)
        << recording.run.app;
  }
}

}  // namespace
}  // namespace perfcast::bench

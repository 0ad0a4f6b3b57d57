// `perfcast diff --fail-above`: its statistics on seeded times, and its exit statuses through the CLI.
#include "collector/gate/gate.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "collector/gate/repeats.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using collector::GateVerdict;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr collector::Gate a_tenth{.limit = 0.1};

collector::Sample sample_with(const std::vector<double>& times) {
  std::vector<collector::ProfiledRun> runs;
  runs.reserve(times.size());
  for (const double seconds : times) runs.push_back({{.seconds = seconds, .command = {"job"}}});
  return collector::sample_of(runs);
}

collector::Judgement judged(const std::vector<double>& before, const std::vector<double>& after,
                            bool paired = false) {
  return judge({sample_with(before), sample_with(after), paired}, a_tenth);
}

TEST(Gate, ASlowdownMustPassBothTheLimitAndTheNoise) {
  EXPECT_EQ(judged({1}, {2.8}).verdict, GateVerdict::slower);
  EXPECT_EQ(judged({1}, {1.2}).verdict, GateVerdict::slower);
  EXPECT_EQ(judged({10}, {11}).verdict, GateVerdict::within);
  EXPECT_EQ(judged({2.8}, {1}).verdict, GateVerdict::within);
  EXPECT_EQ(judged({0.002}, {0.006}).verdict, GateVerdict::inconclusive);
  EXPECT_EQ(judged({1, 1, 1}, {1.05, 1.05, 1.05}).verdict, GateVerdict::within);
  EXPECT_EQ(judged({1, 1, 1}, {1.2}).verdict, GateVerdict::slower);
  EXPECT_EQ(judged({0.7, 1, 1.4}, {0.9, 1.2, 1.6}).verdict, GateVerdict::inconclusive);
  EXPECT_EQ(judged({0.7, 1, 1.4}, {0.85, 1.2, 1.7}, true).verdict, GateVerdict::slower);
  EXPECT_EQ(judged({0.3, 1, 3}, {1, 2.8, 8}).verdict, GateVerdict::slower);
  EXPECT_EQ(judged({1, 1, 1, 1, 1}, {9, 1, 1, 1, 1}).verdict, GateVerdict::within);
}

// The share of trials that fail, where the load wanders, and a run in ten meets a burst.
double share_failing(double factor) {
  constexpr int trials = 100;
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  std::bernoulli_distribution burst(0.1);
  int failed = 0;
  for (int trial = 0; trial < trials; ++trial) {
    double load = 0;
    const auto time = [&] {
      load += 0.1 * normal(random);
      const double jitter = 0.05 * normal(random);
      return std::exp(load + jitter) * (burst(random) ? 2 : 1);
    };
    std::vector<double> before;
    std::vector<double> after;
    while (before.empty() || needs_another_pair({sample_with(before), sample_with(after), true}, a_tenth)) {
      before.push_back(time());
      after.push_back(factor * time());
      after.push_back(factor * time());
      before.push_back(time());
    }
    failed += judged(before, after, true).passes() ? 0 : 1;
  }
  return static_cast<double>(failed) / trials;
}

TEST(Gate, PairsFindASlowdownUnderADriftingLoad) {
  EXPECT_GE(share_failing(1.2), 0.9);
  EXPECT_LE(share_failing(1), 0.05);
}

TEST(Gate, TheIntervalHoldsTheTrueChange) {
  constexpr int trials = 400;
  std::mt19937_64 random(2);
  std::lognormal_distribution<double> noise(0, 0.1);
  for (const auto& [first, second, paired] :
       {std::tuple(10, 10, true), {3, 3, true}, {10, 4, false}, {10, 1, false}, {2, 6, false}}) {
    int held = 0;
    for (int trial = 0; trial < trials; ++trial) {
      std::vector<double> before(first);
      std::vector<double> after(second);
      for (double& seconds : before) seconds = noise(random);
      for (double& seconds : after) seconds = 1.5 * noise(random);
      const collector::Change change = judged(before, after, paired).change.value();
      held += std::abs(change.log_ratio - std::log(1.5)) <= change.margin ? 1 : 0;
    }
    EXPECT_NEAR(static_cast<double>(held) / trials, 0.95, 0.04) << first << " and " << second;
  }
}

TEST(Gate, OnlyALineThatNeedsAShellGetsOne) {
  EXPECT_THAT(collector::command_of_line("./old -s 'a b' n=1"), ElementsAre("./old", "-s", "a b", "n=1"));
  for (const char* line : {"N=1 ./old", "./old < in", "cd old && ./app", "./old $N", "./old 'a"})
    EXPECT_THAT(collector::command_of_line(line), ElementsAre("sh", "-c", line));
}

class GateCommand : public testing::Test {
 protected:
  // Imported, so that the times are known.
  void add_runs(const std::string& times, const std::string& options = "") const {
    box.output("printf '%s\\n' time " + times + " > t.csv; perfcast import job t.csv " + options);
  }
  void expect(const std::string& arguments, int status, const std::string& text) const {
    const Outcome outcome = box.run("perfcast diff " + arguments);
    EXPECT_EQ(outcome.status, status) << arguments << "\n" << outcome;
    EXPECT_THAT(outcome.out + outcome.err, HasSubstr(text)) << arguments;
  }

  Sandbox box;
};

TEST_F(GateCommand, OneRunOnEachSideIsEnough) {
  expect("--fail-above 10%", 1, "no runs");
  add_runs("10 28");
  expect("--fail-above 10%", 1, "FAILED: wall time changed by +180%, beyond the limit of 10% and the noise");
  expect("--fail-above 200%", 0, "passed");
  expect("--fail-above 10% --measure cpu", 1, "has no CPU time");
  EXPECT_FALSE(box.json("perfcast diff --json").contains("gate"));
  const Json gate = box.json("perfcast diff --fail-above 0.1 --json || [ $? = 1 ]")["gate"];
  EXPECT_EQ(gate["verdict"], "slower");
  EXPECT_EQ(gate["passed"], false);
  EXPECT_NEAR(gate["change"].get<double>(), 1.8, 1e-9);
  add_runs("28.1");
  expect("--fail-above 10%", 0, "passed");
  add_runs("10.1 28.2 10.2 28.3");  // Builds that take turns are no noise.
  expect("--fail-above 10%", 1, "FAILED");
}

TEST_F(GateCommand, RepeatsComeFromTheStore) {
  add_runs("10 10.1 9.9 12 12.1 11.9");
  expect("--fail-above 10%", 0, "passed");
  expect("--fail-above 10% --repeats 3", 1, "from 10.0s (3 runs) to 12.0s (3 runs), +20%");
  expect("--fail-above 10% --repeats 4", 1, "has 2 runs, and --repeats asks for 4");
}

TEST_F(GateCommand, AFailedStepThatAPipeHidesIsNamed) {
  EXPECT_THAT(box.run("perfcast diff --against true --repeats 2 -- sh -c './missing | cat'").err,
              testing::HasSubstr("pipefail"));
}

TEST_F(GateCommand, RunsThatMayBeSlowerReplaceNoBaseline) {
  add_runs("10 6 15");
  expect("--save-baseline base.json --repeats 3", 0, "saved");
  const std::string before = box.read("base.json");
  add_runs("13 8 20");
  const Json said = box.json(
      "perfcast diff --baseline base.json --save-baseline base.json --fail-above 10% --repeats 3 --json");
  EXPECT_EQ(said["gate"]["verdict"], "inconclusive");
  EXPECT_EQ(box.read("base.json"), before);
}

TEST_F(GateCommand, ABaselineOutlivesItsRunsAndTravelsAsAFile) {
  add_runs("10 10.1 9.9");
  expect("--save-baseline feature/x --repeats 3", 0, "saved 3 runs of job");
  expect("--save-baseline base.json --repeats 3", 0, "base.json");
  expect("--baseline feature/x --fail-above 10%", 1, "is in the baseline itself");
  box.output("perfcast delete --app job --yes");
  add_runs("12");
  expect("--baseline feature/x --fail-above 10% --save-baseline feature/x", 1, "FAILED");
  expect("--baseline feature/x", 0, "(3 runs) to 12.0s (1 run), +20%");
  expect("--baseline main", 2, "the store has: feature/x");

  box.output("rm -r .perfcast; sed -i 's/$/\\r/' base.json");
  add_runs("10.3");
  expect("--baseline base.json --fail-above 10%", 0, "passed");
  add_runs("3", "--machine other");
  expect("--baseline base.json --fail-above 10% --machine other", 2, "and not on other");
  expect("--save-baseline base.json --machine other", 0, "saved 1 run of job");
  EXPECT_EQ(box.json("cat base.json")["samples"].size(), 2);
}

TEST_F(GateCommand, PairsTakeTurnsAndReadTheSameInput) {
  box.write("job", "read -r word; echo $1 $word | tee -a order");
  box.write("input", "one\ntwo\n");
  const Json said = box.json(
      "perfcast diff --json --measure cpu --repeats 3 --against 'sh job old' -- sh job new "
      "--token=hunter22222 "
      "< input");
  EXPECT_EQ(box.output("xargs < order"), "old one new one new one old one old one new one\n");
  EXPECT_EQ(said["gate"]["paired"], true);
  EXPECT_EQ(said["gate"]["after"].size(), 3);
  EXPECT_GT(said["gate"]["after"][0]["seconds"], 0);
  EXPECT_EQ(said["after"]["command"][3], "--token=***");
  EXPECT_EQ(box.json("perfcast runs --json")["runs"].size(), 6);
  expect("--against true --budget 1ms -- sleep 0.01", 0, "(1 run) in pairs");
}

TEST_F(GateCommand, ARunThatDidNotSucceedNeverPasses) {
  expect("--save-baseline main --app job --repeats 1 -- sleep 0.05", 0, "saved");
  const std::string gate = "--baseline main --app job --fail-above 10% ";
  expect(gate + "-- sh -c 'echo no mesh; exit 3'", 1, "no mesh");
  expect(gate, 1, "of job failed");
  expect("--fail-above 10%", 1, "of job failed");
  expect("", 0, "failed");
  expect("--save-baseline main", 1, "no baseline is saved");
  expect(gate + "-- sh -c 'kill -9 $$'", 1, "of job was killed");
  expect(gate + "--timeout 10ms -- sleep 60", 1, "of job timed out");
  expect(gate + "-- ./absent", 1, "cannot start");
  expect("--fail-above 10% --against false -- true", 1, "of false failed");
  EXPECT_THAT(box.run("perfcast run --app job -- perfcast diff --fail-above 10% --app job").err,
              HasSubstr("has not ended"));
}

TEST_F(GateCommand, BadInputHasItsOwnStatus) {
  add_runs("10 28");
  for (const char* limit : {"10", "1.1", "=-5%", "ten"})
    expect(std::string("--fail-above") + (*limit == '=' ? "" : " ") + limit, 2, "write it as 10%");
  expect("--fail-above 10% zzzzzz", 2, "has no run zzzzzz");
  expect("--fail-above 10% -- true", 2, "nothing to compare");
  expect("--against true", 2, "need a command");
  expect("--save-baseline a/../../b", 2, "no name for a baseline");
  box.write("mine.json", "{\"mine\": 1}");
  expect("--save-baseline mine.json -- touch ran", 2, "mine.json: it is no baseline");
  EXPECT_EQ(box.output("cat mine.json; [ ! -e ran ]"), "{\"mine\": 1}");
  box.output(R"(perfcast diff --save-baseline b.json; head -3 b.json > cut.json
sed 's/"version": 1/"version": 2/' b.json > new.json; sed 's/"seconds": 28/"seconds": -28/' b.json > bad.json)");
  expect("--baseline cut.json", 2, "cut.json:4: ");
  expect("--baseline new.json", 2, "of version 2");
  expect("--baseline bad.json", 2, "is no time");
  box.output(R"(sed 's/"cpu_seconds": null/"cpu_seconds": "none"/' b.json > bad.json)");
  expect("--baseline bad.json", 2, "the baseline is damaged");
}

}  // namespace
}  // namespace perfcast::tests

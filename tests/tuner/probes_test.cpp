// Studies that go by probes: the policy on made-up forecasts, and then the real command.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <deque>

#include "tests/support/json.h"
#include "tests/support/sandbox.h"
#include "tuner/tuning.h"

namespace perfcast::tests {
namespace {

using study::Verdict;
using testing::HasSubstr;

// A job with one parameter from 1 to 20, whose best is 12.
class ForetoldJob : public study::Runner {
 public:
  static double truth(int x) { return 1000 * (1 + 0.1 * std::abs(x - 12)); }

  study::Past resume() override { return {.finished = earlier, .last_number = earlier.size()}; }
  size_t slots() const override { return at_once; }
  bool is_noisy() const override { return true; }
  void start(const study::Order& order) override { waiting_.push_back(order); }

  study::Outcome next() override {
    study::Outcome outcome{waiting_.front()};
    waiting_.pop_front();
    const int x = std::stoi(outcome.order.params.at("x"));
    const std::optional<double> closeness = outcome.order.closeness;
    const double seconds = closeness ? foretell(x, *closeness) : truth(x);
    outcome.seconds = {seconds};
    outcome.spent_seconds = closeness ? 4 * *closeness * *closeness : seconds;
    outcome.verdict = verdict(x, closeness.has_value());
    if (!closeness && seconds > outcome.order.budget_seconds.value_or(seconds)) {
      outcome.verdict = Verdict::out_of_budget;
      outcome.seconds = {outcome.spent_seconds = *outcome.order.budget_seconds};
    }
    if (outcome.verdict == Verdict::ok) outcome.values = {seconds};
    if (outcome.verdict == Verdict::ok && closeness) {
      const double width = x == vague && closeness < sure_from ? 3 : 1 + 0.1 / *closeness;
      outcome.forecast = {seconds, seconds / width, seconds * width, 0.03, std::nullopt, may_end_sooner};
    }
    if (!closeness) whole.push_back(x);
    return earlier.emplace_back(outcome);
  }

  tuner::Finding tune(const study::Budget& budget = {.runs = 20}, bool confirm = true) {
    study::Loop& loop = loop_.emplace(problem, *this, true);
    return tuner::tune(problem, loop.history(), budget, {.seed = seed},
                       [&](study::Strategy& strategy, tuner::Stage) { loop.run(strategy, budget); },
                       {confirm});
  }
  const study::History& history() const { return loop_->history(); }

  study::Problem problem{.space = study::Space({study::Parameter("x", study::Range{1, 20, 1})}),
                         .baseline = study::Point{3}};
  std::function<double(int, double)> foretell = [](int x, double) { return truth(x); };
  std::function<Verdict(int, bool)> verdict = [](int, bool) { return Verdict::ok; };
  bool may_end_sooner = false;
  int vague = 0;
  double sure_from = 10;  // the closeness at which that one is vague no more
  size_t at_once = 1;
  uint64_t seed = 1;
  std::vector<int> whole;
  std::vector<study::Outcome> earlier;

 private:
  std::deque<study::Order> waiting_;
  std::optional<study::Loop> loop_;
};

TEST(ByProbes, OnlyTheLeaderAndTheDefaultRunWholeThoughAllForecastsAreShort) {
  ForetoldJob job;
  job.foretell = [](int x, double) { return 0.7 * ForetoldJob::truth(x); };
  const tuner::Finding finding = job.tune();
  EXPECT_THAT(job.whole, testing::UnorderedElementsAre(12, 3));
  EXPECT_EQ(finding.winner->value, 1000);
  EXPECT_FALSE(finding.winner->is_forecast);
  EXPECT_NEAR(finding.gain->value, 1 - 1 / 1.9, 1e-9);
  EXPECT_TRUE(finding.is_clear);
}

TEST(ByProbes, ALongerProbeOrElseTheWholeRunUnmasksAFalseLeader) {
  for (const double misled_until : {0.5, 2.0}) {
    ForetoldJob job;
    job.foretell = [&](int x, double closeness) {
      return x == 17 && closeness <= misled_until ? 800 : ForetoldJob::truth(x);
    };
    EXPECT_EQ(job.tune().winner->params.at("x"), "12");
    EXPECT_EQ(std::ranges::count(job.whole, 17), misled_until > 1 ? 1 : 0);
  }
}

TEST(ByProbes, NeitherALowerBoundNorALeaderThatFailsItsCheckWins) {
  ForetoldJob job;
  job.foretell = [](int x, double) { return x == 5 ? 3 : ForetoldJob::truth(x) + x; };
  job.verdict = [](int x, bool is_probe) {
    return x == 5 ? Verdict::at_least : x == 12 && !is_probe ? Verdict::check_failed : Verdict::ok;
  };
  EXPECT_EQ(job.tune().winner->params.at("x"), "11");
  EXPECT_THAT(job.whole, testing::UnorderedElementsAre(12, 11, 3));
}

TEST(ByProbes, ACheckThatAlwaysFailsCostsThreeWholeRunsAndLeavesNoWinner) {
  ForetoldJob job;
  job.verdict = [](int, bool is_probe) { return is_probe ? Verdict::ok : Verdict::check_failed; };
  EXPECT_EQ(job.tune().winner, nullptr);
  EXPECT_EQ(job.whole.size(), 3);
}

TEST(ByProbes, ACancelledWholeRunEndsTheConfirmationAndResumesWithTheSameLeader) {
  ForetoldJob job;
  job.verdict = [&](int, bool is_probe) {
    return !is_probe && job.whole.empty() ? Verdict::cancelled : Verdict::ok;
  };
  EXPECT_TRUE(job.tune().winner->is_forecast);
  EXPECT_EQ(job.tune().winner->value, 1000);
  EXPECT_THAT(job.whole, testing::ElementsAre(12, 12, 3));
}

TEST(ByProbes, ALeaderThatOutlastsItsForecastAndTheBudgetWinsOnlyOnceItHasEnded) {
  ForetoldJob job;
  job.foretell = [](int x, double) { return ForetoldJob::truth(x) / 5; };
  EXPECT_NE(job.tune({.runs = 20, .seconds = 800}).winner->params.at("x"), "12");
  EXPECT_EQ(job.tune().winner->value, 1000);
}

TEST(ByProbes, ALeaderThatIsCutShortAgainKeepsTheLongerBound) {
  ForetoldJob job;
  job.problem.baseline.reset();
  job.foretell = [](int x, double) { return ForetoldJob::truth(x) / 10; };
  job.tune({.runs = 20, .seconds = 450});
  const double first = *job.history().find({12})->seconds;
  job.tune({.runs = 20, .seconds = 1350});
  EXPECT_TRUE(job.history().find({12})->was_cut_short());
  EXPECT_GT(job.history().find({12})->seconds, 1.5 * first);
}

TEST(ByProbes, UpperBoundsSettleNothingUnlessAWholeRunGoesTheFullLength) {
  for (const double excess : {1.0, 20.0}) {
    ForetoldJob job;
    job.may_end_sooner = true;
    job.foretell = [&](int x, double) { return excess * ForetoldJob::truth(x); };
    EXPECT_EQ(job.tune({.runs = 20}, false).unsettled, 19);
    EXPECT_EQ(job.tune().unsettled, excess > 1 ? 18 : 0);
  }
}

TEST(ByProbes, AVagueForecastThatReachesTheLeaderGetsAWholeRun) {
  ForetoldJob job;
  job.vague = 12;
  job.foretell = [](int x, double) { return x == 12 ? 2500 : ForetoldJob::truth(x); };
  EXPECT_EQ(job.tune().winner->value, 1000);
}

TEST(ByProbes, AVagueBriefProbeIsRepeatedAndCostsNoWholeRun) {
  ForetoldJob job;
  job.vague = 20;
  job.sure_from = 1;
  job.foretell = [](int x, double) { return x == 20 ? 2500 : ForetoldJob::truth(x); };
  job.tune();
  EXPECT_THAT(job.whole, testing::UnorderedElementsAre(12, 3));
}

TEST(ByProbes, ConfirmingLaterProbesNothingAgainAndAStudyOfRunsTakesNoForecast) {
  ForetoldJob job;
  EXPECT_TRUE(job.tune({.runs = 20}, false).winner->is_forecast);
  EXPECT_THAT(job.whole, testing::IsEmpty());
  const size_t probes = job.earlier.size();
  EXPECT_FALSE(job.tune().winner->is_forecast);
  EXPECT_EQ(job.earlier.size(), probes + 2);
  EXPECT_EQ(study::Loop(job.problem, job).history().trials().size(), 2);
}

TEST(ByProbes, AnyNoiseBudgetAndWidthEndsWithinTheBudgetWithACheckedWinnerWhereOneFits) {
  for (uint64_t seed = 0; seed < 12; ++seed) {
    study::Random random(seed);
    ForetoldJob job;
    job.seed = seed;
    job.at_once = 1 + seed % 3;
    job.foretell = [&](int x, double closeness) {
      return ForetoldJob::truth(x) * std::exp(std::normal_distribution(0.0, 0.03 / closeness)(random));
    };
    const double seconds = seed % 2 == 0 ? 300 : 5000;
    const tuner::Finding finding = job.tune({.seconds = seconds});
    EXPECT_LE(job.history().spent_seconds(), seconds) << seed;
    EXPECT_EQ(finding.winner->is_forecast, seconds < 1000) << seed;
    EXPECT_NEAR(finding.winner->point[0], 12, 1) << seed;
  }
}

TEST(ByProbes, LeadersAreProbedInTurnsWhereTheMachinesSpeedWanders) {
  int found = 0;
  for (uint64_t seed = 0; seed < 30; ++seed) {
    study::Random random(seed);
    ForetoldJob job;
    job.seed = seed;
    job.foretell = [&](int x, double) {
      return ForetoldJob::truth(x) * std::exp(std::normal_distribution(0.0, 0.15)(random));
    };
    found += job.tune({.runs = 20}, false).winner->params.at("x") == "12" ? 1 : 0;
    EXPECT_LT(job.history().spent_seconds(), ForetoldJob::truth(12) / 2) << seed;
  }
  EXPECT_GE(found, 21);
}

TEST(ByProbes, ALeaderLeavesTheTurnsOnceItsProbeGivesNoForecast) {
  for (const Verdict fate : {Verdict::at_least, Verdict::cancelled}) {
    ForetoldJob job;
    int probes = 0;
    job.foretell = [&](int x, double closeness) { return ForetoldJob::truth(x) * (closeness < 1 ? 1.3 : 1); };
    job.verdict = [&](int x, bool) { return x == 12 && ++probes > 3 ? fate : Verdict::ok; };
    job.tune({.runs = 20}, false);
    EXPECT_EQ(probes, 4);
  }
}

TEST(ByProbes, ThreeLeadersAndTheDefaultRunWholeAtMostThoughForecastsTellNothing) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    study::Random random(seed);
    std::vector<double> seconds(21);
    for (double& one : seconds) one = std::lognormal_distribution(6.0, 1.0)(random);
    ForetoldJob job;
    job.foretell = [&](int x, double) { return seconds.at(x); };
    EXPECT_FALSE(job.tune().winner->is_forecast) << seed;
    EXPECT_LE(job.whole.size(), 4) << seed;
  }
}

TEST(ByProbes, TheDefaultIsNoClearWinnerWhileALowerBoundLiesBelowIt) {
  ForetoldJob job;
  job.problem.baseline = study::Point{12};
  job.foretell = [](int x, double) { return x == 12 ? 1000 : 2000; };
  EXPECT_TRUE(job.tune().is_clear);
  job.earlier.clear();
  job.foretell = [](int x, double) { return x == 5 ? 3 : x == 12 ? 1000 : 2000; };
  job.verdict = [](int x, bool) { return x == 5 ? Verdict::at_least : Verdict::ok; };
  EXPECT_FALSE(job.tune().is_clear);
}

// Steps of 10 ms at order 1 and 20 ms at order 2, but a tenth as many.
constexpr const char* python_job = R"(
import sys, time
order, scale = int(sys.argv[1]), float(sys.argv[2])
open("result.txt", "a").write(f"{order}\n")
steps = int(scale * (2000 if order == 1 else 200))
for step in range(steps): time.sleep(0.01 * order)
sys.exit(3)
)";

TEST(TuneByProbes, ComparesWholeJobsAndStoresNoForecastAsARun) {
  const Sandbox box;
  box.write("job.py", python_job);
  box.write("s.toml",
            "command = '/usr/bin/python3 job.py {order} 100 | tee log'\nsuccess = 3\n[parameters]\norder = "
            "[1, 2]\n");
  const std::string text = box.output("perfcast tune s.toml --probe --no-confirm --parallel 2");
  EXPECT_THAT(text, HasSubstr("winner is unchecked"));
  const Json result = box.json("perfcast tune s.toml --probe --no-confirm --json");
  EXPECT_EQ(result["best"]["params"]["order"], 2);
  EXPECT_EQ(result["best"]["measured"], false);
  EXPECT_GT(result["best"]["forecast"]["high"], 380);
  EXPECT_EQ(box.json("perfcast runs --json")["runs"].size(), 0);
  EXPECT_EQ(box.run("test -e result.txt").status, 1);
}

TEST(TuneByProbes, ConfirmsByWholeRunsThatPassTheCheck) {
  const Sandbox box;
  box.write("s.toml",
            "command = 'sleep {wait}'\ncheck = 'test {wait} != 0'\n[parameters]\nwait = [0, 0.4, "
            "1.2]\n[default]\nwait = 1.2\n");
  const Json result = box.json("perfcast sweep s.toml --probe --json");
  EXPECT_EQ(result["best"]["params"]["wait"], 0.4);
  EXPECT_EQ(result["best"]["measured"], true);
  EXPECT_EQ(result["default"]["measured"], true);
  EXPECT_EQ(box.json("perfcast runs --json")["runs"].size(), 3);
}

TEST(TuneByProbes, CoreHoursCountAProbesRanks) {
  const Sandbox box;
  box.output("mpicc -O1 -DWITH_MPI \"$SOURCE\"/tests/forecast/probe_programs/sleeper.c -o sleeper");
  box.write("s.toml", "command = 'mpirun -np 2 ./sleeper {steps} 5'\nparameters = { steps = [20] }\n");
  const Json result = box.json("perfcast sweep s.toml --probe --no-confirm --json");
  EXPECT_NEAR(result["spent_core_hours"].get<double>() * 3600 / result["spent_seconds"].get<double>(), 2,
              1e-6);
}

TEST(TuneByProbes, RefusesAnObjectiveThatSkippingWouldFalsify) {
  const Sandbox box;
  box.write(
      "s.toml",
      "command = 'touch ran; echo loss {x}'\n[parameters]\nx = [1, 2]\n[objective]\npattern = 'loss (.*)'\n");
  for (const char* command : {"tune", "sweep", "learn"}) {
    const Outcome outcome = box.run(std::string("perfcast ") + command + " s.toml --probe");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("only time and memory"));
  }
}

// It prints each step of a total. Its second argument ends it before that.
constexpr const char* counting_job = R"($| = 1; my ($total, $stop) = @ARGV;
for my $i (1 .. $total) { print "step $i/$total\n"; select(undef, undef, undef, 0.05); last if $i == $stop; })";

TEST(Tune, StopsAHopelessTrialByAnEtaThatHasHeldAndByNoOther) {
  const Sandbox box;
  box.write("job.pl", counting_job);
  box.write("holds.toml",
            "command = 'perl job.pl {n} 0'\nparameters = { n = [120, 12000] }\ndefault = { n = 120 }\n");
  box.write("cap.toml",
            "command = 'perl job.pl 12000 {n}'\nparameters = { n = [120, 200] }\ndefault = { n = 120 }\n");
  // The budget leaves no room for the final check.
  box.output(
      "perfcast tune cap.toml --budget 30s --json > cap & perfcast tune holds.toml --json > holds; wait $!");
  EXPECT_EQ(Json::parse(box.read("cap"))["trials"][1]["verdict"], "ok");
  const Json slow = Json::parse(box.read("holds"))["trials"][1];
  EXPECT_EQ(slow["verdict"], "stopped");
  EXPECT_GT(slow["forecast"]["seconds"], 500);
  const Json stored = box.json("perfcast runs holds --json")["runs"][1];
  EXPECT_EQ(stored["status"], "timeout");
  EXPECT_LT(stored["seconds"], 27);  // its cutoff is 4.5 times the default's 6 s
  EXPECT_EQ(box.json("perfcast sweep holds.toml --probe --json")["trials"][1]["verdict"], "stopped");
}

TEST(TuneByProbes, FollowsTheStudysOwnPatternOfProgress) {
  const Sandbox box;
  box.write("job.pl",
            R"($| = 1; for (1 .. $ARGV[0]) { print "tick\n"; select(undef, undef, undef, 0.02); })");
  box.write("s.toml",
            "command = 'perl job.pl {n}'\nprogress = 'tick'\ntotal = '{n}'\nparameters = { n = [50000] }\n");
  EXPECT_GT(box.json("perfcast sweep s.toml --probe --no-confirm --json")["best"]["value"], 900);
  EXPECT_THAT(box.output("perfcast sweep s.toml --probe --no-confirm"), HasSubstr("cannot see what follows"));
  box.output("sed -i \"s/^total.*/total = 5e6/\" s.toml");
  EXPECT_GT(box.json("perfcast sweep s.toml --probe --no-confirm --json")["best"]["value"], 90000);
}

TEST(TuneByProbes, GoesByTheExitStatusOfAJobThatItSawEnd) {
  const Sandbox box;
  box.write("pipe.toml", "command = \"perl -e 'sleep 1; die' | cat\"\nparameters = { x = [1] }\n");
  EXPECT_THAT(box.run("perfcast sweep pipe.toml --probe --no-confirm").out, HasSubstr("1 failed"));
  box.write("s.toml", "command = \"perl -e 'sleep 1; die' || test {x} = 1\"\nparameters = { x = [1, 2] }\n");
  const Json result = box.json("perfcast sweep s.toml --probe --no-confirm --parallel 2 --json");
  for (const Json& trial : result["trials"])
    EXPECT_EQ(trial["verdict"], trial["params"]["x"] == 1 ? "ok" : "crashed");
}

}  // namespace
}  // namespace perfcast::tests

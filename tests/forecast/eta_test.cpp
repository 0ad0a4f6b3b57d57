// The live ETA: its arithmetic, `run --eta` and `watch`.
#include "forecast/eta_reader.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "collector/output/progress_trace.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using forecast::Overlap;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

models::Prediction modelled_as(double seconds) {
  return {seconds, 0.9 * seconds, 1.1 * seconds, 1.2 * seconds};
}

forecast::Projected projected_as(double seconds) {
  return {forecast::Projection{{0.9 * seconds, seconds, 1.1 * seconds, 1.2 * seconds}}};
}

forecast::Estimate combine(const forecast::Projected& projected, const models::Prediction& modelled,
                           double elapsed, Overlap overlap) {
  return forecast::combine(projected, modelled, elapsed, overlap, 0.9);
}

TEST(Eta, TheProjectionGainsWeightAsTheRunGoesOn) {
  double last = 100;
  for (const double elapsed : {1, 20, 50, 80}) {
    const forecast::Interval eta =
        *combine(projected_as(108), modelled_as(100), elapsed, Overlap::whole_job).time;
    EXPECT_GT(eta.median, last);
    EXPECT_LT(eta.median, 108);
    last = eta.median;
  }
  EXPECT_GT(last, 106);
}

TEST(Eta, ARunUnlikeItsModelFollowsItsOwnPace) {
  EXPECT_NEAR(combine(projected_as(300), modelled_as(100), 5, Overlap::perhaps_a_phase).time->median, 300, 3);
  EXPECT_NEAR(combine(projected_as(30), modelled_as(100), 5, Overlap::whole_job).time->median, 30, 0.3);
}

TEST(Eta, ASetUpLoopDoesNotOverruleTheModel) {
  EXPECT_GT(combine(projected_as(3), modelled_as(1000), 2, Overlap::perhaps_a_phase).time->median, 950);
}

TEST(Eta, AModelThatHasSeenTheJobAddsWhatFollowsButCannotShortenIt) {
  EXPECT_NEAR(combine(projected_as(50), modelled_as(100), 1, Overlap::seen_by_model).time->median, 100, 1);
  EXPECT_GE(combine(projected_as(50), modelled_as(100), 40, Overlap::seen_by_model).time->limit, 110);
  EXPECT_NEAR(combine(projected_as(300), modelled_as(100), 1, Overlap::seen_by_model).time->median, 300, 3);
}

TEST(Eta, AProjectionThatSaysNextToNothingIsNoAnswer) {
  const forecast::Estimate vague =
      forecast::combine({forecast::Projection{{10, 100, 1000, 1500}}}, {}, 5, {}, 0.9);
  EXPECT_FALSE(vague.time);
  EXPECT_THAT(vague.projected.reason, HasSubstr("so unevenly"));
}

TEST(Eta, AnUpperBoundDoesNotOverruleAModel) {
  forecast::Projected bound = projected_as(20000);
  bound.projection->may_end_sooner = true;
  const forecast::Interval time = combine(bound, modelled_as(100), 5, Overlap::seen_by_model).time.value();
  EXPECT_NEAR(time.median, 100, 1);
  EXPECT_LT(time.limit, 130);
}

TEST(Eta, AModelAloneNeverPointsIntoThePastAndGivesUpWhenOutlasted) {
  const forecast::Projected none{.reason = "no loop"};
  EXPECT_NEAR(combine(none, modelled_as(100), 1, Overlap::perhaps_a_phase).time->high, 110, 0.1);
  const forecast::Interval late = *combine(none, modelled_as(100), 105, Overlap::perhaps_a_phase).time;
  EXPECT_TRUE(105 < late.low && late.low < late.median && late.median < late.high && late.high < 125);
  EXPECT_THAT(combine(none, modelled_as(100), 200, Overlap::perhaps_a_phase).projected.reason,
              AllOf(HasSubstr("outlasted"), HasSubstr("no loop")));
}

class LiveEta : public testing::Test {
 protected:
  void SetUp() override {
    // It prints steps until a line of Perfcast's, or of the test's, is in the log.
    box.write("job.sh", R"sh(for step in $(seq 600); do
  printf "step $step of"; sleep 0.03; echo " 100000"; sleep 0.03
  if grep -qsa -- "$1" log; then exit 5; fi
done)sh");
  }

  // A job on another node, whose clock is `skew` ahead of ours. After 1000 s it has done 100 of 400 steps.
  void plant(const std::string& id, double skew, const Json& outlook = Json::object()) const {
    const double started = base::seconds_since_1970() + skew - 1000;
    Json file = {{"version", 1},         {"owner", "elsewhere.1.1"}, {"id", id},
                 {"app", "app-" + id},   {"machine", "m"},           {"status", "killed"},
                 {"seconds", 0},         {"started", started},       {"params", Json::object()},
                 {"command", {"./job"}}, {"usage", Json::object()}};
    if (!outlook.is_null()) file.emplace("outlook", outlook);
    const std::string folder = ".perfcast/running/" + id;
    box.write(folder + "/run.json", file.dump());
    collector::ProgressTrace steps(box.folder() / folder, {"x", 400}, static_cast<uint64_t>(started * 1e9));
    for (uint64_t step = 1; step <= 100; ++step) steps.take({step * 10'000'000'000});
    steps.refresh(1000'000'000'000);
    box.output(fmt::format("touch -d @{:.3f} {}/run.json", started + 1000, folder));
  }

  Json watched(const std::string& which) const {
    return box.json("perfcast watch --json " + which)["jobs"].at(0);
  }

  Sandbox box;
  const std::string eta_run = R"(perfcast run --eta --progress 'step (\d+) of (\d+)')";
};

TEST_F(LiveEta, ALogGetsWholeLinesAndOneEarlyWarning) {
  EXPECT_EQ(box.run(eta_run + " --timeout 10m -- sh job.sh overrun > log 2>&1").status, 5);
  EXPECT_THAT(
      box.read("log"),
      ContainsRegex(
          "\nperfcast: 0% done after .*s, .* left \\(90%: .* to .*\\), ETA .*, from the job's output\n"));
  EXPECT_EQ(
      box.output(
          "grep -c '^perfcast: warning: .* overrun its --timeout of 10m 00s .* it needs --timeout' log"),
      "1\n");
  EXPECT_EQ(box.run("grep -v -e '^perfcast: ' -e '^step [0-9]* of 100000$' log").out, "");
}

TEST_F(LiveEta, ATerminalKeepsOneLineAndSurvivesCtrlZ) {
  box.write(
      "keys.sh",
      fmt::format(R"sh(await() {{ for _ in $(seq 600); do grep -qsa "$1" log && return; sleep 0.05; done; }}
cat << 'LINE'
{} -- sh job.sh re""sumed
LINE
await 'left (90%'; printf '\032'; await Stopped
echo 'echo res""umed; fg; echo status $?; exit'; await 'status 5')sh",
                  eta_run));
  box.run("sh keys.sh | script -qefc 'bash --norc -i' log");
  const std::string screen = box.read("log");
  EXPECT_THAT(screen,
              AllOf(HasSubstr("\033[?7lperfcast: 0% done, "), HasSubstr("Stopped"), HasSubstr("status 5")));
  EXPECT_THAT(screen, Not(ContainsRegex("[0-9] of\033")));
}

TEST_F(LiveEta, WhereNothingCanBeSaidItSaysWhyOnceAndLeavesStandardOutputAlone) {
  const Outcome outcome = box.run("perfcast run --eta -- sh job.sh 'no ETA' 2> log | cat");
  EXPECT_THAT(outcome.out, Not(HasSubstr("perfcast")));
  EXPECT_EQ(box.output("grep -c . log"), "1\n");
  EXPECT_THAT(box.read("log"), testing::StartsWith("perfcast: no ETA yet: "));
}

TEST_F(LiveEta, ACrashOfTheEtaCostsOnlyTheEta) {
  const Outcome outcome = box.run(
      R"sh(export ASAN_OPTIONS=$ASAN_OPTIONS:handle_segv=0
           perfcast run --eta -- sh -c 'until pkill -SEGV -P $PPID -x perfcast-eta; do sleep 0.05; done
sleep 0.1; echo done >&2; exit 4')sh");
  EXPECT_EQ(outcome.status, 4);
  EXPECT_THAT(outcome.err, testing::EndsWith("done\n"));
  EXPECT_EQ(box.json("perfcast show --json")["status"], "failed");
}

TEST_F(LiveEta, AModelOfParametersGivesAnEtaToAJobThatShowsNothing) {
  box.output(
      R"sh((echo n,time; for n in $(seq 12); do echo $n,${n}00; done) | perfcast import app - && perfcast train app)sh");
  box.run("perfcast run --eta --app app --param n=6 -- sh job.sh 'from the model' > log 2>&1");
  EXPECT_THAT(box.read("log"), ContainsRegex(", (9m [45].s|10m [01].s) left .*, from the model\n"));
}

TEST_F(LiveEta, WatchFollowsAJobWithoutEtaToItsEndAndWritesNothing) {
  box.output(
      R"sh(perfcast run --progress 'step (\d+)' --total 100000 -- sh job.sh 'from the job' > /dev/null &
for _ in $(seq 600); do perfcast watch | grep -q 'from the job' && break; sleep 0.05; done
perfcast watch --json > seen; timeout 60 script -qefc 'perfcast watch' log; ls .perfcast > files)sh");
  const Json seen = Json::parse(box.read("seen"))["jobs"].at(0);
  EXPECT_EQ(seen["status"], "running");
  EXPECT_GT(seen["remaining"], 1000);
  EXPECT_THAT(box.read("log"), HasSubstr("the job has ended"));
  EXPECT_EQ(box.read("files"), "incoming\nrunning\n");
  EXPECT_THAT(box.output("perfcast watch --store none && ! ls none"), HasSubstr("no job is running"));
}

TEST_F(LiveEta, WatchGivesTheSameTimesWhateverTheOtherNodesClockSays) {
  plant("level", 0);
  plant("ahead", 7200);
  plant("behind", -300);
  for (const char* id : {"level", "ahead", "behind"}) {
    EXPECT_NEAR(watched(id)["elapsed"], 1050, 51) << id;
    EXPECT_NEAR(watched(id)["seconds"], 4000, 400) << id;
  }
}

TEST_F(LiveEta, WatchTellsDeadOldAndDamagedFoldersApart) {
  plant("dead", -7200);
  plant("older", 0, nullptr);
  box.write(".perfcast/running/damaged/run.json", "{\"version\"");
  box.output("mkdir .perfcast/running/starting; perfcast run -- sh -c 'kill -KILL $PPID' || true");
  const Outcome outcome = box.run("perfcast watch");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out,
              AllOf(ContainsRegex("dead .* no sign of life for 2h"), ContainsRegex("older .* 2.% ")));
  EXPECT_EQ(std::ranges::count(outcome.out, '\n'), 3);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("damaged/run.json is damaged"), Not(HasSubstr("starting"))));
  EXPECT_EQ(watched("app-dead")["status"], "silent");
}

TEST_F(LiveEta, WithoutSqueueTheLimitComesFromTheJobsVariables) {
  const double now = base::seconds_since_1970();
  plant("short", 0,
        {{"slurm_job", "7"}, {"slurm_start", now - 3000}, {"slurm_end", now + 600}, {"timeout", 9000}});
  plant("soft", 0, {{"slurm_job", "8"}, {"slurm_end", now - 10}});
  const std::string watch = "PATH=$BUILD/bin perfcast watch ";
  EXPECT_THAT(box.output(watch + "short"), HasSubstr("overrun its Slurm limit of 1h 00m"));
  EXPECT_NEAR(box.json(watch + "--json short")["jobs"][0]["limit"], 1600, 30);
  EXPECT_EQ(box.json(watch + "--json soft")["jobs"][0]["limit"], nullptr);
}

}  // namespace
}  // namespace perfcast::tests

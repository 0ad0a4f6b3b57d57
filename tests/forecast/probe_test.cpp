#include <gmock/gmock.h>

#include <csignal>

#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class Probe : public testing::Test {
 protected:
  // On runs of 0.2 to 1.6 s. They start one after another, lest a crowd delay their first values.
  Json train(const std::string& compiler = "perfcast-cc", const std::string& launcher = "") const {
    box.copy("forecast/probe_programs/sleeper.c");
    return box.json(
        compiler +
        " -O2 sleeper.c -o sleeper\nfor steps in 20 30 45 64; do for pause in 10 16 25; do\n"
        "perfcast run --app sleeper -- " +
        launcher + " ./sleeper $steps $pause > /dev/null " +
        (launcher.starts_with("mpirun") ? ";" : "& sleep 0.05;") +
        " done; done; wait\nperfcast train sleeper --json --keep-list keep.txt --out sleeper.model");
  }

  // The job would take a minute. The margin is wide, as a busy machine oversleeps.
  void expect_a_minute(const std::string& line) const {
    const Json said = box.json(line);
    EXPECT_NEAR(said["seconds"], 65, 25);
    EXPECT_LT(said["probe_seconds"], 10);
    EXPECT_LE(said["low"], said["seconds"]);
    EXPECT_GE(said["request_seconds"], said["high"]);
    EXPECT_EQ(said["extrapolating"], true);
  }

  std::string state() const {
    return box.output("find . -printf '%p %s %m\\n' | sort; find . -type f | sort | xargs cksum");
  }
  bool alive(const std::string& pattern) const {
    return box.run("grep -lsa -- '" + pattern + "' /proc/[0-9]*/cmdline").out.find("/proc") !=
           std::string::npos;
  }

  Sandbox box;
};

TEST_F(Probe, AModelIsCarriedToAnotherBuildWithThreeRuns) {
  train();
  const Json said = box.json(
      "perfcast-cc -O3 sleeper.c -o sleeper\nfor job in '24 20' '40 15' '60 25'; do\n"
      "perfcast run --store new -- ./sleeper $job > /dev/null & done; wait\n"
      "perfcast train sleeper --store new --from sleeper.model --json");
  EXPECT_EQ(said["source"]["probe"]["runs"], 12);
  EXPECT_EQ(said["from_probe"]["runs"], 3);
  expect_a_minute("perfcast predict sleeper --store new --json -- ./sleeper 3000 20");
}

TEST_F(Probe, ALongRunIsPredictedFromItsFirstSteps) {
  EXPECT_THAT(train()["features"], Contains("sleeper.c:main:for(step<steps)"));
  expect_a_minute("perfcast predict sleeper --json -- ./sleeper 3000 20");
  EXPECT_THAT(box.output("perfcast train sleeper"),
              AllOf(HasSubstr("cross-validated error"), HasSubstr("sleeper.c:")));
  const Outcome outcome = box.run("perfcast predict -- ./sleeper 3000 20");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("sleeper will take about"), HasSubstr("from a probe of"),
                                 HasSubstr("--time=00:0"), Not(HasSubstr("working"))));
  EXPECT_THAT(outcome.err, HasSubstr("12 runs are too few"));
  EXPECT_EQ(box.json("perfcast runs --json")["runs"].size(), 12);
}

TEST_F(Probe, AProgramWithoutAMainLoopIsPredictedFromItsValues) {
  EXPECT_THAT(train("perfcast-cc -DNO_LOOP")["features"],
              testing::IsSupersetOf({"sleeper.c:main:steps", "sleeper.c:main:pause"}));
  expect_a_minute("perfcast predict sleeper --json -- ./sleeper 3000 20");
  expect_a_minute(
      "perfcast predict sleeper --json -- ./sleeper 3000 20 'sleep 0.5 # steps holds its default'");
}

TEST_F(Probe, AnIterationToAToleranceIsFollowedByItsDecay) {
  train("perfcast-cc -DDECAY");
  expect_a_minute("perfcast predict sleeper --json -- ./sleeper 3000 20");
}

TEST_F(Probe, AScriptIsWatchedUntilItsLongestProgram) {
  box.write("staged.sh", "./sleeper 15 10; \"$@\"");
  train("perfcast-cc", "bash staged.sh");
  expect_a_minute("perfcast predict sleeper --json -- bash staged.sh ./sleeper 3000 20");
}

TEST_F(Probe, TheEtaAgreesWithAProbeOnWhatFollowsTheMainLoop) {
  box.write("twice.sh", "\"$@\"; sleep $(($2 * $3))e-3");
  train("perfcast-cc", "bash twice.sh");
  const std::string job = " -- bash twice.sh ./sleeper 3000 20";
  const double probed = box.json("perfcast predict sleeper --json" + job).at("seconds");
  const Json watched = box.json("perfcast run --app sleeper" + job + R"sh( > /dev/null &
for _ in $(seq 600); do perfcast watch --json > seen; grep -q '"basis": ".*model' seen && break; sleep 0.05; done
kill $!; wait $! || cat seen)sh");
  EXPECT_GT(probed, 90);
  EXPECT_GT(watched.at("jobs").at(0).at("seconds").get<double>(), 90);
}

TEST_F(Probe, AValueThatNeverVariedInTrainingIsNamedWhenItDoes) {
  train();
  const Outcome outcome = box.run("ROUNDS=5000 perfcast predict sleeper --json -- ./sleeper 9 10");
  EXPECT_THAT(outcome.err, HasSubstr("sleeper.c:main:rounds is 5000, not 1"));
  const Json said = Json::parse(outcome.out);
  EXPECT_EQ(said["extrapolating"], true);
  EXPECT_LT(said["probe_seconds"], 10) << "a main loop that is soon entered again is not waited for";
  const Outcome unread = box.run("ROUNDS=50000 perfcast predict sleeper -- ./sleeper 2 1");
  EXPECT_THAT(unread.err,
              AllOf(HasSubstr("never saw enough iterations"), HasSubstr("does without the model")));
  EXPECT_THAT(unread.out, HasSubstr("50000 iterations"));
}

TEST_F(Probe, AProgramsPathMayHoldAnEqualsSign) {
  train();
  expect_a_minute(
      "mkdir n=3 && cp sleeper n=3 && perfcast predict sleeper --seed 1 --json -- n=3/sleeper 3000 20");
}

TEST_F(Probe, AnMpiJobIsStoppedWhole) {
  train("perfcast-mpicc -DWITH_MPI", "mpirun -np 2");
  const std::string before = state();
  expect_a_minute("perfcast predict sleeper --json -- sh -c 'mpirun -np 2 ./sleeper 3001 20; touch after'");
  EXPECT_FALSE(alive("sleeper.300[1]"));
  EXPECT_EQ(state(), before);
}

TEST_F(Probe, RanksOnOtherNodesAreProbedAndChangeNoFile) {
  train("perfcast-mpicc -DWITH_MPI", "mpirun -np 2");
  box.copy("instrument/mpi_programs/launch.sh");
  box.copy("instrument/mpi_programs/mock_ssh");
  const std::string job = " -- ./launch.sh ./sleeper 3000 20 'touch made'";
  expect_a_minute("mkdir node-127.0.0.{2,3} && perfcast predict sleeper --json" + job);
  EXPECT_FALSE(std::filesystem::exists(box.folder() / "made"));
}

TEST_F(Probe, ALeanBuildAndAModelFileAreEnough) {
  train();
  box.output(
      "rm -r .perfcast sleeper && mkdir lean && cp sleeper.c lean && PERFCAST_KEEP=keep.txt perfcast-cc -O2 "
      "lean/sleeper.c -o sleeper");
  expect_a_minute("perfcast predict sleeper.model --json -- ./sleeper 3000 20 2> warnings");
  EXPECT_THAT(box.read("warnings"), Not(HasSubstr("changed")));
  EXPECT_FALSE(std::filesystem::exists(box.folder() / ".perfcast"));
}

TEST_F(Probe, TheUsersFilesStayAsTheyWere) {
  train();
  box.write("job.sh", R"sh(set -e
trap 'echo torn > checkpoint; sleep 300' TERM
: > results; echo more >> log; mv old renamed; rm input; mkdir out; echo new > out/file
test "$(cat log renamed)" = "$(printf 'log\nmore\nold')"
(trap '' TERM; setsid sleep 3002 &)
./sleeper 3000 20 & wait)sh");
  box.output("for name in results log old input checkpoint; do echo $name > $name; done");
  const std::string before = state();
  expect_a_minute("perfcast predict sleeper --json -- bash job.sh");
  EXPECT_EQ(state(), before);
  EXPECT_FALSE(alive("sleep.300[2]"));
}

TEST_F(Probe, AStaticProgramIsGuardedUnlessItRunsInPlace) {
  train("perfcast-cc -static");
  expect_a_minute("perfcast predict sleeper --json -- ./sleeper 3000 20 'touch made'");
  EXPECT_FALSE(std::filesystem::exists(box.folder() / "made"));
  expect_a_minute("perfcast predict sleeper --json --in-place -- ./sleeper 3000 20 'touch made'");
  EXPECT_TRUE(std::filesystem::exists(box.folder() / "made"));
}

TEST_F(Probe, AFailingJobsOutputIsShownAndAShortJobIsMeasured) {
  train();
  const Outcome outcome =
      box.run("perfcast predict sleeper --json -- ./sleeper 3000 20 'echo no such mesh; false'");
  EXPECT_EQ(std::tuple(outcome.status, outcome.out), std::tuple(1, ""));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("no such mesh"), HasSubstr("exited with status 3")));
  const Json said = box.json("perfcast predict sleeper --json -- ./sleeper 2 100");
  EXPECT_EQ(said["finished"], true);
  EXPECT_NEAR(said["seconds"], 0.6, 0.4);
}

TEST_F(Probe, AModelGivesNoLimitAfterAFailedStep) {
  train();
  const Json said = box.json("perfcast predict sleeper --json -- sh -c './sleeper 3000 20 false; echo done'");
  EXPECT_EQ(said.at("complete"), false);
  EXPECT_TRUE(said.at("request").is_null());
}

TEST_F(Probe, AFeatureThatNeverCameIsNamedWithTheNextStep) {
  train();
  const Outcome slow = box.run("perfcast predict sleeper --max-probe 0.5s -- ./sleeper 3000 20 'sleep 3003'");
  EXPECT_EQ(slow.status, 1);
  EXPECT_THAT(slow.err,
              AllOf(HasSubstr("never saw sleeper.c:main:for(step<steps)"), HasSubstr("--max-probe")));
  EXPECT_FALSE(alive("sleep.300[3]"));
  EXPECT_THAT(
      box.run("cc sleeper.c -o plain && perfcast predict sleeper --max-probe 0.5s -- ./plain 3000 20").err,
      AllOf(HasSubstr("no instrumented code"), HasSubstr("perfcast-cc")));
}

TEST_F(Probe, AChangedProgramIsSaidButANewCommentIsNot) {
  train();
  const std::string probe =
      " sleeper.c && perfcast-cc -O2 sleeper.c -o sleeper && perfcast predict sleeper -- ./sleeper 3000 20";
  EXPECT_THAT(box.run("sed -i '1i// more'" + probe).err, Not(HasSubstr("changed")));
  EXPECT_THAT(box.run("sed -i 's/1000/2000/'" + probe).err,
              AllOf(HasSubstr("changed since training (sleeper.c)"), HasSubstr("perfcast train")));
  EXPECT_THAT(box.run("perfcast run -- ./sleeper 20 10 && perfcast train sleeper").err,
              HasSubstr("different builds"));
}

TEST_F(Probe, AnInterruptedProbeLeavesNothing) {
  train();
  const std::string before = state();
  EXPECT_EQ(box.run("perfcast predict sleeper -- ./sleeper 3000 20 'sleep 3004' & sleep 1; kill $!; wait $!")
                .status,
            128 + SIGTERM);
  EXPECT_FALSE(alive("sleep.300[4]"));
  EXPECT_EQ(state(), before);
}

TEST_F(Probe, AnotherMachinesModelIsNotUsedSilently) {
  train();
  EXPECT_EQ(box.run("perfcast predict sleeper --machine other -- ./sleeper 3000 20").status, 2);
  EXPECT_THAT(box.run("perfcast predict sleeper.model --machine other -- ./sleeper 3000 20").err,
              HasSubstr("and this is other"));
}

}  // namespace
}  // namespace perfcast::tests

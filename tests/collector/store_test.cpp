#include <gmock/gmock.h>

#include "tests/support/features.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Store : public testing::Test {
 protected:
  size_t count() const { return box.json("perfcast runs --json")["runs"].size(); }

  void record_two_ranks() const {
    box.write(
        "job.c",
        "#include <mpi.h>\nint main(void) { MPI_Init(0, 0); MPI_Barrier(MPI_COMM_WORLD); MPI_Finalize(); }");
    box.output("mpicc job.c -o job && perfcast run -- mpirun -np 2 ./job");
  }

  Sandbox box;
};

TEST_F(Store, SixteenJobsAndTheirReadersOnANewStoreGiveSixteenRuns) {
  EXPECT_EQ(box.output("for i in $(seq 16); do (perfcast run --param i=$i -- true; perfcast runs >/dev/null) "
                       "2>&1 & done | sed '/warning: waiting for/d'"),
            "");
  EXPECT_EQ(count(), 16);
  EXPECT_EQ(box.output("cd .perfcast && find . -mindepth 1 ! -path './history*' | sort"),
            "./.gitignore\n./incoming\n./running\n./runs.db\n");
}

TEST_F(Store, RecordingNeverOpensTheDatabaseOrWaitsForItsLock) {
  box.output("mkdir .perfcast && ln -s someone-on-another-node .perfcast/lock && perfcast run -- true");
  EXPECT_EQ(box.output("ls .perfcast"), "history\nincoming\nlock\nrunning\n");
  EXPECT_EQ(box.run("timeout 0.5 perfcast runs").status, 124);
}

TEST_F(Store, ReadingMakesNoStore) {
  EXPECT_EQ(count(), 0);
  EXPECT_EQ(box.run("perfcast show").status, 1);
  EXPECT_EQ(box.output("ls -A"), "");
}

TEST_F(Store, TheFlagWinsOverTheVariable) {
  box.output(
      "export PERFCAST_STORE='by variable'; perfcast run -- true; perfcast run --store 'by flag' -- true");
  EXPECT_EQ(box.output("ls -A"), "by flag\nby variable\n");
}

TEST_F(Store, RunsAreOldestFirstAndFoundByTheStartOfTheirId) {
  box.output("for i in 1 2 3 4 5; do perfcast run --param i=$i -- true; done");
  const Json runs = box.json("perfcast runs --json")["runs"];
  for (int i = 0; i < 5; ++i) EXPECT_EQ(runs.at(i)["params"]["i"], i + 1);
  EXPECT_EQ(box.json("perfcast show --json " + runs[1]["id"].get<std::string>().substr(0, 8))["params"]["i"],
            2);
  EXPECT_EQ(box.run("perfcast show xyz").status, 2);
}

TEST_F(Store, ReadersThatAreKilledLoseAndDoubleNothing) {
  box.run(R"(RANDOM=1
for round in $(seq 12); do
  for i in 1 2 3 4 5; do perfcast run -- true; done
  perfcast runs > /dev/null & sleep 0.0$((RANDOM % 3))$((RANDOM % 10)); kill -KILL $!; wait
done)");
  EXPECT_EQ(count(), 60);
}

TEST_F(Store, AFolderThatComesBackIsNotASecondRun) {
  box.output(
      "perfcast run -- true && cp -r .perfcast/incoming saved && perfcast runs && cp -r saved/* "
      ".perfcast/incoming");
  EXPECT_EQ(count(), 1);
}

TEST_F(Store, ADamagedTraceCostsOnlyItsRank) {
  record_two_ranks();
  const Outcome outcome = box.run(
      "for f in .perfcast/incoming/*/1.*.trace; do echo 'not a trace at all' > $f; done; perfcast show "
      "--json");
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("is left out: it is not a trace"), HasSubstr("only 1 of 2 ranks")));
  const Json shown = Json::parse(outcome.out);
  EXPECT_EQ(std::tuple(shown["status"], shown["ranks"], shown["mpi"]["MPI_Barrier"]["calls"]),
            std::tuple("ok", 2, 1));
}

TEST_F(Store, AMissingTraceIsSaidEachTimeTheRunIsShown) {
  record_two_ranks();
  box.output("rm .perfcast/incoming/*/0.*.trace && perfcast runs");
  EXPECT_THAT(box.output("perfcast show"), HasSubstr("only 1 of 2 ranks left a trace"));
}

TEST_F(Store, ADamagedRunFolderIsKeptAndCostsNoOtherRun) {
  box.output(
      "perfcast run -- true && for f in .perfcast/incoming/*/run.json; do echo '{' > $f; done && perfcast "
      "run -- true");
  EXPECT_THAT(box.run("perfcast runs").err, HasSubstr("run.json is damaged; the run waits in"));
  EXPECT_EQ(count(), 1);
}

TEST_F(Store, AFullDiskFailsNoJobAndCostsNoStoredRun) {
  box.write("full.sh", R"(mkdir disk && mount -t tmpfs -o size=256k none disk || exit 77
export PERFCAST_STORE=disk/store
perfcast run -- true && perfcast runs > /dev/null
perfcast run -- sh -c 'cat /dev/zero > disk/filler 2> /dev/null; true'; echo filling $?
perfcast run -- echo result; echo full $?
perfcast runs --json | grep -c '"ok"'
printf 'n,time\n1,2\n' | perfcast import app -; echo import $?
rm disk/filler
perfcast runs --json | grep -c '"ok"')");
  const Outcome outcome = box.run("unshare -rm true || exit 77; unshare -rm bash full.sh");
  if (outcome.status == 77) GTEST_SKIP() << "cannot mount a small disk";
  EXPECT_EQ(outcome.out, "filling 0\nresult\nfull 0\n1\nimport 1\n2\n");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("No space left on device; the job runs unrecorded"),
                                 HasSubstr("disk is full")));
}

TEST_F(Store, ANewerOrDamagedDatabaseIsRefusedAndKeepsNewRunsWaiting) {
  box.output(
      R"(perfcast run -- true && perfcast runs && printf '\0\0\0\11' | dd of=.perfcast/runs.db bs=1 seek=60 conv=notrunc)");
  EXPECT_THAT(box.run("perfcast runs").err, HasSubstr("has store format 9"));
  const Outcome outcome = box.run("seq 9999 > .perfcast/runs.db; perfcast run -- true; perfcast runs");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("runs.db: file is not a database"));
  box.output("rm .perfcast/runs.db");
  EXPECT_EQ(count(), 1);
}

}  // namespace
}  // namespace perfcast::tests

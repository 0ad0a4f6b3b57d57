// A probed job acts on nothing outside itself, and leaves nothing behind.
#include "tests/instrument/guard/guard_test.h"
#include "tests/support/json.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

class NothingOutside : public GuardTest {
 protected:
  // Each would tell through a pipe that it has run.
  void make_commands(const std::string& names) {
    box.output("mkdir bin; mkfifo told; for name in " + names +
               R"(; do printf '#!/bin/sh\necho $0 > $TOP/told\n' > bin/$name; chmod +x bin/$name; done)");
    setup = "PATH=$TOP/bin:$PATH; exec 7<> ../told; trap 'echo >&7; head -n 1 <&7 > ../ran' EXIT; ";
  }
};

TEST_F(NothingOutside, ASubmissionIsHeldBackAndGetsNoLimit) {
  make_commands("sbatch");
  const Outcome outcome = predict("-- sbatch job.sh");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("at least"), HasSubstr("held back: sbatch job.sh"),
                                 testing::Not(HasSubstr("--time"))));
  EXPECT_EQ(box.read("ran"), "\n");
}

TEST_F(NothingOutside, AScriptGoesOnPastItsMailAndItsCancellations) {
  make_commands("mail scancel scontrol qdel");
  const Json said = answer_for(
      "set -eo pipefail; seq 50000 | (read -r; mail me); env -i $TOP/bin/scancel 7; scontrol requeue 7\n"
      "ln -s $TOP/bin/qdel other; ./other 7; sleep 0.1",
      "--machine here");  // or Perfcast itself asks scontrol for the name
  EXPECT_EQ(said["held_back"], (Json{"mail", "scancel", "scontrol", "qdel"}));
  EXPECT_EQ(said["complete"], true);
  EXPECT_EQ(box.read("ran"), "\n");
}

TEST_F(NothingOutside, AQuestionToSlurmAndAUsersOwnProgramRun) {
  make_commands("scontrol flux");
  for (const std::string command : {"scontrol show hostnames", "flux"}) {
    EXPECT_EQ(answer_for(command)["held_back"], Json::array());
    EXPECT_THAT(box.read("ran"), HasSubstr("/bin/"));
  }
}

TEST_F(NothingOutside, WorkThatTheGuardCannotFollowLeavesNoLimitWhileTheJobGoesOn) {
  make_commands("scp docker");
  const Json said =
      answer_for("scp big node:; docker run image; for i in {1..2000}; do echo step $i; sleep 0.05; done",
                 "--progress 'step (\\d+)' --total 2000");
  EXPECT_EQ(said["held_back"], (Json{"scp", "docker"}));
  EXPECT_EQ(std::tuple(said["finished"], said["complete"]), std::tuple(Json(false), Json(false)));
  EXPECT_GT(said.at("seconds").get<double>(), 20);
  EXPECT_TRUE(said.at("request").is_null());
}

TEST_F(NothingOutside, SignalsReachOnlyTheJobsProcesses) {
  box.write(
      "job.sh",
      R"sh(kill $(cat ../run.pid); kill -9 -- -$(cat ../run.pid); renice 19 $(cat ../run.pid) > /dev/null
    /usr/bin/python3 -c "import os, signal; signal.pidfd_send_signal(os.pidfd_open($(cat ../run.pid)), 9)"
    sleep 300 & kill $!; wait $!; echo own $?
    sleep 300 & trap 'echo trapped' USR1; sleep 0.3; kill -USR1 0; wait $!; echo group $?; exit 9)sh");
  setup = "setsid sleep 300 &> /dev/null & other=$!; echo $other > ../run.pid; ps -o ni= $other; ";
  const Outcome outcome = predict("-- bash ../job.sh; ps -o ni= $other; kill $other");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("own 143\n"), HasSubstr("trapped\n"), HasSubstr("group 138"),
                                 HasSubstr("held back a signal to process")));
  EXPECT_EQ(outcome.status, 0) << "the other run was ended";
  EXPECT_EQ(outcome.out.substr(0, outcome.out.size() / 2), outcome.out.substr(outcome.out.size() / 2));
}

TEST_F(NothingOutside, TrackersAreOfflineWhateverTheScriptSets) {
  EXPECT_THAT(probe("export WANDB_MODE=online MLFLOW_TRACKING_URI=http://127.0.0.1:9 NEPTUNE_MODE=disabled\n"
                    "printenv WANDB_MODE COMET_START_ONLINE NEPTUNE_MODE MLFLOW_TRACKING_URI"),
              StartsWith("offline\n0\ndisabled\nsqlite:///"));
}

TEST_F(NothingOutside, AChildWithAnotherEnvironmentIsStillRecorded) {
  EXPECT_THAT(probe("env -i LD_PRELOAD=libm.so.6 /usr/bin/printenv LD_PRELOAD PERFCAST_TRACE_DIR"),
              testing::ContainsRegex("^libm.so.6:/.*/libperfcast_runtime.so\n/.*/traces\n"));
}

class NothingLeft : public GuardTest {
 protected:
  // `kill` gets $perfcast, once the job's ranks have written.
  void expect_nothing_after(const std::string& kill, const std::string& flags = "") {
    box.write("job.sh",
              "trap '' TERM; setsid sleep 300 & mpirun -np 2 sh -c 'echo > $TOP/started; sleep 300'");
    const std::string before = snapshot();
    const Outcome outcome =
        in_folder("mkfifo ../started; set -m; perfcast predict " + flags + R"( -- bash ../job.sh & perfcast=$!
      read -r < ../started; guard=$(pgrep -P $perfcast -f perfcast-guard)
      readlink /proc/$guard/fd/* | grep '^/dev/shm/' > ../memory; stat -c %a .perfcast/probe.*; )" +
                  kill);
    EXPECT_EQ(outcome.out, "700\n");
    EXPECT_EQ(survivors(), "");
    EXPECT_EQ(snapshot(), before);
    EXPECT_EQ(box.output("for folder in $(cat memory); do [ ! -e $folder ] || echo $folder; done"), "");
  }
};

TEST_F(NothingLeft, WhenPerfcastIsKilled) {
  expect_nothing_after("kill -9 $perfcast");
  EXPECT_THAT(box.read("memory"), StartsWith("/dev/shm/"));
}
TEST_F(NothingLeft, WhenItsGroupIsKilled) { expect_nothing_after("kill -9 -- -$perfcast"); }
TEST_F(NothingLeft, WhenTheGuardIsKilled) { expect_nothing_after("kill -9 $guard"); }
TEST_F(NothingLeft, WhenBothAreKilled) {
  expect_nothing_after("kill -STOP $guard $perfcast; kill -9 $guard $perfcast");
}
TEST_F(NothingLeft, WhenAProbeInPlaceIsKilled) { expect_nothing_after("kill -9 $perfcast", "--in-place"); }

TEST_F(NothingLeft, OfSharedMemorySoTheRealRunStarts) {
  build("cc", "sharing_job.c");
  const std::string job = "../program " + std::to_string(getpid());
  box.write("seen", probe(job));
  EXPECT_THAT(box.read("seen"), StartsWith("made "));
  EXPECT_EQ(box.output("read -r _ m s q < seen; (ipcs -m -i $m; ipcs -s -i $s; ipcs -q -i $q) 2> /dev/null"),
            "");
  EXPECT_THAT(in_folder(job + " remove && echo removed").out, HasSubstr("removed"));
}

TEST_F(NothingLeft, OfAFloodOfOutput) {
  box.write(
      "job.sh",
      "head -c 300000000 /dev/zero; echo; du -sk --exclude=upper $PERFCAST_TRACE_DIR/.. | cut -f 1; exit 9");
  const Outcome outcome = predict("-- bash ../job.sh");
  EXPECT_LT(outcome.err.size(), 100'000);
  EXPECT_LT(std::stol(outcome.err.substr(outcome.err.rfind('\0') + 1)), 5000);
}

}  // namespace
}  // namespace perfcast::tests

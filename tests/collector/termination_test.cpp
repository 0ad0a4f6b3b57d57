// Runs that are ended from outside, as by Slurm's time limit.
#include <gmock/gmock.h>

#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

class Termination : public testing::Test {
 protected:
  // The job has run for half a second when `blow` comes. $! is perfcast and leads its group; $job is the job.
  void strike(const std::string& handler, const std::string& blow, const std::string& launcher = "") const {
    box.write("job.sh",
              "trap '" + handler + "' TERM; sleep 0.5; echo $$ > ready; while :; do sleep 0.02; done");
    box.run("set -m; rm -f ready; perfcast run -- " + launcher +
            " bash job.sh & until [ -s ready ]; do sleep 0.01; done; job=$(< ready); " + blow + "; wait $!");
  }

  void expect_lower_bound(const std::string& status = "killed", double least = 0.5) const {
    const Json run = box.json("perfcast show --json");
    EXPECT_EQ(run["status"], status);
    EXPECT_GE(run["seconds"], least);
    EXPECT_LT(run["seconds"], 30);
  }

  Sandbox box;
};

TEST_F(Termination, AJobThatCatchesTheSignalIsKilledHoweverItExits) {
  for (const std::string handler : {"exit 0", "exit 1", "exit 143"}) {
    SCOPED_TRACE(handler);
    strike(handler, "kill -TERM -$!");
    expect_lower_bound();
  }
}

TEST_F(Termination, SoIsOneUnderMpirun) {
  strike("exit 0", "kill -TERM $job -$!", "mpirun -np 1");
  expect_lower_bound();
}

TEST_F(Termination, AShellsStatusTellsOfASignalThatPerfcastDidNotGet) {
  strike("exit 143", "kill -TERM $job");
  expect_lower_bound();
  EXPECT_EQ(box.run("perfcast run -- timeout 0.5 sleep 60").status, 124);
  expect_lower_bound("timeout");
  box.run("perfcast run -- env A=1 timeout 0.5 sleep 60");
  expect_lower_bound();
  box.run("perfcast run -- sh -c 'exit 3'");
  expect_lower_bound("failed", 0);
}

TEST_F(Termination, SlurmMaySignalPerfcastAfterTheJobHasEnded) {
  box.run(R"(SLURM_JOB_ID=1 perfcast run -- bash -c 'sleep 0.5
(while [ -e /proc/$$ ]; do :; done; kill -TERM $PPID) &')");
  expect_lower_bound();
}

TEST_F(Termination, WhereSigkillFollowsTheRunHasTheTimeThatItHadReached) {
  strike("",
         "kill -TERM -$!; until grep -qs ' 1$' .perfcast/running/*/reached; do sleep 0.01; done; kill -KILL "
         "-$!");
  expect_lower_bound();
  strike("", "until [ -s .perfcast/running/*/reached ]; do sleep 0.01; done; kill -KILL -$!");
  expect_lower_bound("killed", 1);
}

TEST_F(Termination, OnAnotherNodeItIsStoredAfterAMinuteAndCorrectedIfItGoesOn) {
  const std::string silent_elsewhere = R"(sed -i 's/"owner":"/&x/' .perfcast/running/*/run.json
touch -d '-2 minutes' .perfcast/running/*/run.json)";
  strike("",
         "kill -TERM -$!; until grep -qs ' 1$' .perfcast/running/*/reached; do sleep 0.01; done\n"
         "kill -STOP $!\n" +
             silent_elsewhere +
             "\nperfcast show --json > early; sleep 0.3; kill -KILL $job; kill -CONT $!; wait -f $!");
  const Json early = Json::parse(box.read("early"));
  EXPECT_EQ(early["status"], "killed");
  EXPECT_GE(early["seconds"], 0.5);
  expect_lower_bound("killed", early["seconds"].get<double>() + 0.3);
}

}  // namespace
}  // namespace perfcast::tests

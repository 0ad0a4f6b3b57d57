// The signal to checkpoint and the screen at the end, in real batch jobs.

#include "tests/slurm/cluster_test.h"
#include "tests/support/json.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class SlurmRunning : public ClusterTest {
 protected:
  // Runs the script as `submit` does, and returns its log.
  std::string log_of(const std::string& script, const std::string& flags, const std::string& options) const {
    box.write("job.sh", "#!/bin/bash\n" + script + "\necho \"went on with $?\"\n");
    output("job=$(sbatch --parsable --output=log " + options + " --wrap='exec perfcast run --eta " + flags +
           " -- /bin/bash job.sh')\nawait '[[ $(mine State --jobs=$job) =~ COMPLETED|FAILED ]]'");
    return box.read("log");
  }

  Json status() const { return box.json("perfcast show --json")["status"]; }
};

TEST_F(SlurmRunning, TheSignalReachesEveryTaskOnceAndSparesTheirWrappers) {
  box.write("saves.pl", R"($SIG{TERM} = sub { $got++ }; sleep 1 until $got; select(undef, undef, undef, 0.5);
print "task $ENV{SLURM_PROCID} saved after $got\n";)");
  // srun itself would kill its tasks on SIGTERM.
  EXPECT_THAT(
      log_of("srun bash -c 'perl saves.pl; true'", "--checkpoint-signal TERM@114", "-N2 -n2 --time=2"),
      AllOf(HasSubstr("task 0 saved after 1\n"), HasSubstr("task 1 saved after 1\n"),
            HasSubstr("went on with 0"), HasSubstr("no limit can be given"), Not(HasSubstr("--time="))));
  EXPECT_EQ(status(), "killed");
}

TEST_F(SlurmRunning, MpirunCarriesTheSignalToOtherNodes) {
  box.copy("forecast/running_programs/stalls.c");
  output("mpicc.openmpi stalls.c -o stalls");
  EXPECT_THAT(log_of("mpirun.openmpi --bind-to none --mca oob_tcp_if_include lo --mca btl_tcp_if_include lo "
                     "--mca btl self,tcp ./stalls handles",
                     "--checkpoint-signal USR1@114", "-N2 -n2 --time=2"),
              AllOf(HasSubstr("rank 0 saved after 1\n"), HasSubstr("rank 1 saved after 1\n"),
                    HasSubstr("went on with 0")));
}

TEST_F(SlurmRunning, TheScreenSetsUseBesideTheRequestAndLeavesRoomForTheJobsOwnSignal) {
  const std::string log = log_of(R"(#SBATCH --signal=B:USR1@600
perl -e 'vec($x, 50e6, 8) = 1; sleep 1')",
                                 "", "--time=1-0 --cpus-per-task=3");
  EXPECT_THAT(log, AllOf(ContainsRegex("time +[0-9][^\n]* of 1d 00h requested"),
                         ContainsRegex("memory +[56][0-9][.0-9]* MiB"), HasSubstr(" of 3 busy"),
                         ContainsRegex("\n#SBATCH --time=00:1[23]:00\n#SBATCH --mem=[7-9][0-9]M\n"),
                         Not(HasSubstr("other commands"))));
  EXPECT_EQ(status(), "ok");
}

TEST_F(SlurmRunning, ARunThatEndsOnceItsOwnSignalIsDueIsNotWhole) {
  EXPECT_THAT(log_of("#SBATCH --signal=B:USR1@600\ntrue", "", "--time=10"),
              HasSubstr("no limit can be given"));
  EXPECT_EQ(status(), "killed");
}

}  // namespace
}  // namespace perfcast::tests

// A probe's guard on tasks that slurmstepd starts.
#include "tests/slurm/cluster_test.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

class GuardedTasks : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    if (IsSkipped()) return;
    box.write("main.c",
              "#include <stdio.h>\nint main(void) { puts(\"printed\"); return fputs(\"a task\\n\", "
              "fopen(\"results\", \"a\")) < 0; }");
    box.output("cc -static main.c -o static; mkdir user; cd user; echo old | tee results out.0 joint");
  }

  // Returns what the job has printed, or the probe's error.
  std::string probe(const std::string& job, const std::string& launcher = "") const {
    const std::string list = "find user -printf '%p %s %m %T@\\n' | sort";
    const std::string before = box.output(list);
    box.write("job.sh", job + "\nexit 99");
    const Outcome outcome =
        run("cd user; " + launcher + " perfcast predict --max-probe 200s -- bash ../job.sh");
    EXPECT_EQ(box.output(list), before) << job;
    return outcome.err.substr(0, outcome.err.rfind("error: the job exited with status 99"));
  }
};

TEST_F(GuardedTasks, NoExportKeepsTheGuardFromATask) {
  EXPECT_EQ(probe(R"(exec 3>&1 > /dev/null
    srun -Q -N2 --whole ../static -o x & SRUN_EXPORT_ENV=NONE srun -Q ../static &
    (export SLURM_EXPORT_ENV=HOME; srun -Q ../static) & wait; grep -c task results >&3)"),
            "4\n");
}

TEST_F(GuardedTasks, EachComponentAndEachProgramOfAListIsGuarded) {
  EXPECT_THAT(probe(R"(printf '# list\n0 ../static\n1 ../static %%t\n' > list
    srun -Q -n2 --multi-prog list > /dev/null & srun -Q -w n1 ../static : -w n2 --export=NONE ../static > /dev/null
    wait; grep -c task results)"),
              testing::EndsWith("4\n"));
}

TEST_F(GuardedTasks, TheFilesOfOutputAreTheJobsOwn) {
  EXPECT_EQ(
      probe(
          R"(SLURM_STDOUTMODE=out.%t srun -Q -n2 ../static & srun -Q -lo joint ../static & srun -Q --error=err.%2t true &
    wait; cat out.0 out.1 joint; ls err.*)"),
      "printed\nprinted\n0: printed\nerr.00\n");
}

TEST_F(GuardedTasks, ATaskRunsAProgramAndInAFolderThatTheJobHasMade) {
  EXPECT_EQ(probe("mkdir run; cd run; cp ../../static made; srun -Q -N2 ./made > /dev/null; cat results; "
                  "srun -Q -D .. ls out.0"),
            "a task\na task\nout.0\n");
}

TEST_F(GuardedTasks, AFailedStepLeavesNoLimitAndAGoodOneGetsOne) {
  const auto predict = [&](const std::string& task) {
    return output("perfcast predict --max-probe 200s -- sh -c 'srun -N2 " + task + "; echo done'");
  };
  EXPECT_THAT(predict("ls missing"), AllOf(HasSubstr("srun exited with status 2"), HasSubstr("no limit")));
  EXPECT_THAT(predict("true"), HasSubstr("--time="));
}

TEST_F(GuardedTasks, MpirunStartsItsDaemonsThroughSrun) {
  box.write("job.sbatch", R"(#!/bin/sh
cd user; perfcast predict -- sh -c 'mpirun.openmpi --bind-to none --mca oob_tcp_if_include lo -np 2 --map-by node ../static > /dev/null
  mpirun.mpich -np 2 -ppn 1 ../static > /dev/null; grep -c task results; exit 99')");
  output("sbatch -N2 --output=log job.sbatch; await '[[ $(mine State) == FAILED ]]'");
  EXPECT_THAT(box.read("log"), StartsWith("4\n"));
  EXPECT_EQ(box.read("user/results"), "old\n");
}

TEST_F(GuardedTasks, NothingIsSubmittedOrCancelled) {
  const std::string other = output("pending | tr -d '\\n'");
  EXPECT_THAT(
      probe("sbatch --wrap=true; scancel " + other + "; scontrol show job " + other + " | grep -o PENDING"),
      StartsWith("PENDING\n"));
  EXPECT_EQ(output("mine State"), "PENDING\n");
}

TEST_F(GuardedTasks, ATaskThatCannotSeePerfcastDoesNotStart) {
  if (geteuid() != 0) GTEST_SKIP() << "needs root";
  // Only the probe's own namespace has an installation there.
  box.write(
      "private.sh",
      R"(mount -t tmpfs none ../prefix; mkdir -p ../prefix/{bin,lib/perfcast}; cp $BUILD/bin/perfcast ../prefix/bin
    cp $BUILD/lib/perfcast/{perfcast-guard,libperfcast_runtime.so} ../prefix/lib/perfcast; PATH=$PWD/../prefix/bin:$PATH "$@")");
  box.output("mkdir prefix");
  EXPECT_THAT(probe("srun ../static 2> /dev/null", "unshare --mount bash ../private.sh"),
              AllOf(HasSubstr("cannot see"), HasSubstr("/prefix/lib/perfcast/"), HasSubstr("--in-place")));
}

TEST_F(GuardedTasks, AKilledProbeEndsItsTasksAndItsAllocation) {
  EXPECT_EQ(output(R"sh(mkfifo started; cd user
    perfcast predict -- srun -N2 sh -c '[ $SLURM_PROCID = 0 ] || echo > ../started; exec sleep 3005' & read -r < ../started; kill -9 $!
    await '[[ $(mine State) != RUNNING && ! -e .perfcast ]]'; pgrep -f 'sleep 300[5]' || echo none)sh"),
            "none\n");
}

TEST_F(GuardedTasks, AJobThatIsCutOffStillStartsStepsWhoseRanksTalk) {
  box.write("job.sh", "srun='srun -Q --mpi=pmix -N2 ./ranks'; $srun && $srun");
  const std::string said =
      output(R"sh(mpicc.openmpi $SOURCE/tests/instrument/guard/guard_programs/waiting_ranks.c -o ranks
    OMPI_MCA_btl=tcp,self OMPI_MCA_btl_tcp_if_include=127.0.0.0/8 $BUILD/tests/cut_off_driver sh job.sh | tee said | grep -c '^2 ranks' || true)sh");
  EXPECT_EQ(said, "4\n") << box.read("said");
  EXPECT_THAT(box.read("said"), StartsWith("ready"));
}

}  // namespace
}  // namespace perfcast::tests

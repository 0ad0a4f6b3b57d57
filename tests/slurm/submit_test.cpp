#include "tests/slurm/cluster_test.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Submitting : public ClusterTest {};

TEST_F(Submitting, AScriptIsProbedQueuedWithItsLimitsRecordedAndNotProbedAgain) {
  box.copy("collector/memory_programs/hold.c");
  const std::string text = R"(#!/bin/bash
#SBATCH --time=1-0 -N 2 --ntasks-per-node=2
#SBATCH --mem-per-cpu=200 --output=%x.out --signal=B:USR1@60
module load hold
srun ./hold own 1 "$1" 1
echo done
)";
  box.write("job.sbatch", text);
  const std::string module = "module() { :; }; export -f module\n";
  const Json first = Json::parse(output(module + R"sh(cc -O1 hold.c -o hold
    perfcast submit job.sbatch 40 --json
    await '[[ $(mine State --name=job.sbatch) == COMPLETED ]]'
    mine TimeLimit --name=job.sbatch > limit; mine MinMemory --name=job.sbatch > memory)sh"));
  EXPECT_EQ(first["complete"], true) << first;
  EXPECT_NEAR(first["memory_bytes"].get<double>() / (1 << 20), 90, 15) << "two tasks on a node";
  EXPECT_EQ(first["allowed"], true);
  EXPECT_EQ(box.read("limit"), "3:00\n");
  EXPECT_EQ(box.read("memory"), first["request_memory"].get<std::string>() + "\n");
  EXPECT_EQ(box.read("job.sbatch"), text);
  EXPECT_THAT(box.read("job.sbatch.out"), AllOf(HasSubstr("done\n"), HasSubstr("#SBATCH --mem=")));

  const Json second = Json::parse(output(module + "perfcast predict job.sbatch 40 --json"));
  EXPECT_EQ(second["earlier_runs"], 1);
  EXPECT_NEAR(second["memory_bytes"].get<double>() / (1 << 20), 90, 15);
  EXPECT_EQ(output("mine JobID | wc -l"), "2\n");
  EXPECT_EQ(box.json("perfcast runs job --json")["runs"][0]["status"], "ok");
}

TEST_F(Submitting, AnArrayWhoseLastTaskOutlastsItsPartitionIsNotQueued) {
  box.write("job.sh", "#!/bin/sh\n#SBATCH -p pilot -t 60 -a 1,4\nsleep $((SLURM_ARRAY_TASK_ID * 3600))\n");
  const Outcome outcome = run("perfcast submit job.sh");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("will take about 4h"), HasSubstr("task 4, the longest"),
                                 HasSubstr("too short")))
      << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("partition pilot allows at most 3h"));
  EXPECT_EQ(output("mine JobID --name=job.sh"), "");
}

}  // namespace
}  // namespace perfcast::tests

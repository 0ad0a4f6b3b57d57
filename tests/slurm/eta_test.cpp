// The live ETA against a real allocation's limit, and ranks that srun starts without MPI.

#include "tests/slurm/cluster_test.h"
#include "tests/support/json.h"

namespace perfcast::tests {
namespace {

class SlurmEta : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    box.write("steps.py", R"(import os, time
for step in range(1, 6000):
    print(f"step {step}/36000")
    time.sleep(0.1)
    if os.path.exists("stop"): break
)");
  }
};

TEST_F(SlurmEta, ABatchJobIsWarnedOfItsTrueLimitAndWatchSeesAnExtension) {
  box.write("job.sh", R"sh(#!/bin/bash
sleep 3
export SLURM_JOB_END_TIME=$((EPOCHSECONDS + 60)) # as under a soft limit
perfcast run --eta --progress 'step (\d+)/(\d+)' -- srun python3 steps.py
)sh");
  output(R"sh(job=$(sbatch --parsable -N2 -n2 --time=10 --output=log job.sh)
await 'grep -qs "overrun its Slurm limit of 10m 00s .* it needs --time=" log'
perfcast watch --json > before
scontrol update JobId=$job TimeLimit=2-00:00:00
perfcast watch --json > after
touch stop; await '[[ $(mine State) == COMPLETED ]]')sh");
  const Json before = Json::parse(box.read("before"))["jobs"].at(0);
  EXPECT_GT(before["limit"], 500);
  EXPECT_LT(before["limit"], 599);  // The allocation began before the run.
  EXPECT_THAT(before["overrun"], testing::AnyOf("likely", "certain"));
  EXPECT_EQ(Json::parse(box.read("after"))["jobs"].at(0)["overrun"], "no");
  EXPECT_EQ(box.json("perfcast show --json")["ranks"], 2);
}

TEST_F(SlurmEta, AnSrunThatMakesItsOwnAllocationIsWarnedToo) {
  output(R"sh(perfcast run --eta --progress 'step (\d+)/(\d+)' -- srun --time=7 python3 steps.py > log 2>&1 &
await 'grep -qs overrun log'; touch stop; wait $!)sh");
  EXPECT_THAT(box.read("log"), testing::HasSubstr("overrun its Slurm limit of 7m 00s"));
}

}  // namespace
}  // namespace perfcast::tests

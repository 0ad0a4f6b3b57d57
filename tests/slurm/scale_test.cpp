// `scale` in short jobs on the pretend nodes.
#include "tests/slurm/cluster_test.h"

namespace perfcast::tests {
namespace {

using ScaleInJobs = ClusterTest;

// The times are 4300, 2600 and 2200 seconds, and the cluster has no 64 CPUs.
TEST_F(ScaleInJobs, EachCountGetsItsOwnJobAndOneThatIsTooLargeEndsNoOther) {
  box.copy("forecast/probe_programs/turning.c");
  const Json said = Json::parse(output(R"(perfcast-cc -O1 turning.c -o turning
    perfcast scale --json --ranks 1,2,4,64 --also 3 --deadline 1h --max-probe 3m --precision 50% \
      --sbatch '--time=1-0 --signal=B:USR1@600 --export=NONE' -- srun ./turning 50000 80 6)"));
  ASSERT_EQ(said["counts"].size(), 5) << said;
  for (const int ranks : {1, 2, 4}) {
    const Json& count = said["counts"][ranks - 1];
    const double seconds = 50 * (80.0 / ranks + 6 * ranks);
    EXPECT_EQ(count["cores"], ranks) << count;
    EXPECT_NEAR(count["seconds"], seconds, 0.25 * seconds) << count;
    EXPECT_GT(count["memory_bytes"], 0) << count;
  }
  EXPECT_EQ(said["counts"][2]["basis"], "modelled");
  EXPECT_EQ(said["counts"][4]["basis"], "failed");
  EXPECT_EQ(said["pick"]["ranks"], 2) << said;
  EXPECT_THAT(output("mine TimeLimit | sort -u"), testing::StrEq("4:00\n"));
}

}  // namespace
}  // namespace perfcast::tests

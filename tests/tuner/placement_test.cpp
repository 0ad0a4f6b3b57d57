// perfcast tune on a bare command.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::HasSubstr;

TEST(Placement, StartsFromTheCommandAsTypedAndKeepsWithinItsCores) {
  const Sandbox box;
  const Json trials = box.json(
      "perfcast tune --cores 12 --runs 200 --dry-run --json -- env OMP_NUM_THREADS=2 mpirun --oversubscribe "
      "-np 3 cat -n 5 'a b'")["trials"];
  EXPECT_EQ(trials[0]["params"], Json({{"ranks", 3}, {"threads", 2}, {"binding", "default"}}));
  EXPECT_EQ(
      trials[0]["commands"][0],
      "OMP_NUM_THREADS=2 env 'OMP_NUM_THREADS=2' mpirun -x OMP_NUM_THREADS -n 3 --oversubscribe cat -n 5 "
      "'a b'");
  EXPECT_EQ(trials.size(), 4 * 23);
  for (const Json& trial : trials)
    EXPECT_LE(trial["params"]["ranks"].get<int>() * trial["params"]["threads"].get<int>(), 12);
}

TEST(Placement, NeverStartsAPlainProgramSeveralTimes) {
  const Sandbox box;
  box.write("job", "#!/bin/sh\n[ \"$OMP_NUM_THREADS $OMP_PROC_BIND\" = '2 spread' ]\n");
  const Outcome outcome = box.run("chmod +x job && perfcast tune --cores 2 -- ./job");
  EXPECT_THAT(outcome.err, HasSubstr("only threads and their binding"));
  EXPECT_THAT(outcome.out,
              HasSubstr("Run it with:\n  OMP_NUM_THREADS=2 OMP_PLACES=cores OMP_PROC_BIND=spread ./job\n"));
}

TEST(Placement, EachTrialReadsTheFileOnStandardInput) {
  const Sandbox box;
  box.write("my deck", "five tasks\n");
  box.output("perfcast tune --cores 1 --runs 2 --budget 1s -- tee -a log < 'my deck'");
  EXPECT_THAT(box.read("log"), testing::StartsWith("five tasks\nfive tasks\n"));
  EXPECT_THAT(box.run("echo deck | { sleep 0.2; perfcast tune --cores 1 -- cat; }").err,
              testing::HasSubstr("add < FILE"));
}

TEST(Placement, EveryBindingIsOneThatTheLauncherTakes) {
  const Sandbox box;
  const Json trials =
      box.json("perfcast tune --cores 1 --probe --no-confirm --json -- mpirun true")["trials"];
  EXPECT_EQ(trials.size(), 4);
  for (const Json& trial : trials) EXPECT_EQ(trial["verdict"], "ok") << trial;
}

}  // namespace
}  // namespace perfcast::tests

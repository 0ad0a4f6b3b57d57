// A test beside the private cluster. Others use it at the same time, so each keeps to jobs of its own
// account.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>

#include "tests/support/sandbox.h"

namespace perfcast::tests {

class ClusterTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::getenv("PERFCAST_TEST_CLUSTER")) GTEST_SKIP() << "run it under tests/slurm/cluster";
    box.copy("slurm/functions.sh");
  }
  void TearDown() override {
    if (!IsSkipped()) run("scancel --account=\"$ACCOUNT\"");
  }

  // With the shell functions of functions.sh; any command that fails ends the script.
  Outcome run(const std::string& script) const { return box.run("source functions.sh\n" + script); }
  std::string output(const std::string& script) const { return box.output("source functions.sh\n" + script); }

  Sandbox box;
};

}  // namespace perfcast::tests

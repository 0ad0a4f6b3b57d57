#include "collector/job_environment.h"

#include <gmock/gmock.h>

#include "instrument/trace/environment.h"
#include "tests/support/sandbox.h"

namespace perfcast::collector {
namespace {

// Starts a rank as mpirun would on a node that cannot see the run's folder.
tests::Outcome start_rank(const char* variable) {
  const tests::Sandbox box;
  box.write("agent",
            job_environment("/no/such", {}, {{variable, "/no/such"}}).at("OMPI_MCA_orte_fork_agent"));
  return box.run("set -f; IFS=' '; $(cat agent) echo started");
}

TEST(JobEnvironment, ARankThatCannotBeRecordedRunsButOneThatCannotBeProtectedDoesNot) {
  EXPECT_EQ(start_rank(trace::folder_variable).out, "started\n");
  const tests::Outcome probed = start_rank(trace::overlay_variable);
  EXPECT_EQ(std::tuple(probed.status, probed.out), std::tuple(1, ""));
  EXPECT_THAT(probed.err, testing::HasSubstr("which a probe needs"));
}

}  // namespace
}  // namespace perfcast::collector

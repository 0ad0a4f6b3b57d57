// The switch for a job that skips work: nothing leaves it any more, and its ranks go on talking.
#include "tests/instrument/guard/nodes_test.h"

namespace perfcast::tests {
namespace {

using testing::HasSubstr;

class CutOff : public NodesTest {
 protected:
  std::string cut_off(const std::string& command) const {
    const Outcome outcome = in_folder("timeout 100 $BUILD/tests/cut_off_driver " + command);
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome.out;
  }
};

TEST_F(CutOff, OnlyTheJobsOwnSocketsStillWork) {
  const std::string job = "/usr/bin/python3 $SOURCE/tests/instrument/guard/guard_programs/talking_job.py";
  in_folder(job +
            " serve &> ../service.log & echo $! > ../service.pid; until [ -e ports ]; do sleep 0.02; done");
  EXPECT_EQ(
      cut_off(job),
      "ready\nopen connection fails\nopen local connection fails\nopen datagrams fails\nnew datagrams fails\n"
      "new connection fails\nnew local connection fails\nown connection works\nown pair works\n"
      "own new connection works\nown new local connection works\n");
  EXPECT_EQ(box.output("kill $(cat service.pid); cat user/heard"), "before\n");
}

TEST_F(CutOff, RanksOnOtherNodesGoOnAndAnotherLaunchStarts) {
  build("mpicc.openmpi", "waiting_ranks.c");
  box.write("job.sh", std::string(open_mpi) + "../program && " + open_mpi + "../program");
  const std::string round = "ready\nready\n2 ranks still talk\n2 ranks still talk\n";
  const std::string output = cut_off("bash ../job.sh");
  EXPECT_EQ(std::ranges::count(output, '2'), 4) << output;
  EXPECT_EQ(output.size(), 2 * round.size()) << output;
}

TEST_F(CutOff, AJobThatWritesToARealPipeIsNotCutOff) {
  EXPECT_THAT(in_folder("mkfifo pipe").err, "");
  EXPECT_THAT(cut_off("sh -c 'exec 3<> pipe; echo ready; until [ -e cut ]; do sleep 0.02; done'"),
              HasSubstr("writes to the pipe"));
  EXPECT_EQ(in_folder("rm cut").status, 0);
  EXPECT_THAT(cut_off("sh -c 'echo ready; until [ -e cut ]; do sleep 0.02; done' 7<> pipe"),
              HasSubstr("writes to the pipe"));
}

}  // namespace
}  // namespace perfcast::tests

// Every rank starts under the guard, or not at all.
#include "tests/instrument/guard/nodes_test.h"
#include "tests/support/json.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class GuardedNodes : public NodesTest, public testing::WithParamInterface<bool> {
 protected:
  std::string mpirun() const { return GetParam() ? hydra : open_mpi; }

  void expect_refusal(const std::string& job, const std::string& cause) {
    box.write("job.sh", job);
    const Outcome outcome = predict("-- bash ../job.sh");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("cannot guard this job"), HasSubstr(cause),
                                   HasSubstr("--in-place"), HasSubstr("a copy of the folder")));
    EXPECT_EQ(survivors(), "");
  }
};

INSTANTIATE_TEST_SUITE_P(Under, GuardedNodes, testing::Bool(),
                         [](const auto& test) { return test.param ? "Hydra" : "OpenMpi"; });

TEST_P(GuardedNodes, StaticRanksShareTheirChangesAndMakeNone) {
  box.write("main.c",
            "#include <stdio.h>\nint main(void) { return fputs(\"a rank\\n\", fopen(\"log\", \"a\")) < 0; }");
  box.output("cc -static main.c -o static");
  EXPECT_THAT(probe_and_compare(mpirun() + "../static"), HasSubstr("./log 644 old log\na rank\na rank\n"));
}

TEST_P(GuardedNodes, RanksRunAProgramAndInAFolderThatTheJobHasMade) {
  EXPECT_THAT(
      probe_and_compare("mkdir run; cd run; cp /bin/touch mark; " + mpirun() + "./mark made; rm mark"),
      HasSubstr("./run/made 644"));
}

TEST_P(GuardedNodes, EachNodeMakesItsOwnLocalFolderAndFindsItAgain) {
  if (!can_make_namespaces()) GTEST_SKIP() << "needs root";
  box.output("mkdir local disk-127.0.0.{2,3}");
  box.write("on_login", "mount --bind disk-$NODE local");
  box.write("make.sh", "mkdir ../local/work && echo $NODE > ../local/work/name");
  box.write("read.sh", "[ $(cat ../local/work/name) = $NODE ] && echo found");
  EXPECT_THAT(probe(mpirun() + "sh ../make.sh; " + mpirun() + "sh ../read.sh"),
              testing::StartsWith("found\nfound\n"));
  EXPECT_EQ(box.output("find disk-* local -mindepth 1"), "");
}

TEST_P(GuardedNodes, WhatAStepLeavesInANodesMemoryIsThereForTheNext) {
  const std::string file = "/dev/shm/" + box.folder().parent_path().filename().string();
  if (!can_make_namespaces()) GTEST_SKIP() << "needs root";
  box.output("mkdir shm-127.0.0.{2,3}");
  box.write("on_login", "mount --bind shm-$NODE /dev/shm");
  start_daemon(R"(unshare --mount sh -c 'for at in shm-*; do mount -t tmpfs none $at; done; exec "$@"' sh)");
  box.write("step.sh", "[ -e " + file + " ] && cat " + file + " || echo $NODE > " + file);
  EXPECT_THAT(probe(mpirun() + "sh ../step.sh; " + mpirun() + "sh ../step.sh | sort"),
              testing::StartsWith("127.0.0.2\n127.0.0.3\n"));
  EXPECT_EQ(box.output("find /proc/$(cat daemon.pid)/root/$PWD/shm-* -mindepth 1"), "");
}

TEST_P(GuardedNodes, ANodeWithoutPerfcastStartsNoRank) {
  if (!can_make_namespaces()) GTEST_SKIP() << "needs root";
  install_a_copy();
  box.write("on_login", "[ $NODE = 127.0.0.2 ] || mount -t tmpfs none prefix");
  expect_refusal(mpirun() + "sh -c 'echo lost > results; sleep 300' > output 2>&1; true",
                 "cannot see " + (box.folder() / "prefix").string());
}

TEST_P(GuardedNodes, ANodeWithoutTheStoreStartsNoRank) {
  if (!can_make_namespaces()) GTEST_SKIP() << "needs root";
  box.output("mkdir store");
  setup += "export PERFCAST_STORE=$TOP/store; ";
  box.write("on_login", "mount -t tmpfs none store");
  expect_refusal(mpirun() + "sh -c 'echo lost > results'", "cannot see the store");
}

TEST_P(GuardedNodes, ANodeWithoutPtraceStartsNoRank) {
  build("cc", "without_ptrace.c");
  start_daemon("./program");
  expect_refusal(mpirun() + "sh -c 'echo lost > results'", "ptrace is not allowed");
}

TEST_P(GuardedNodes, NothingIsLeftAfterAKill) {
  box.write("job.sh", mpirun() + "sh -c 'echo lost > results; echo > $TOP/started; sleep 300'");
  const std::string before = snapshot();
  in_folder("mkfifo ../started; perfcast predict -- bash ../job.sh & read -r < ../started; kill -9 $!");
  EXPECT_EQ(survivors(), "");
  EXPECT_EQ(snapshot(), before);
}

using GuardedOpenMpi = NodesTest;

TEST_F(GuardedOpenMpi, TheDaemonsOwnFilesAreGuardedWhateverAgentTheUserNames) {
  EXPECT_THAT(probe(std::string(open_mpi) + "--mca orte_fork_agent env --output-filename out touch made"),
              AllOf(HasSubstr("./made 644"), HasSubstr("./out/1/rank.1/stdout")));
}

// As under PBS, where no command line names the daemon.
TEST_F(GuardedOpenMpi, RanksAreGuardedWhereTheirDaemonIsNot) {
  box.output("cp $(command -v orted) bin/other-daemon; cp bin/ssh bin/agent");
  std::string launch = open_mpi;
  launch.replace(launch.find("bin/ssh"), sizeof "bin/ssh" - 1,
                 "bin/agent --mca plm_rsh_no_tree_spawn 1 --mca orte_launch_agent $TOP/bin/other-daemon");
  EXPECT_THAT(probe(launch + "sh -c 'echo rank >> log'"), HasSubstr("./log 644 old log\nrank\nrank\n"));
}

// It takes no loopback interface, so the nodes get a network of their own.
TEST_F(GuardedOpenMpi, Version5StartsItsRanksUnderTheGuard) {
  if (!can_make_namespaces() || !std::filesystem::exists(build_folder() / "open-mpi-5"))
    GTEST_SKIP() << "needs root, and Open MPI 5 installed in build/open-mpi-5";
  box.write(
      "network.sh",
      R"(ip link set lo up; ip link add near type veth peer name far; ip address add 10.9.0.1/24 dev near
    ip link set near up; ip link set far up; exec "$@")");
  start_daemon("unshare --net sh network.sh");
  launcher = "nsenter --net=/proc/$(cat $TOP/daemon.pid)/ns/net ";
  // It warns of setpgid where its child wins a race, and may hang, also without Perfcast, if a rank ends at
  // once.
  EXPECT_THAT(probe_and_compare("$BUILD/open-mpi-5/bin/mpirun --map-by :oversubscribe --bind-to none "
                                "--prtemca prte_do_not_resolve 1 "
                                "--prtemca plm_ssh_agent $TOP/bin/ssh --host 127.0.0.2,127.0.0.3 -np 2 sh -c "
                                "'echo ${NODE:+rank} >> log; sleep 1' 2>&1 | sed /setpgid/d"),
              HasSubstr("./log 644 old log\nrank\nrank\n"));
}

TEST_F(GuardedOpenMpi, APlainSshDoesNotRunAndLeavesNoLimit) {
  const Json said = answer_for("ssh 127.0.0.2 \"echo lost > $PWD/results\"");
  EXPECT_EQ(said["held_back"], Json{"ssh"});
  EXPECT_EQ(said["complete"], false);
}

}  // namespace
}  // namespace perfcast::tests

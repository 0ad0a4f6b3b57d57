// A job that ends in its probe gets a limit only if that was its true end. The guard's time is not the job's.
#include "tests/instrument/guard/guard_test.h"
#include "tests/support/json.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class HonestEnd : public GuardTest {
 protected:
  static void expect_no_limit(const Json& said, const std::string& doubt) {
    EXPECT_EQ(said.at("complete"), false);
    EXPECT_GT(said.at("seconds").get<double>(), 0);
    for (const char* field : {"high", "request", "request_seconds"})
      EXPECT_TRUE(said.at(field).is_null()) << field;
    EXPECT_THAT(said.at("doubts").dump(), HasSubstr(doubt));
  }
};

TEST_F(HonestEnd, AFailedStepLeavesNoLimit) {
  box.output("cp /bin/ls solver; echo 'int main(void) { *(volatile int*)0 = 0; }' | cc -x c - -o crasher");
  for (const auto& [script, doubt] :
       {std::pair{"../solver missing; echo done", "solver exited with status 2"},
        {"../solver missing | tee log; sleep 0.4", "solver exited with status 2"},
        {"../crasher; sleep 0.4", "crasher was killed by signal 11"},
        {"./absent; sleep 0.4", "could not start a command"},
        {"sleep 60 < missing; echo done", "exited with status 1"},
        {"grep -q ready log && sleep 60; echo done", "grep exited with status 1"},
        {"(cd absent && sleep 60); cp log copy", "cd found no absent"},
        {"awk 1 missing; gzip -c log > /dev/null; echo done", "awk exited with status 2"},
        {"bash -c 'sleep 60 < missing; echo inner'; echo outer", "exited with status 1"},
        {"/usr/bin/python3 -c 'import multiprocessing as m; p = m.Process(target=lambda: 1 / 0); p.start(); "
         "p.join()'",
         "a child of python3 exited with status 1"},
        {"mpirun -np 2 ../solver missing; true", "solver exited"}}) {
    SCOPED_TRACE(script);
    expect_no_limit(answer_for(script), doubt);
  }
}

TEST_F(HonestEnd, AScriptIsAShellWhateverItsName) {
  box.write("run", "#!/bin/sh\nsleep 60 < missing\ngrep -q ready log && sleep 60\necho done\n");
  box.output("chmod +x run");
  expect_no_limit(Json::parse(predict("--json -- ../run").out), "grep exited with status 1");
}

TEST_F(HonestEnd, ATestThatSaysNoIsNoFailure) {
  for (const char* script :
       {"grep -q restart log && exit; sleep 0.1", "sleep 0.1; grep -q ERROR log && exit 1; echo fine",
        "mkdir out; x=$(command -v absent); y=$(sh -c 'cmp -s log input'); sleep 0.3",
        "sleep 0.1; rm *.tmp; echo done",
        "/usr/bin/python3 -c 'import ctypes.util; ctypes.util.find_library(\"absent\")'",
        "printf '#!/bin/sh\\n./absent; true' > configure; chmod +x configure; ./configure",
        "yes | head -n 1; sleep 300 & kill $!; wait", "exec > >(tee log); echo work", "true"}) {
    const Json said = answer_for(script);
    EXPECT_EQ(said.at("complete"), true) << script << said.at("doubts");
    EXPECT_EQ(said.at("request"), "00:01:00") << script;
  }
}

TEST_F(HonestEnd, AJobInTheBackgroundLeavesNoLimit) {
  for (const char* flags : {"", "--in-place"}) {
    const Json said = answer_for("nohup sleep 60 &", flags);
    expect_no_limit(said, "sleep still running");
    EXPECT_LT(said.at("seconds").get<double>(), said.at("probe_seconds").get<double>() - 0.4);
    EXPECT_EQ(survivors(), "");
  }
}

TEST_F(HonestEnd, AFullScratchDiskIsNamedAsTheProbesDoing) {
  if (!can_make_namespaces()) GTEST_SKIP() << "needs root";
  box.output("mkdir small");
  box.write("small.sh", "mount -t tmpfs -o size=4m none $TOP/small; PERFCAST_STORE=$TOP/small exec \"$@\"");
  launcher = "unshare --mount sh ../small.sh ";
  for (const char* script : {"head -c 9000000 /dev/zero > ../small/results; true",
                             "/usr/bin/python3 -c 'import os\ntry: open(\"../small/x\", \"w\").write(\"x\" * "
                             "9000000)\nexcept OSError: os.remove(\"../small/x\")'"}) {
    SCOPED_TRACE(script);
    expect_no_limit(answer_for(script), "the probe may be the cause: it keeps the job's files in");
  }
}

TEST_F(HonestEnd, TheTextShowsTheLastLinesAndNoRequest) {
  const Outcome outcome = predict("-- sh -c 'seq 100; /usr/bin/python3 -c \"exit(3)\"; echo all done'");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("will take at least"), HasSubstr("python3 exited with status 3"),
                                 HasSubstr("no limit can be given"), Not(HasSubstr("--time"))));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("  100\n  all done\n"), Not(HasSubstr("  50\n"))));
}

TEST_F(HonestEnd, AFinishedJobIsToldThatItsResultsWereDiscarded) {
  EXPECT_THAT(predict("-- touch made").out, AllOf(HasSubstr("results were discarded"), HasSubstr("--time=")));
  EXPECT_THAT(in_folder("perfcast predict --in-place -- touch made && ls made").out,
              AllOf(Not(HasSubstr("discarded")), HasSubstr("made\n")));
}

TEST_F(HonestEnd, WithoutPtraceOnlyAProbeInPlaceWorks) {
  build("cc", "without_ptrace.c");
  launcher = "../program ";
  const Outcome outcome = predict("-- touch made");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("ptrace is not allowed"), HasSubstr("--in-place")));
  EXPECT_THAT(in_folder("../program perfcast doctor").out, HasSubstr("ptrace is not allowed"));
  EXPECT_EQ(answer_for("true", "--in-place").at("complete"), true);
}

// Against the probe's own length, which a busy machine stretches alike.
TEST_F(HonestEnd, TheTimeOfACopyIsTakenOff) {
  build("cc", "reading_loop.c");
  box.output("head -c 600000000 < <(yes) > big");
  const Json said = answer_for("../program 1 ../big; true");
  EXPECT_LT(said.at("seconds").get<double>(), 0.5 * said.at("probe_seconds").get<double>());
  EXPECT_LT(said.at("high").get<double>(), 0.7 * said.at("probe_seconds").get<double>());
}

// The guard holds it most of the time, and yet it would end no sooner by itself.
TEST_F(HonestEnd, ALimitCoversAJobThatWaitsForAClockWhileItIsHeld) {
  const Json said = answer_for(
      "/usr/bin/python3 -c 'import os, time\nend = time.time() + 1\nwhile time.time() < end: "
      "os.stat(\"log\")'");
  EXPECT_GT(said.at("high").get<double>(), 1);
  EXPECT_GT(said.at("request_seconds").get<double>(), 1);
}

}  // namespace
}  // namespace perfcast::tests

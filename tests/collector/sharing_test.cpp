// A store that several nodes, users and commands use at once.
#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class SharedStore : public testing::Test {
 protected:
  size_t count() const { return box.json("perfcast runs --json")["runs"].size(); }

  Sandbox box;
};

TEST_F(SharedStore, WritersThatAreSuspendedPastTheirLockLoseNothing) {
  const Outcome outcome = box.run("python3 \"$SOURCE\"/tests/collector/suspended_writers.py 16");
  if (outcome.status == 77) GTEST_SKIP() << "cannot make pretend nodes";
  EXPECT_EQ(outcome.status, 0) << outcome;
}

// Removing the lock by hand is a takeover too.
TEST_F(SharedStore, AWriterThatHasLostTheLockAtAnyCallIsWholeOrRefused) {
  box.write("each_call.sh", R"sh(cc -shared -fPIC "$SOURCE"/tests/collector/stop_at_call.c -o stop.so -ldl
printf 'n,time\n1,2\n3,4\n' > rows.csv
perfcast import first rows.csv --store clean && perfcast run --store clean -- true
for ((call = 1; ; call++)); do
  rm -rf .perfcast stopped; cp -r clean .perfcast
  LD_PRELOAD=./stop.so STOP_AT=$call STOP_MARK=stopped perfcast import slow rows.csv 2>> refusals & slow=$!
  until grep -qs 'State:.[TZ]' /proc/$slow/status || [ ! -e /proc/$slow ]; do sleep 0.002; done
  [ -e stopped ] || break
  rm -f .perfcast/lock
  perfcast import quick rows.csv || exit
  kill -CONT $slow
  wait $slow && wanted=7 || wanted=5
  [ $(perfcast runs --json | grep -c '"id"') = $wanted ] || { echo "wrong after call $call" >&2; exit 1; }
done)sh");
  box.output("bash each_call.sh");
  EXPECT_THAT(box.read("refusals"), HasSubstr("took over .perfcast while this one was suspended"));
  EXPECT_EQ(box.output("grep -v 'took over\\|same command again' refusals || true"), "");
}

TEST_F(SharedStore, ACommandThatWaitsSaysForWhomAfterASecond) {
  box.output("mkdir .perfcast && ln -s boot.1.4711.5@node12 .perfcast/lock");
  const std::string nanoseconds = box.output(R"sh(start=$(date +%s%N); perfcast runs > out 2> err &
for _ in {1..600}; do [ -s err ] || sleep 0.05; done
echo $(($(date +%s%N) - start)); rm .perfcast/lock; wait $!)sh");
  EXPECT_GT(std::stod(nanoseconds), 0.9e9);
  EXPECT_THAT(box.read("err"), AllOf(HasSubstr("process 4711 on node12"), HasSubstr("of user ")));
}

TEST_F(SharedStore, CompletionTakesNoLockAndWritesNothing) {
  const std::string state = "find .perfcast -printf '%p %T@ %s\\n'";
  box.output("perfcast run --app stored -- true; perfcast runs; perfcast run --app waiting -- true");
  for (const char* lock : {"true", "ln -s elsewhere .perfcast/lock"}) {
    const std::string before = box.output(lock + ("; " + state));
    EXPECT_THAT(box.output("timeout 20 perfcast completion -- runs ''"),
                HasSubstr("stored\tapp\nwaiting\tapp"));
    EXPECT_THAT(box.output("timeout 20 perfcast completion -- show ''"),
                AllOf(HasSubstr("\tstored"), HasSubstr("\twaiting")));
    EXPECT_EQ(box.output(state), before);
  }
}

TEST_F(SharedStore, ADatabaseThatIsCutIsRefusedAndLeftAsItIs) {
  box.output("perfcast run -- true; perfcast runs; cp .perfcast/runs.db whole; perfcast run -- true");
  for (const std::string size : {"0", "1", "50", "4096", "-4096", "-1"}) {
    box.output("cp whole cut; truncate -s " + size + " cut; cp cut .perfcast/runs.db");
    const Outcome outcome = box.run("perfcast runs");
    EXPECT_EQ(outcome.status, 1) << size;
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("runs.db"), HasSubstr("restore it"))) << size;
    box.output("cmp cut .perfcast/runs.db");
  }
  box.output("cp whole .perfcast/runs.db");
  EXPECT_EQ(count(), 2);
}

TEST_F(SharedStore, EveryFileAndFolderFollowsTheUmask) {
  box.write("s.toml", "command = 'true {n}'\nparameters = { n = { min = 1, max = 8 } }");
  const std::string use = "perfcast sweep s.toml; perfcast train s; perfcast run -- true; ";
  box.output("umask 077; " + use + "mv .perfcast private");
  EXPECT_EQ(box.output("find private -perm /077"), "");
  box.output("umask 002; " + use + "perfcast merge private --store merged");
  EXPECT_EQ(box.output("find .perfcast merged ! -perm 664 ! -perm 775"), "");
}

TEST_F(SharedStore, ANewStoreIgnoresItselfInGitWhoeverMakesIt) {
  box.write("s.toml", "command = 'true {n}'\nparameters = { n = [1] }");
  box.write("t.csv", "n,time\n1,1\n2,2\n3,3\n4,4\n5,5\n6,6\n7,7\n8,8\n9,9\n");
  box.output("perfcast import t t.csv --store other");
  for (const std::string line : {"perfcast run -- true", "perfcast run -- rm -r .perfcast",
                                 "perfcast import t t.csv", "perfcast sweep s.toml", "perfcast merge other",
                                 "perfcast learn --table t.csv", "mkdir .perfcast; perfcast runs"}) {
    box.output("rm -rf .perfcast; " + line);
    EXPECT_EQ(box.output("cat .perfcast/.gitignore"), "*\n") << line;
  }
  box.output("rm .perfcast/.gitignore; perfcast run -- true; perfcast run --store . -- true");
  EXPECT_EQ(box.output("find . -name .gitignore"), "./other/.gitignore\n");
}

}  // namespace
}  // namespace perfcast::tests

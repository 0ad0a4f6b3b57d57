// No command writes over its input, a store, or a stranger's file of a default name.
#include <gmock/gmock.h>

#include <array>
#include <sstream>

#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::HasSubstr;

class OutputFiles : public testing::Test {
 protected:
  OutputFiles() {
    box.output(here(R"(
      (echo n,time; for n in $(seq 12); do echo $n,$n; done) > times.csv
      echo '1 0 0 10 1 -1 -1 1 100 -1 1 1 -1 -1 -1 -1 -1 -1' > log
      perfcast import heat times.csv && perfcast train heat --out heat.model && perfcast run -- true && perfcast runs)"));
  }

  static std::string here(const std::string& line) { return "unset PERFCAST_STORE; " + line; }

  // It is refused, and no file changes or appears.
  void expect_refused(const std::string& line, const std::string& cause) const {
    const std::string listing = "find . -type f -exec cksum {} + | sort";
    const std::string before = box.output(listing);
    const Outcome outcome = box.run(here(line));
    EXPECT_EQ(outcome.status, 2) << line << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(cause)) << line;
    EXPECT_EQ(box.output(listing), before) << line;
  }

  Sandbox box;
};

constexpr std::array writers = {"perfcast train heat --out ",
                                "perfcast train heat --keep-list ",
                                "perfcast learn --table times.csv --out ",
                                "perfcast show --trace ",
                                "perfcast report heat -o ",
                                "perfcast jobs train log --out ",
                                "perfcast jobs evaluate log --out ",
                                "perfcast jobs simulate log --out ",
                                "perfcast jobs simulate log --report "};

TEST_F(OutputFiles, AnInputIsSparedUnderEverySpelling) {
  box.output("ln -s times.csv soft; ln times.csv hard; mkdir sub; ln -s .. sub/up");
  for (const std::string out : {"times.csv", "./times.csv", "\"$PWD\"//times.csv", "sub/../times.csv",
                                "sub/up/times.csv", "soft", "hard"})
    expect_refused("perfcast learn --table times.csv --out " + out,
                   "--out would overwrite the table times.csv");
  expect_refused("perfcast learn --table soft --out times.csv", "would overwrite");
  expect_refused("perfcast jobs train - --out log < log", "the log on standard input");
  expect_refused("perfcast jobs evaluate log >> log", "would be added to the log");
  expect_refused("perfcast train heat --from heat.model --out heat.model", "the model heat.model");
}

TEST_F(OutputFiles, AStudysFilesAreSparedBeforeAnyTrialRuns) {
  box.write("study.toml", "command = 'sh ./solve.sh < mesh{n}.dat'\ncandidates = 'sizes.csv'\n");
  box.output(
      "echo 'touch ran' > solve.sh; echo 1 | tee mesh1.dat mesh2.dat; printf 'n\\n1\\n2\\n' > sizes.csv");
  for (const std::string out : {"study.toml", "sizes.csv", "solve.sh", "mesh2.dat"})
    expect_refused("perfcast learn study.toml --out " + out, "would overwrite the study");
}

TEST_F(OutputFiles, NoCommandWritesIntoAStore) {
  box.output("ln .perfcast/runs.db hard; ln -s .perfcast/models shelf; ln -s .perfcast/lock dangling");
  for (const std::string writer : writers) {
    for (const std::string out : {".perfcast/runs.db", "hard"}) expect_refused(writer + out, "a store");
    for (const std::string out : {"shelf/heat/x.model", "dangling"})
      expect_refused(writer + out, "into the store");
  }
}

TEST_F(OutputFiles, AStoreMayShareItsFolderWithTheUsersFiles) {
  box.output("mv .perfcast mine && cd mine && perfcast train heat --store . --out models.bin");
  std::istringstream entries(box.output("ls -A mine | grep -v -e models.bin -e .gitignore"));
  for (std::string entry; entries >> entry;)
    expect_refused("e=mine/" + entry + "; perfcast jobs train log --out $e$(test -d $e && echo /x)", "store");
  box.output("mv mine/runs.db elsewhere; : > mine/runs.db");
  expect_refused("perfcast train heat --store mine --out mine/runs.db", "into the store");
}

TEST_F(OutputFiles, NoCommandWritesOverAKeyInAStoreOfAnyName) {
  box.output("mv .perfcast mine; echo 0123456789abcde > mine/key.$(id -u)");
  expect_refused("perfcast train heat --store mine --out mine/key.$(id -u)", "into the store");
  // Another user's, not yet made, in a store that is not in use.
  expect_refused("perfcast jobs train log --out mine/key.4711", "into the store");
  box.output("perfcast train heat --store mine --out mine/key.model");
  box.output("perfcast train heat --store mine --out key.4711");
}

TEST_F(OutputFiles, WhatCannotBeWrittenIsRefusedFirst) {
  for (const std::string writer : writers) {
    expect_refused(writer + "no/such", "folder does not exist");
    expect_refused(writer + ".", "it is a folder");
  }
  expect_refused("perfcast train heat --out x --keep-list ./x", "name the same file");
  box.output(here("perfcast train heat --out /dev/null --keep-list /dev/null"));
}

TEST_F(OutputFiles, TheDefaultNameReplacesOnlyAnEarlierReport) {
  box.write("report.html", "<title>My thesis</title>");
  expect_refused("perfcast report heat", "report.html is there already");
  box.output(here("perfcast report heat -o report.html && perfcast report heat"));
}

TEST_F(OutputFiles, TheFeedSparesAModelThatIsNotItsOwn) {
  box.output("perfcast jobs train log --out jobs.model");
  // Without Slurm's commands on the PATH, no controller can be reached.
  const std::string serve = R"(PATH= "$BUILD"/bin/perfcast jobs serve --apply --state .)";
  expect_refused(serve + " --model jobs.model", "would overwrite the model");
  box.write("jobs.model", "notes");
  expect_refused(serve, "is there already");
}

TEST_F(OutputFiles, AReplacedFileKeepsItsMode) {
  for (const std::string writer : writers) {
    EXPECT_EQ(box.output(here("umask 022; echo old > out; chmod 600 out; " + writer +
                              "out > /dev/null; stat -c %a out; rm out")),
              "600\n")
        << writer;
  }
  EXPECT_EQ(box.output(here("chmod 664 .perfcast/models/heat/*.model; umask 077; perfcast train heat > "
                            "/dev/null; stat -c %a .perfcast/models/heat/*.model")),
            "664\n");
}

TEST_F(OutputFiles, StandardOutputIsAddedToAndNotReplaced) {
  EXPECT_THAT(box.output("echo earlier > all; perfcast jobs evaluate log --out /dev/stdout >> all; cat all"),
              testing::StartsWith("earlier\njob,predicted\n1,100\nlog: 1 job"));
}

}  // namespace
}  // namespace perfcast::tests

#include <gmock/gmock.h>

#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr const char* clean = "layout,n,time\nrows,007,1.5\nrows,007,1.5\nblocks,2.5,90\nrows,4,\n";

class Import : public testing::Test {
 protected:
  int add(const std::string& table, const std::string& flags = "") const {
    box.write("t.csv", table);
    return box.json("perfcast import app t.csv --json " + flags)["added"];
  }

  Sandbox box;
};

TEST_F(Import, ExportGivesTheTableBack) {
  EXPECT_EQ(add(clean), 4);
  EXPECT_EQ(box.output("perfcast export app"), clean);
  const Json failed = box.json("perfcast runs --json")["runs"].at(3);
  EXPECT_EQ(failed["status"], "failed");
  EXPECT_TRUE(failed["seconds"].is_null());
}

TEST_F(Import, AFileAddsOnlyWhatIsNewHoweverItWasSaved) {
  add(clean);
  EXPECT_EQ(add(clean), 0);
  EXPECT_EQ(
      add("Timings\r\n\r\nTime;N;Layout\r\n1,5;7;rows\r\n1,50;7;rows\r\n0:01:30;2,5;blocks\r\nNA;4;rows\r\n"),
      0);
  EXPECT_EQ(add(std::string(clean) + "rows,7,1.5\n"), 1);
}

TEST_F(Import, RecordedRunsDoNotComeBackTwiceThroughATable) {
  box.output(
      "perfcast run --app app --param n=1 -- true; perfcast run --app app --param n=2 -- false || true");
  EXPECT_EQ(box.json("perfcast export app | perfcast import app - --json")["added"], 0);
}

TEST_F(Import, ABadRowIsNamedAndNothingIsAdded) {
  for (const char* time : {"fast", "-1", "0"}) {
    box.write("t.csv", std::string("n,time\n1,2\n\n2,") + time + "\n");
    const Outcome outcome = box.run("perfcast import app t.csv");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("t.csv:4:"), HasSubstr(time)));
  }
  EXPECT_EQ(box.run("perfcast import app none.csv").status, 2);
  EXPECT_EQ(box.output("ls -A"), "t.csv\n");
}

TEST_F(Import, ARowOfTotalsOrASpreadsheetsErrorIsNotARun) {
  for (const char* word : {"Total", "#DIV/0!"}) {
    box.write("t.csv", std::string("time,n\n2,1\n3,2\n5,") + word + "\n");
    const Outcome outcome = box.run("perfcast import app t.csv");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("t.csv:4:"), HasSubstr(word)));
  }
}

TEST_F(Import, AnotherTimeColumnIsNamedWithAFlag) {
  box.write("t.csv", "n,wall\n1,2\n");
  EXPECT_THAT(box.run("perfcast import app t.csv").err, HasSubstr("--time, from: n, wall"));
  EXPECT_EQ(add("n,wall\n1,2\n", "--time wall"), 1);
}

TEST_F(Import, TwoMachinesAreNeverPooledSilently) {
  add(clean, "--machine first");
  add("n,time\n1,2\n", "--machine second");
  for (const std::string command : {"export", "train"}) {
    const Outcome outcome = box.run("perfcast " + command + " app");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("--machine: first, second"));
  }
  EXPECT_EQ(box.output("PERFCAST_MACHINE=second perfcast export app"), "n,time\n1,2\n");
}

TEST_F(Import, UsersTextStaysText) {
  box.output(
      R"sh(perfcast run --app "x'; DROP TABLE runs; --" --param 'p==cmd()' --param "q=$(printf '\033[2J\377')" -- true)sh");
  EXPECT_THAT(box.output(R"(perfcast export "x'; DROP TABLE runs; --")"), HasSubstr("'=cmd()"));
  EXPECT_THAT(box.output("perfcast runs"), HasSubstr("q=?[2J"));
  EXPECT_EQ(box.json("perfcast runs --json")["runs"].at(0)["params"]["p"], "=cmd()");
}

}  // namespace
}  // namespace perfcast::tests

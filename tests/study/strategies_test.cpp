// What every search strategy must do, through the command line.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <set>

#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::HasSubstr;

class EveryStrategy : public testing::TestWithParam<const char*> {
 protected:
  Outcome search(const std::string& arguments) const {
    return box_.run(fmt::format("perfcast {} --json {}", GetParam(), arguments));
  }

  // Whatever the exit status, which says whether there was enough for a winner or a model.
  Json trials(const std::string& arguments) const {
    const Outcome outcome = search(arguments);
    EXPECT_LT(outcome.status, 2) << outcome;
    Json found = Json::parse(outcome.out).at("trials");
    std::set<std::string> different;
    for (const Json& trial : found) different.insert(trial["params"].dump());
    EXPECT_EQ(different.size(), found.size());
    return found;
  }

  // Row i has the time i + 1, unless it fails.
  void write_table(int rows, int one_works_in = 1) const {
    std::string text = "a,b,time\n";
    for (int i = 0; i < rows; ++i)
      text += fmt::format("{},w{},{}\n", i / 4, i % 4, i % one_works_in == 0 ? std::to_string(i + 1) : "");
    box_.write("t.csv", text);
  }

  Sandbox box_;
};

TEST_P(EveryStrategy, RunsEachPointOfATinySpaceOnce) {
  for (const int rows : {1, 2, 3, 17}) {
    write_table(rows);
    EXPECT_EQ(trials("--table t.csv --runs 50").size(), rows);
    EXPECT_EQ(trials("--table t.csv --runs 50 --parallel 4").size(), rows);
  }
}

TEST_P(EveryStrategy, KeepsToItsRunsAndReportsTheRowsOwnTimes) {
  write_table(200);
  EXPECT_EQ(trials("--table t.csv --runs 1").size(), 1);
  const Json found = trials("--table t.csv --runs 25 --parallel 3");
  EXPECT_EQ(found.size(), 25);
  for (const Json& trial : found)
    EXPECT_EQ(trial["value"],
              trial["params"]["a"].get<int>() * 4 + trial["params"]["b"].get<std::string>()[1] - '0' + 1);
}

TEST_P(EveryStrategy, KeepsToItsTime) {
  write_table(200);
  double sum = 0;
  for (const Json& trial : trials("--table t.csv --runs 200 --budget 1000"))
    sum += trial["value"].get<double>();
  EXPECT_LE(sum, 1000);
  EXPECT_GE(sum, 600);
}

TEST_P(EveryStrategy, IsRepeatableByItsSeed) {
  write_table(200);
  const Json first = trials("--table t.csv --runs 15 --seed 1");
  EXPECT_EQ(trials("--table t.csv --runs 15 --seed 1"), first);
  EXPECT_NE(trials("--table t.csv --runs 15 --seed 2"), first);
}

TEST_P(EveryStrategy, GoesOnWhereNineTrialsOfTenFail) {
  write_table(200, 10);
  const Json found = trials("--table t.csv --runs 60");
  EXPECT_EQ(found.size(), 60);
  for (const Json& trial : found) EXPECT_EQ(trial["value"].is_null(), trial["status"] == "failed");
  EXPECT_THAT(box_.run(fmt::format("perfcast {} --table t.csv --runs 60", GetParam())).out,
              testing::ContainsRegex("[0-9]+ failed"));
}

TEST_P(EveryStrategy, FailsWhenEveryTrialDoes) {
  box_.write("t.csv", "a,time\n1,\n2,\n3,\n");
  EXPECT_EQ(search("--table t.csv --runs 3").status, 1);
}

TEST_P(EveryStrategy, NeverRunsWhatIsForbiddenInASpaceTooLargeToList) {
  box_.write("s.toml", R"toml(command = "echo {a} {b} {c} {rate} {word} >> ran; echo $(( {a} + {b} + 1 ))"
constraints = ["a + b == 1000", "word != 'x' or c % 2 == 0"]
[parameters]
a = { min = 1, max = 1000 }
b = { min = 1, max = 1000 }
c = { min = 1, max = 1000000, log = true }
rate = { min = 1e-9, max = 1e-3, log = true }
word = ["x", "y"]
[objective]
pattern = '\d+'
)toml");
  EXPECT_EQ(trials("s.toml --runs 12").size(), 12);
  EXPECT_EQ(box_.output(R"(awk '$1 + $2 != 1000 || ($5 == "x" && $3 % 2) || $4 < 1e-9 || $4 > 1e-3' ran)"),
            "");
  EXPECT_EQ(box_.output("sort -u ran | wc -l"), "12\n");
}

TEST_P(EveryStrategy, RefusesAnEmptySpace) {
  box_.write("s.toml", "command = 'true {a}'\nconstraints = ['a > 2']\n[parameters]\na = [1, 2]\n");
  const Outcome outcome = search("s.toml --runs 3");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("s.toml:2: no configuration is allowed"));
}

TEST_P(EveryStrategy, KilledAtTrialFourOfNineDoesFiveMore) {
  box_.write("s.toml", R"toml(command = """
if [ $(wc -l < ran) = 4 ] && rm trap; then kill -KILL $(cat driver); sleep 60; fi
echo {a} >> ran; echo {a}"""
[parameters]
a = { min = 1, max = 100 }
[objective]
pattern = '^\d+$'
)toml");
  box_.run(
      fmt::format("touch ran trap; sh -c 'echo $$ > driver; exec perfcast {} s.toml --runs 9'", GetParam()));
  const std::string before = box_.read("ran");
  ASSERT_EQ(std::ranges::count(before, '\n'), 4);
  EXPECT_EQ(trials("s.toml --runs 9").size(), 9);
  EXPECT_EQ(box_.output("head -9 ran | sort -u | wc -l; sort -u ran | wc -l"), "9\n9\n");
  const std::string after = box_.read("ran");
  EXPECT_EQ(trials("s.toml --runs 9").size(), 9);
  EXPECT_EQ(box_.read("ran"), after);
}

INSTANTIATE_TEST_SUITE_P(Search, EveryStrategy,
                         testing::Values("sweep", "learn", "tune", "tune --strategy ranking"));

}  // namespace
}  // namespace perfcast::tests

// perfcast tune, as a user runs it.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::HasSubstr;

// The fastest row has tile=6 and unroll=3, and takes 1 s.
constexpr const char* make_table = R"(awk 'BEGIN {
  print "tile,unroll,time"
  for (t = 1; t <= 12; t++) for (u = 1; u <= 8; u++) print t "," u "," 1 + (t - 6) ^ 2 / 4 + (u - 3) ^ 2 / 8
}' > times.csv)";

TEST(Tune, ReplaysATableRepeatablyWithItsOwnValues) {
  const Sandbox sandbox;
  sandbox.output(make_table);
  const Json result = sandbox.json("perfcast tune --table times.csv --seed 3 --json");
  EXPECT_EQ(result["trials"].size(), 50);
  for (const Json& trial : result["trials"]) EXPECT_EQ(trial["status"], "ok");
  EXPECT_EQ(result["best"]["params"], Json({{"tile", 6}, {"unroll", 3}}));
  EXPECT_EQ(result["best"]["value"], 1);
  EXPECT_EQ(result["check_runs"], 0);
  EXPECT_GT(result["importance"]["tile"], result["importance"]["unroll"]);
  EXPECT_EQ(result, sandbox.json("perfcast tune --table times.csv --seed 3 --json"));
  EXPECT_THAT(sandbox.output("perfcast tune --table times.csv --stop-slow"), HasSubstr("stopped early"));
}

TEST(Tune, NamesTheWinningCommandAndItsGainAndThenRunsNothingMore) {
  const Sandbox sandbox;
  sandbox.write("study.toml", R"toml(
app = "counter"
command = "echo run >> runs; echo steps: $(( ({tile} - 3) * ({tile} - 3) + 6 ))"
[parameters]
tile = { min = 1, max = 5 }
[default]
tile = 1
[objective]
pattern = 'steps: ([0-9]+)'
)toml");
  const std::string text = sandbox.output("perfcast tune study.toml");
  EXPECT_THAT(text, HasSubstr("6 with tile=3"));
  EXPECT_THAT(text, HasSubstr("40.0% less than the default (95%: 40.0% to 40.0%)"));
  EXPECT_THAT(text, HasSubstr("(3 - 3)"));

  const std::string runs = sandbox.read("runs");
  const Json result = sandbox.json("perfcast tune study.toml --json");
  EXPECT_EQ(sandbox.read("runs"), runs);
  EXPECT_EQ(result["trials"].size(), 5);
  EXPECT_EQ(result["default"]["value"], 10);
  EXPECT_EQ(result["clear"], true);
}

TEST(Tune, FailsWhenNothingSucceeded) {
  const Sandbox sandbox;
  sandbox.write("times.csv", "tile,time\n1,\n2,\n");
  const Outcome outcome = sandbox.run("perfcast tune --table times.csv --json");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("no trial succeeded"));
  EXPECT_EQ(Json::parse(outcome.out)["best"], nullptr);
}

TEST(Tune, StartsFromAModelAndRefusesOneWithNothingInCommon) {
  const Sandbox sandbox;
  sandbox.output(make_table);
  sandbox.output("perfcast import solver times.csv --machine old && perfcast train solver --out old.model");
  const Json result = sandbox.json("perfcast tune --table times.csv --from old.model --runs 10 --json");
  EXPECT_EQ(result["best"]["value"], 1);
  EXPECT_EQ(result["source"]["machine"], "old");
  EXPECT_EQ(result["source"]["helped"], true);

  sandbox.write("other.csv", "ranks,time\n1,2\n2,1\n");
  const Outcome outcome = sandbox.run("perfcast tune --table other.csv --from solver");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("nothing in common"));
}

}  // namespace
}  // namespace perfcast::tests

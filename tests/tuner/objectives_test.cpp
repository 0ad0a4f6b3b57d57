// Two objectives, measures from JSON files, and exit statuses that count as success.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "study/front.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"
#include "tuner/trade_off.h"

namespace perfcast::tests {
namespace {

using testing::HasSubstr;

// The front is where y is 0 and x is from 2 to 7.
std::pair<double, double> two_costs(const study::Point& point) {
  return {std::abs(point[0] - 2) + point[1] + 1, std::abs(point[0] - 7) + point[1] + 1};
}

TEST(TwoObjectives, TheSearchFindsMostOfTheFrontInAFifthOfTheSpace) {
  const study::Space space(
      {study::Parameter("x", study::Range{0, 19, 1}), study::Parameter("y", study::Range{0, 9, 1})});
  size_t found = 0;
  for (uint64_t seed = 0; seed < 3; ++seed) {
    study::History history({.wall_time = false, .has_second = true});
    tuner::TradeOffSearch search(space, {.seed = seed});
    while (history.trials().size() < 40) {
      const study::Point point = search.ask(history).value().point;
      const auto [first, second] = two_costs(point);
      history.tell(point, {.values = {first}, .second_values = {second}});
    }
    for (const study::Trial* member : study::front_of(history)) {
      found += member->point[1] == 0 && member->point[0] >= 2 && member->point[0] <= 7 ? 1 : 0;
      for (const study::Trial& other : history.trials())
        EXPECT_FALSE(other.value < member->value && other.second_value <= member->second_value);
    }
  }
  EXPECT_GE(found, 14);  // of 18, where chance finds 4
}

TEST(TwoObjectives, AreInTheTextTheReportTheRunsAndTheExports) {
  const Sandbox box;
  box.write(
      "job.sh",
      R"(printf '{"eval": {"top.1": [0, %s]}, "lr": NaN}' $(($1 == 3 ? 1 : $1 * 10)) > $2; echo cost $1; exit 4)");
  box.write("s.toml", R"toml(command = "sh job.sh {x} {trial_dir}/m.json"
success = [4]
[parameters]
x = [1, 2, 3]
[[objective]]
name = "cost"
pattern = 'cost (\d+)'
[[objective]]
name = "accuracy"
json = "{trial_dir}/m.json"
key = "eval.top.1.-1"
maximize = true
)toml");
  EXPECT_THAT(box.output("perfcast tune s.toml"),
              testing::ContainsRegex("cost +accuracy *\n +1 +10 +x=1 *\n +2 +20 +x=2 *\n$"));
  EXPECT_EQ(box.json("perfcast tune s.toml --dry-run --json")["trials"].size(), 3);
  const Json result = box.json("perfcast sweep s.toml --json");
  EXPECT_EQ(result["front"].size(), 2);
  EXPECT_EQ(result["front"][1]["second_value"], 20);
  EXPECT_THAT(box.output("perfcast runs"), HasSubstr("accuracy=20 cost=2"));
  EXPECT_EQ(box.json("perfcast export s --param x=3 --json")["runs"][0]["objectives"],
            Json({{"accuracy", 1}, {"cost", 3}}));
  EXPECT_THAT(box.output("perfcast export s --format t4"), HasSubstr(R"({"name": "accuracy", "value": 20,)"));
  EXPECT_THAT(box.output("perfcast export s | tee t.csv"),
              testing::StartsWith("x,time,objective:accuracy,objective:cost\n"));
  EXPECT_EQ(box.json("perfcast tune --table t.csv --time objective:cost --json")["best"]["params"],
            Json({{"x", 1}}));
  EXPECT_THAT(box.output("perfcast report s -o r.html && cat r.html"),
              HasSubstr("The front of its two objectives has 2 trials"));
}

TEST(JsonMeasure, TakesOnlyWhatThisRunHasWritten) {
  const Sandbox box;
  box.write("job.sh", R"(case $1 in
1) printf '{"loss": 9}\n{"loss": 0.5}\r\n\n{"done": true}\n' >> log ;;
2) ;;
3) echo '{"done": true}' >> log ;;
4) printf '{"loss": 1}\n{"loss": NaN}\n' >> log ;;
5) printf '\357\273\277{\n "loss": "2e-1"\n}' > log ;;
6) echo '{"loss": ' > log ;;
7) exit 1 ;;
esac)");
  box.write("s.toml",
            "command = 'sh job.sh {x}'\nsuccess = 2\n[parameters]\nx = { min = 1, max = 7 "
            "}\n[objective]\njson = 'log'\nkey = 'loss'\n");
  const Json result = box.json("perfcast sweep s.toml --json");
  std::vector<std::string> found;
  for (const Json& trial : result["trials"])
    found.push_back(trial["verdict"] == "ok" ? trial["value"].dump() : trial["verdict"].get<std::string>());
  EXPECT_THAT(found,
              testing::ElementsAre("0.5", "no_value", "no_value", "no_value", "0.2", "no_value", "crashed"));
  EXPECT_THAT(box.run("perfcast sweep s.toml --parallel 2").err, HasSubstr("may all write log"));
}

}  // namespace
}  // namespace perfcast::tests

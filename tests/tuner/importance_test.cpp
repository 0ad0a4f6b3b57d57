// Each parameter's share, against laws whose shares are known, and its spelling.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <string>
#include <vector>

#include "base/statistics.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

// The logarithm of the time is 0.3 a + 0.2 b + 0.1 c, so the shares are as 9 : 4 : 1.
void expect_known_shares(const Json& shares, double margin) {
  EXPECT_NEAR(shares.value("a", -1.0), 9.0 / 14, margin) << shares;
  EXPECT_NEAR(shares.value("b", -1.0), 4.0 / 14, margin) << shares;
  EXPECT_NEAR(shares.value("c", -1.0), 1.0 / 14, margin) << shares;
}

TEST(Shares, AreThoseOfAMadeLawAlsoWhereSlowTrialsAreStopped) {
  const Sandbox box;
  box.output(R"(awk 'BEGIN { print "a,b,c,time"
    for (a = 1; a <= 8; a++) for (b = 1; b <= 8; b++) for (c = 1; c <= 8; c++)
      print a "," b "," c "," exp(0.3 * a + 0.2 * b + 0.1 * c) }' > law.csv)");
  expect_known_shares(box.json("perfcast tune --table law.csv --json --seed 1")["importance"], 0.07);
  // Stopped trials are only bounds, which leave about one study in ten off by a tenth. So the median is
  // judged.
  std::map<std::string, std::vector<double>> all;
  for (int seed = 1; seed <= 5; ++seed) {
    const Json shares = box.json(
        fmt::format("perfcast tune --table law.csv --json --stop-slow --seed {}", seed))["importance"];
    expect_known_shares(shares, 0.15);
    for (const char* name : {"a", "b", "c"}) all[name].push_back(shares.value(name, -1.0));
  }
  EXPECT_NEAR(base::median(all["a"]), 9.0 / 14, 0.04);
  EXPECT_NEAR(base::median(all["b"]), 4.0 / 14, 0.04);
  EXPECT_NEAR(base::median(all["c"]), 1.0 / 14, 0.04);
}

TEST(Shares, AreTheSameInTuneAndInTheReport) {
  const Sandbox box;
  box.write("law.toml", R"toml(
command = "[ {c} != 3 ] && awk 'BEGIN { print \"cost\", exp(0.3 * {a} + 0.2 * {b} + 0.1 * {c}) }'"
[parameters]
c = { min = 1, max = 8 }
b = { min = 0.5, max = 8.5 }
a = { min = 1, max = 8 }
[objective]
pattern = 'cost (\S+)'
)toml");
  const Json shares = box.json("perfcast tune law.toml --runs 30 --json")["importance"];
  expect_known_shares(shares, 0.1);
  if (box.run("perfcast report law").err.find("cannot draw") != std::string::npos)
    GTEST_SKIP() << "this build draws no reports";
  for (const auto& [name, share] : shares.items()) {
    EXPECT_THAT(box.read("report.html"),
                testing::HasSubstr(fmt::format("{:.{}f}% of the variation", 100 * share.get<double>(),
                                               share < 0.1 ? 1 : 0)));
  }
  EXPECT_THAT(box.read("report.html"), testing::Not(testing::HasSubstr("Of the parameters")));
}

TEST(Shares, OfTheTimeAreTheStudysInTheReportsDrivers) {
  const Sandbox box;
  box.write("law.toml", "command = 'sleep 0.{a}{b}'\n[parameters]\na = [0, 1, 2]\nb = [1, 3, 5, 9]");
  const Json shares = box.json("perfcast tune law.toml --no-stop --json")["importance"];
  const Outcome report = box.run("perfcast report law --json");
  if (report.err.find("cannot draw") != std::string::npos) GTEST_SKIP() << "this build draws no reports";
  EXPECT_THAT(report.out, testing::HasSubstr(fmt::format("Of the parameters, a counts most ({:.0f}%)",
                                                         100 * shares.value("a", 0.0))));
}

TEST(Spellings, TellTwoVersionsApart) {
  const Sandbox box;
  box.write("v.toml", R"toml(
command = "case {python} in 3.10) echo cost 1;; *) echo cost 2;; esac"
[parameters]
python = [3.1, 3.9, 3.10]
[default]
python = 3.1
[objective]
pattern = 'cost (\S+)'
)toml");
  const Json result = box.json("perfcast tune v.toml --json");
  EXPECT_EQ(result["trials"].size(), 3);
  EXPECT_EQ(result["best"]["params"]["python"], 3.1);
  EXPECT_EQ(result["best"]["spellings"]["python"], "3.10");
  EXPECT_NE(result["trials"][0]["spellings"], result["trials"][1]["spellings"]);
  EXPECT_EQ(result["default"]["spellings"]["python"], "3.1");

  box.output("perfcast run --app one --param python=3.10 --param id=007 -- true");
  const Json spellings = {{"python", "3.10"}, {"id", "007"}};
  EXPECT_EQ(box.json("perfcast show --json")["spellings"], spellings);
  EXPECT_EQ(box.json("perfcast runs one --json")["runs"][0]["spellings"], spellings);
  box.output("perfcast export one --json | perfcast import two -");
  EXPECT_EQ(box.json("perfcast runs two --json")["runs"][0]["spellings"], spellings);
}

}  // namespace
}  // namespace perfcast::tests

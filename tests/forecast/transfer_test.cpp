#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "forecast/drift/drift.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Transfer : public testing::Test {
 protected:
  static double law(double n, double ranks) { return 1e-4 * n * n / ranks; }

  // Imports runs of "heat" that take `factor` times the law, and returns what the import said.
  Outcome import(const std::string& machine, int count, double factor, const std::string& flags = "") {
    std::mt19937 random(++imports_);
    std::string table = "n,ranks,time\n";
    for (int row = 0; row < count; ++row) {
      const int n = 100 + static_cast<int>(random() % 900);
      const int ranks = 1 << (row % 4);
      const double noise = 1 + 0.06 * (static_cast<double>(random() % 1000) / 1000 - 0.5);
      table += std::to_string(n) + "," + std::to_string(ranks) + "," +
               std::to_string(factor * law(n, ranks) * noise) + "\n";
    }
    box.write("runs.csv", table);
    return box.run("perfcast import heat runs.csv --machine " + machine + " " + flags);
  }

  double predicted_factor(const std::string& model) const {
    return box.json("perfcast predict " + model + " --param n=500 --param ranks=2 --json")["seconds"]
               .get<double>() /
           law(500, 2);
  }

  Sandbox box;

 private:
  unsigned imports_ = 0;
};

TEST_F(Transfer, AModelFileAndThreeRunsAreEnough) {
  import("old", 30, 1, "--store there");
  box.output("perfcast train heat --store there --out old.model && rm -r there");
  import("new", 2, 3);
  EXPECT_THAT(box.run("perfcast train heat --from old.model").err,
              AllOf(HasSubstr("needs 3"), HasSubstr("sweep")));
  import("new", 1, 3);
  EXPECT_THAT(box.run("perfcast train heat").err, HasSubstr("--from MODEL"));

  const Json said = box.json("perfcast train heat --from old.model --out new.model --json");
  EXPECT_EQ(said["runs"], 3);
  EXPECT_EQ(said["source"]["machine"], "old");
  EXPECT_EQ(said["source"]["helped"], true);
  EXPECT_NEAR(said["source"]["ratio"], 3, 0.2);
  EXPECT_THAT(box.output("perfcast train heat --from old.model"), HasSubstr("heat on old, helped"));
  box.output("rm -r old.model .perfcast");
  EXPECT_NEAR(predicted_factor("new.model"), 3, 0.3);
}

TEST_F(Transfer, AnAppsNameMeansItsBestModelOfAnotherMachine) {
  import("large", 20, 1);
  import("small", 10, 2);
  import("new", 4, 3);
  box.output("perfcast train heat --machine large && perfcast train heat --machine small");
  const std::string train = "perfcast train heat --machine new --json --from ";
  EXPECT_EQ(box.json(train + "heat@small")["source"]["machine"], "small");
  EXPECT_EQ(box.json(train + "heat")["source"]["machine"], "large");
  const Outcome unknown = box.run(train + "heat@moon");
  EXPECT_EQ(unknown.status, 2);
  EXPECT_THAT(unknown.err, HasSubstr("large, new, small"));
}

TEST_F(Transfer, NothingInCommonIsBadInput) {
  import("old", 10, 1);
  box.write("other.csv", "atoms,time\n1,1\n2,2\n3,3\n4,4\n");
  const Outcome outcome =
      box.run("perfcast train heat && perfcast import melt other.csv && perfcast train melt --from heat");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("nothing in common"), HasSubstr("n, ranks"), HasSubstr("atoms")));
}

TEST_F(Transfer, ModelsOfTheFirstFormatPredictAsTheyDidAndServeAsSources) {
  box.copy("upgrade/format1");
  const Json tiles = box.json(
      "perfcast predict format1/tiles.model --param n=700 --param tile=32 --param layout=rows --json");
  EXPECT_NEAR(tiles["seconds"], 14.6532996, 1e-5);
  EXPECT_NEAR(tiles["low"], 13.2944246, 1e-5);
  EXPECT_NEAR(tiles["request_seconds"], 23.6319049, 1e-5);
  const Json sleeper =
      box.json("perfcast predict format1/sleeper.model --param steps=100 --param pause=20 --json");
  EXPECT_NEAR(sleeper["seconds"], 2.0306305, 1e-5);
  EXPECT_NEAR(sleeper["high"], 2.2447710, 1e-5);

  box.write("slow.csv", "steps,pause,time\n20,10,0.5\n40,25,2.1\n60,25,3.1\n");
  box.output("perfcast import nap slow.csv && perfcast train nap --from format1/sleeper.model");
  EXPECT_NEAR(box.json("perfcast predict nap --param steps=60 --param pause=12 --json")["seconds"], 1.5, 0.3);
}

TEST_F(Transfer, AChangeIsReportedAndTheOlderRunsBecomeTheSource) {
  import("here", 30, 1);
  box.output("perfcast train heat --out before.model");
  EXPECT_THAT(import("here", 10, 1).err, IsEmpty());
  EXPECT_THAT(box.run("perfcast train heat --since auto").err, HasSubstr("no change"));
  EXPECT_THAT(import("here", 6, 2).err, HasSubstr("6 of the last 6 runs of heat fell above"));
  const std::string question = " --param n=500 --param ranks=2 --json";
  EXPECT_THAT(box.run("perfcast predict heat" + question).err, HasSubstr("perfcast train heat --since auto"));
  EXPECT_NEAR(box.json("perfcast predict heat" + question)["drift"]["ratio"], 2, 0.2);

  const std::string first = box.json("perfcast runs --json")["runs"][40]["id"];
  EXPECT_THAT(box.run("perfcast train heat").err, HasSubstr("--since " + first.substr(0, 8)));
  for (const std::string& when : {first.substr(0, 8), std::string("auto")}) {
    EXPECT_EQ(box.json("perfcast train heat --json --since " + when)["since"], first);
    EXPECT_NEAR(predicted_factor("heat"), 2, 0.15);
  }
  EXPECT_THAT(box.run("cp -r .perfcast copy && perfcast train heat --store copy --from heat").err,
              HasSubstr("nothing to add"));
  EXPECT_FALSE(box.json("perfcast predict heat" + question).contains("drift"));
  EXPECT_EQ(box.json("perfcast train heat --from before.model --json")["runs"], 16);
}

TEST_F(Transfer, SinceTakesADateAndRefusesWhatItCannotPlace) {
  import("here", 10, 1);
  EXPECT_THAT(box.run("perfcast train heat --since '2001-02-03 14:30'").err, HasSubstr("no run is older"));
  for (const std::string when : {"2999-01-01", "2001-02-30", "03-02-01", "yesterday"})
    EXPECT_EQ(box.run("perfcast train heat --since " + when).status, 2) << when;
}

TEST_F(Transfer, RunWarnsOfADriftAndLeavesTheJobAlone) {
  import("here", 12, 1000);
  box.output("perfcast train heat && mv .perfcast/runs.db away.db");
  const std::string run = "perfcast run --app heat --machine here --param n=500 --param ranks=2 -- ";
  for (int count = 1; count < 4; ++count) EXPECT_THAT(box.run(run + "true").err, IsEmpty());
  EXPECT_EQ(box.run(run + "false").status, 1);
  const Outcome fourth = box.run(run + "echo done");
  EXPECT_EQ(fourth.status, 0);
  EXPECT_EQ(fourth.out, "done\n");
  EXPECT_THAT(fourth.err, HasSubstr("4 of the last 4 runs of heat fell below"));
  EXPECT_EQ(box.output("for i in $(seq 20); do " + run +
                       "true; done; ls .perfcast/models/heat/here.checks | wc -l"),
            "20\n");
  EXPECT_THAT(box.output("ls .perfcast"), Not(HasSubstr("runs.db")));

  const Outcome damaged = box.run("truncate -s 99 .perfcast/models/heat/here.model; " + run + "true");
  EXPECT_EQ(damaged.status, 0);
  EXPECT_THAT(damaged.err, IsEmpty());
  EXPECT_EQ(box.json("perfcast runs --json")["runs"].size(), 26);
}

TEST_F(Transfer, EveryStudyWarnsOfADrift) {
  box.write("s.toml",
            "app = 'heat'\ncommand = 'true {n} {ranks}'\n[parameters]\nn = [400, 500, 600]\nranks = [2, 4]");
  for (const std::string command : {"sweep", "tune"}) {
    const std::string store = " --store " + command;
    import("here", 12, 1000, store);
    box.output("perfcast train heat" + store);
    EXPECT_THAT(box.run(fmt::format("perfcast {} s.toml --machine here --runs 6{}", command, store)).err,
                HasSubstr("runs of heat fell below"))
        << command;
  }
}

std::optional<forecast::Drift> drift_of(std::string_view sides) {
  std::vector<forecast::Check> checks;
  for (const char side : sides) checks.push_back({.side = side == '+' ? 1 : side == '-' ? -1 : 0});
  return forecast::latest_drift(checks);
}

TEST(Drift, TakesMoreMissesThanChanceGivesAndEndsWithThem) {
  EXPECT_FALSE(drift_of("+++"));
  EXPECT_FALSE(drift_of("..+...-..+....+.+.++"));
  EXPECT_EQ(drift_of(".....++.++").value().outside, 4);
  EXPECT_EQ(drift_of("+-+-+-+-").value().side, 0);
  EXPECT_FALSE(drift_of("++++++++.."));
}

}  // namespace
}  // namespace perfcast::tests

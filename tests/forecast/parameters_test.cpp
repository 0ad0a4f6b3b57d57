#include <fmt/core.h>
#include <gmock/gmock.h>

#include "models/model.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::MatchesRegex;

class Parameters : public testing::Test {
 protected:
  // time = n^2 / ranks, doubled for columns, with a little noise. The failed rows would be the fastest.
  Parameters() {
    std::string table = "n,ranks,layout,order,time\n";
    for (int row = 0; row < 48; ++row) {
      const int n = 10 + 5 * (row / 6);
      const int ranks = 1 << (row % 3);
      const bool columns = row % 2 == 1;
      table += fmt::format("{},{},{},2,{}\n", n, ranks, columns ? "columns" : "rows",
                           n * n * (columns ? 2.0 : 1.0) / ranks * (0.99 + 0.005 * (row * 7 % 5)));
    }
    box.write("runs.csv", table + "45,1,rows,2,\n40,1,rows,2,\n");
    trained = box.json(
        "perfcast import solver runs.csv > /dev/null && perfcast train solver --json --out solver.model");
  }

  Json predict(const std::string& flags) const { return box.json("perfcast predict solver --json " + flags); }

  Sandbox box;
  Json trained;
};

TEST_F(Parameters, TrainReportsItsRunsErrorAndFeatures) {
  EXPECT_EQ(trained["runs"], 48);
  EXPECT_LT(trained["error"], 0.03);
  EXPECT_THAT(trained["features"], testing::UnorderedElementsAre("n", "ranks", "layout"));
}

TEST_F(Parameters, APredictionHasAnIntervalAndATimeLimit) {
  const Json said = predict("--param n=32 --param ranks=2 --param layout=columns");
  EXPECT_NEAR(said["seconds"], 1024, 30);
  EXPECT_LT(said["low"], said["seconds"]);
  EXPECT_GT(said["high"], said["seconds"]);
  EXPECT_EQ(std::tuple(said["confidence"], said["extrapolating"]), std::tuple(0.9, false));
  EXPECT_THAT(said["request"].get<std::string>(), MatchesRegex("00:(18|19|20):00"));
  EXPECT_LT(predict("--param n=32 --param ranks=2 --param layout=columns --confidence 50%")["high"],
            said["high"]);
}

TEST_F(Parameters, BeyondTheTrainedRangeTheTrendGoesOnAndIsFlagged) {
  const Json said = predict("--param n=400 --param ranks=2 --param layout=rows");
  EXPECT_NEAR(said["seconds"], 80000, 8000);
  EXPECT_EQ(said["extrapolating"], true);
  EXPECT_EQ(predict("--param n=20 --param ranks=2 --param layout=rows --param order=4")["outside"],
            Json({"order"}));
}

TEST_F(Parameters, ATableGivesOnePredictionForEachRowInOrder) {
  const Json said = box.json(
      R"(printf 'N\tRanks\ttime\n40\t1\t\n20\t4\t3\n' | perfcast predict solver.model --table - --param layout=rows --json)");
  ASSERT_EQ(said["predictions"].size(), 2);
  EXPECT_NEAR(said["predictions"][0]["seconds"], 1600, 50);
  EXPECT_NEAR(said["predictions"][1]["seconds"], 100, 4);
}

TEST_F(Parameters, AWrongOrMissingParameterIsNamed) {
  box.write("asked.csv", "n,ranks,layout\n20,1,rows\nlarge,1,rows\n");
  for (const auto& [flags, message] :
       {std::pair{"--param size=3", "its parameters are: layout, n, order, ranks"},
        {"--param n=3 --param ranks=1", "needs layout"},
        {"--table asked.csv", "asked.csv:3:"},
        {"-- true", "its runs were not instrumented"}}) {
    const Outcome outcome = box.run(std::string("perfcast predict solver ") + flags);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST_F(Parameters, TheSameSeedGivesTheSameModel) {
  EXPECT_EQ(
      box.run("perfcast train solver --seed 5 --out a && perfcast train solver --seed 5 --out b && cmp a b")
          .status,
      0);
}

TEST_F(Parameters, AModelFileKeepsItsTarget) {
  using models::TargetKind;
  using models::TargetUnit;
  const std::filesystem::path file = box.folder() / "solver.model";
  models::Model model = models::load_model(file);
  EXPECT_TRUE(model.target.is_time());
  for (const models::Target& target : {models::Target{TargetKind::memory, "peak memory", TargetUnit::bytes},
                                       {TargetKind::objective, "read_bytes", TargetUnit::bytes},
                                       {TargetKind::objective, "the objective", TargetUnit::unknown},
                                       {}}) {
    model.target = target;
    models::save_model(model, file);
    const models::Target read = models::load_model(file).target;
    EXPECT_EQ(std::tie(read.kind, read.name, read.unit), std::tie(target.kind, target.name, target.unit));
  }
}

TEST_F(Parameters, ADamagedOrNewerModelIsRefused) {
  box.output("head -c -1 solver.model > cut && sed '1s/model [0-9]*/model 9/' solver.model > newer");
  for (const auto& [file, message] : {std::pair{"cut", "is damaged"},
                                      {"newer", "has model format 9"},
                                      {"runs.csv", "is not a model"},
                                      {"other", "perfcast train other"}}) {
    const Outcome outcome = box.run(fmt::format("perfcast predict {} --param n=1", file));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST_F(Parameters, TooFewRunsAreCountedWithTheNextStep) {
  const Outcome outcome = box.run("head -4 runs.csv | perfcast import small - && perfcast train small");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("small has 3 successful runs"), HasSubstr("needs 8"),
                                 HasSubstr("perfcast run")));
}

TEST_F(Parameters, ATimeOutRaisesAPredictionAndACrashDoesNotLowerIt) {
  box.output(R"(export PERFCAST_MACHINE=m
for i in 1 2 3 4 5; do printf 'mode,time\nquick,0.01%s\nslow,0.02%s\n' $i $i | perfcast import job -; done
for i in 1 2 3 4 5 6 7 8; do
  perfcast run --app job --param mode=stuck --timeout 0.5s -- sleep 9 &
  perfcast run --app job --param mode=slow -- false &
done; wait; perfcast train job)");
  EXPECT_GT(box.json("perfcast predict job --param mode=stuck --json")["seconds"], 0.4);
  EXPECT_NEAR(box.json("perfcast predict job --param mode=slow --json")["seconds"], 0.023, 0.004);
}

// Eight parameters with a cliff, which a second product with exponents of its own would mistake for a law.
TEST_F(Parameters, FewRunsOfManyParametersFitNoSumThatExplodes) {
  box.write("runs.py", R"(import math, random, sys
draw = random.Random(int(sys.argv[1]))
for name, count in ("seen", 50), ("unseen", 300):
    with open(name, "w") as table:
        print("a,b,c,d,e,f,g,h,time", file=table)
        for _ in range(count):
            x = [2 ** draw.randrange(4) for _ in range(8)]
            cliff = 8 if x[0] * x[1] * x[2] >= 128 and x[3] > 1 else 1
            print(*x, round(10 * math.prod(x) ** 0.1 * cliff * draw.lognormvariate(0, 0.05), 3), sep=",", file=table)
)");
  for (const std::string seed : {"0", "1"}) {
    box.output("s=" + seed +
               "; export PERFCAST_MACHINE=m; /usr/bin/python3 runs.py $s; perfcast import job$s seen; "
               "perfcast train job$s");
    const double longest = std::stod(box.output("cut -d, -f9 unseen | sort -g | tail -1"));
    const Json said = box.json("PERFCAST_MACHINE=m perfcast predict --table unseen --json job" + seed);
    ASSERT_EQ(said["predictions"].size(), 300);
    for (const Json& one : said["predictions"]) EXPECT_LT(one["seconds"], 10 * longest) << seed;
  }
}

}  // namespace
}  // namespace perfcast::tests

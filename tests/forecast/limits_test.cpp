// When `predict` gives a time limit from parameters, and when it says why it cannot.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <functional>

#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Limits : public testing::Test {
 protected:
  // Rows 1 to 16, as `row` spells them, with a little noise in their times.
  void train(const std::string& header, const std::function<std::pair<std::string, double>(int)>& row) const {
    std::string table = header + ",time\n";
    for (int number = 1; number <= 16; ++number) {
      const auto [cells, seconds] = row(number);
      table += fmt::format("{},{}\n", cells, seconds * (0.99 + 0.005 * (number * 7 % 5)));
    }
    box.write("runs.csv", table);
    box.output("perfcast import job runs.csv && perfcast train job");
  }

  // 1 ms for each unit of n, to 16.
  void train_linear() const {
    train("n", [](int n) { return std::pair(std::to_string(n), 0.001 * n); });
  }

  // As Slurm's limit ends a job.
  void record_killed(int n) const {
    EXPECT_EQ(
        box.run(fmt::format("perfcast run --app job --param n={} -- sh -c 'sleep 0.5; kill -TERM $$'", n))
            .status,
        143);
  }

  Json ask(const std::string& flags) const { return box.json("perfcast predict job --json " + flags); }
  std::string text(const std::string& flags) const { return box.output("perfcast predict job " + flags); }

  static void expect_no_limit(const Json& said, const std::string& why) {
    EXPECT_TRUE(said.at("request").is_null() && said.at("request_seconds").is_null()) << said;
    EXPECT_THAT(said.value("no_limit", ""), HasSubstr(why));
  }

  Sandbox box;
};

TEST_F(Limits, ARunThatWasKilledIsALowerBoundForItsLikeAndLargerOnes) {
  train_linear();
  record_killed(40);
  box.run("perfcast run --app job --param n=12 -- false");
  EXPECT_THAT(box.output("perfcast train job"),
              AllOf(HasSubstr("1 run was cut short"), HasSubstr("1 failed run was left out")));
  for (const char* size : {"--param n=40", "--param n=60"}) {
    EXPECT_GE(ask(size)["low"], 0.5);
    expect_no_limit(ask(size), "was stopped after");
  }
  EXPECT_THAT(text("--param n=40"), AllOf(HasSubstr("will take at least"), Not(HasSubstr("--time"))));
  EXPECT_NEAR(ask("--param n=10")["seconds"], 0.01, 0.001);
  EXPECT_LT(ask("--param n=10")["request_seconds"], 0.015);
  EXPECT_THAT(text("--param n=38"), AllOf(Not(HasSubstr("at least")), HasSubstr("no limit")));
}

TEST_F(Limits, ARunKilledAmidFinishedOnesRaisesOnlyTheLimit) {
  train_linear();
  record_killed(8);
  box.output("perfcast train job");
  EXPECT_NEAR(ask("--param n=8")["seconds"], 0.008, 0.001);
  EXPECT_GT(ask("--param n=8")["request_seconds"], 0.5);
  EXPECT_LT(ask("--param n=14")["request_seconds"], 0.016);
}

TEST_F(Limits, ARunSinceTrainingCountsAtOnceUntilItIsDeleted) {
  train_linear();
  record_killed(8);
  record_killed(40);
  EXPECT_GT(ask("--param n=8")["request_seconds"], 0.5);
  expect_no_limit(ask("--param n=40"), "was stopped after");
  box.output("perfcast run --app job --param n=40 -- sleep 0.8");
  EXPECT_GT(ask("--param n=40")["request_seconds"], 0.8);

  const Json runs = box.json("perfcast runs job --json")["runs"];
  for (const Json& run : runs) {
    if (!run["command"].empty()) box.output("perfcast delete --yes " + run["id"].get<std::string>());
  }
  EXPECT_LT(ask("--param n=8")["request_seconds"], 0.02);
}

TEST_F(Limits, ASmallRunThatHungSaysNothingOfLargerOnes) {
  train("n", [](int n) { return std::pair(std::to_string(10 * n), 0.001 * n); });
  record_killed(5);
  EXPECT_LT(ask("--param n=100")["request_seconds"], 0.02);
}

TEST_F(Limits, AKilledRunCountsWhateverItsOtherParameters) {
  train("n,verbose,solver", [](int n) {
    return std::pair(fmt::format("{},{},{}", n, 1 + n % 2, n % 4 < 2 ? "cg" : "lu"),
                     (n % 4 < 2 ? 0.001 : 0.003) * n);
  });
  box.run(
      "perfcast run --app job --param n=40 --param verbose=1 --param solver=cg -- sh -c 'sleep 0.5; kill "
      "$$'");
  EXPECT_GE(ask("--param n=40 --param verbose=2 --param solver=cg")["low"], 0.5);
  expect_no_limit(ask("--param n=50 --param verbose=2 --param solver=lu"), "record one");
  EXPECT_TRUE(ask("--param n=20 --param verbose=2 --param solver=lu")["request"].is_string());
}

TEST_F(Limits, AFinishedRunSettlesAKilledOneInEitherOrder) {
  train_linear();
  box.output("perfcast run --app job --param n=40 -- sleep 0.8");
  record_killed(40);
  EXPECT_GT(ask("--param n=40")["request_seconds"], 0.8);
}

TEST_F(Limits, ATransferredModelKeepsItsSourcesStoppedRun) {
  train_linear();
  record_killed(40);
  box.write("new.csv", "n,time\n2,0.004\n8,0.016\n15,0.03\n");
  box.output(
      "perfcast train job --out old && perfcast import job new.csv --machine new && "
      "perfcast train job --machine new --from old");
  EXPECT_GT(ask("--machine new --param n=40")["low"], 0.8);
}

TEST_F(Limits, AWordThatWasOnlyRunSmallGetsNoneWhenLarge) {
  train("n,solver",
        [](int n) { return std::pair(n < 3 ? "1,direct" : fmt::format("{},cg", n), n < 3 ? 1.0 : n); });
  expect_no_limit(ask("--param n=16 --param solver=direct"), "record one like this");
  EXPECT_TRUE(ask("--param n=1 --param solver=direct")["request"].is_string());
  box.output("rm -r .perfcast");
  train("n,dim", [](int n) { return std::pair(n < 3 ? "1,2" : fmt::format("{},1", n), n < 3 ? 3.0 : n); });
  expect_no_limit(ask("--param n=16 --param dim=2"), "record one like this");
}

TEST_F(Limits, AmongHundredsOfParametersAChangedConstantStillCounts) {
  std::string header = "n,solver";
  for (int column = 0; column < 300; ++column) header += fmt::format(",p{}", column);
  train(header, [](int n) {
    std::string cells = fmt::format("{},cg", n);
    for (int column = 0; column < 300; ++column)
      cells += fmt::format(",{}", 1 + (n * n * 31 + column * n * 7 + column) % 97);
    return std::pair(cells, 1.0 * n);
  });
  expect_no_limit(ask("--param n=8 --param solver=direct"), "solver=direct");
  EXPECT_TRUE(ask("--param n=8")["request"].is_string());
}

TEST_F(Limits, TheSettlingRunIsSpeltAsTheQuestion) {
  train("grid",
        [](int row) { return std::pair(fmt::format("{0}x{0}", 60 * row), 30 + 1e-6 * 3600 * row * row); });
  EXPECT_THAT(ask("--param grid=30000x30000").value("no_limit", ""),
              testing::ContainsRegex("at grid=1[0-9]{4}x1[0-9]{4}$"));
}

TEST_F(Limits, OneSlowRunAmongHundredsKeepsItsOwnLimitAboveIt) {
  std::string table = "n,time\n";
  for (int n = 1; n <= 300; ++n)
    table += fmt::format("{},{}\n", n, n == 150 ? 900 : n * (1 + 0.005 * (n * 7 % 5)));
  box.write("runs.csv", table);
  box.output("perfcast import job runs.csv && perfcast train job");
  EXPECT_GT(ask("--param n=150")["request_seconds"], 900);
  EXPECT_LT(ask("--param n=250")["request_seconds"], 400);
}

TEST_F(Limits, RunsThatAreMostlyStartUpGiveNoneFarAway) {
  train("n", [](int row) { return std::pair(std::to_string(60 * row), 30 + 1e-6 * 3600 * row * row); });
  expect_no_limit(ask("--param n=30000"), "record one at n=10000");
  EXPECT_THAT(text("--param n=30000"), AllOf(HasSubstr("no limit can be given"), Not(HasSubstr("--time"))));
  box.write("asked.csv", "n\n500\n30000\n");
  EXPECT_THAT(text("--table asked.csv"), AllOf(HasSubstr("00:01:00"), HasSubstr("none  the runs fit")));
}

TEST_F(Limits, AdviceDoesNotCountOnAnOptionWithoutOne) {
  train("n,solver",
        [](int n) { return std::pair(fmt::format("{},{}", n, n % 2 == 0 ? "cg" : "gmres"), 60.0 * n); });
  box.write("study.toml", "command = 'true {solver}'\nparameters = { solver = ['direct'] }\n");
  const std::string line = "perfcast advise job --study study.toml --param n=8 --json";
  EXPECT_TRUE(box.json(line)["pick"]["request"].is_null());
  const Outcome hurried = box.run(line + " --deadline 300d");
  EXPECT_EQ(hurried.status, 1);
  EXPECT_TRUE(Json::parse(hurried.out)["pick"].is_null());
}

TEST_F(Limits, AWordNeverSeenIsNamedAndGetsNone) {
  train("n,solver",
        [](int n) { return std::pair(fmt::format("{},{}", n, n % 2 == 0 ? "cg" : "gmres"), 1.0 * n); });
  expect_no_limit(ask("--param n=8 --param solver=direct"), "solver=direct");
}

TEST_F(Limits, SizesWithSuffixesAndShapesAreNumbers) {
  train("grid,buffer", [](int row) {
    const int side = 32 * row;
    const int megabytes = 1 << (row % 4);
    return std::pair(row == 5 ? "160x160,auto" : fmt::format("{0}x{0},{1}M", side, megabytes),
                     1e-4 * side * side * megabytes);
  });
  const Json said = ask("--param grid=1024x1024 --param buffer=16384k");
  EXPECT_NEAR(said["seconds"], 1678, 60);
  EXPECT_GT(said["request_seconds"], 1678);
  EXPECT_EQ(said["outside"], Json({"buffer", "grid"}));
  expect_no_limit(ask("--param grid=4K --param buffer=2M"), "grid=4K");
}

TEST_F(Limits, ATableShowsTheValuesThatItsAnswersAreFor) {
  train_linear();
  box.write("asked.csv", "n\n777\n");
  EXPECT_THAT(text("--table asked.csv --param n=10"), AllOf(HasSubstr("10  "), Not(HasSubstr("777"))));
}

TEST_F(Limits, AJobIdOrASeedIsNotAskedFor) {
  box.output(
      "for n in $(seq 10); do perfcast run --app job --param n=$n --param job_id=$((4700 + n * 7 % 11)) "
      "--param seed=$((n % 3)) -- sleep 0.0$((n - 1)); done; perfcast train job");
  EXPECT_EQ(ask("--param n=5")["seconds"], ask("--param n=5 --param job_id=9999 --param seed=77")["seconds"]);
  EXPECT_EQ(ask("--param n=5 --param job_id=9999 --param seed=77")["extrapolating"], false);
}

TEST_F(Limits, AParameterThatIsOnlyNamedLikeALabelStays) {
  train("n,run (parameter)",
        [](int n) { return std::pair(fmt::format("{},{}", n * 7 % 5 + 1, 10 * n), 1.0 * n); });
  EXPECT_NEAR(ask("--param n=3 --param run=150")["seconds"], 15, 1);
}

TEST_F(Limits, AnEndlessFileIsNoModel) {
  for (const char* line : {"perfcast predict /dev/zero --param n=1",
                           "{ echo 'perfcast model 3 0'; yes; } | perfcast predict /dev/stdin --param n=1"}) {
    const Outcome outcome = box.run(std::string("ulimit -v 1000000; ") + line);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("is not a model"));
  }
}

}  // namespace
}  // namespace perfcast::tests

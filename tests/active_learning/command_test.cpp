#include <gmock/gmock.h>

#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Learn : public testing::Test {
 protected:
  Learn() { write_table("solver.csv", "1"); }

  // Time is n * n / ranks / 1000, and twice that for "slow". It fails on 16 ranks.
  void write_table(const std::string& name, const std::string& factor) const {
    box.output(
        "awk 'BEGIN { print \"n,ranks,method,time\"; for (n = 10; n <= 200; n += 10) for (r = 1; r <= 16; r "
        "*= 2)"
        " for (m = 1; m <= 2; m++) print n \",\" r \",\" (m == 1 ? \"fast\" : \"slow\") \",\" (r == 16 ? "
        "\"\" : " +
        factor + " * n * n / r * m / 1000) }' > " + name);
  }

  double predicted(const std::string& arguments) const {
    return box.json("perfcast predict --json " + arguments)["seconds"];
  }

  Sandbox box;
  const std::string question = " --param n=105 --param ranks=3 --param method=slow";
  const double answer = 7.35;
};

TEST_F(Learn, ATableGivesAModelAndItsCurve) {
  // Without a target, too few of these trials are sampled to tell the error.
  const std::string line =
      "perfcast learn --table solver.csv --runs 24 --target-error 0.0001% --seed 3 --json --out solver.model";
  const Json said = box.json(line);
  EXPECT_EQ(said["trials"].size(), 24);
  EXPECT_EQ(said["stopped"], "budget");
  EXPECT_EQ(said["curve"].back()["trials"], 24);
  EXPECT_EQ(said["curve"].back()["error"], said["error"]);
  EXPECT_LT(said["error"], 0.02);
  EXPECT_NEAR(predicted("solver.model" + question), answer, 0.2);
  EXPECT_FALSE(std::filesystem::exists(box.folder() / ".perfcast"));
  EXPECT_EQ(box.json(line), said);
}

TEST_F(Learn, ItStopsAtTheTargetAndShelvesTheModel) {
  EXPECT_THAT(box.output("perfcast learn --table solver.csv --target-error 5% --parallel 3"),
              AllOf(testing::ContainsRegex("trials +spent +error"), HasSubstr("meets the target of 5"),
                    HasSubstr("next: perfcast predict solver")));
  EXPECT_NEAR(predicted("solver" + question), answer, 0.2);
}

TEST_F(Learn, ItKeepsToABudgetAndHasADefault) {
  const Json said = box.json("perfcast learn --table solver.csv --budget 15 --target-error 0.0001% --json");
  EXPECT_LE(said["spent_seconds"], 15.000001);
  EXPECT_EQ(said["stopped"], "budget");
  EXPECT_EQ(box.json("perfcast learn --table solver.csv --json")["trials"].size(), 30);
}

TEST_F(Learn, TooFewRunsStillPrintTheirTrials) {
  const Outcome few = box.run("perfcast learn --table solver.csv --runs 2 --json");
  EXPECT_EQ(few.status, 0);
  EXPECT_THAT(few.err, HasSubstr("a model needs 8"));
  EXPECT_TRUE(Json::parse(few.out)["model"].is_null());
  const Outcome wanted = box.run("perfcast learn --table solver.csv --runs 2 --json --out solver.model");
  EXPECT_EQ(wanted.status, 1);
  EXPECT_EQ(Json::parse(wanted.out)["trials"].size(), 2);
}

TEST_F(Learn, ASourceMakesAFewRunsEnough) {
  write_table("new.csv", "3");
  box.output("perfcast learn --table solver.csv --runs 20 --out old.model");
  const Json said = box.json("perfcast learn --table new.csv --runs 6 --from old.model --json");
  EXPECT_NEAR(said["source"]["ratio"], 3, 0.2);
  EXPECT_NEAR(predicted("new" + question), 3 * answer, 2);
  box.write("other.csv", "tile,time\n1,2\n2,3\n");
  const Outcome unrelated = box.run("perfcast learn --table other.csv --from old.model");
  EXPECT_EQ(unrelated.status, 2);
  EXPECT_THAT(unrelated.err, HasSubstr("nothing in common"));
}

TEST_F(Learn, WrongFlagsAreRefusedBeforeAnyRun) {
  for (const auto& [flags, words] : {std::pair("--aim larger", "needs the sizes"),
                                     {"--aim fast --at n=400", "goes with --aim larger"},
                                     {"--at method=4", "those are: n, ranks"},
                                     {"--at n=big", "not NAME=NUMBER"},
                                     {"--out no/model", "does not exist"}}) {
    const Outcome outcome = box.run(std::string("perfcast learn --table solver.csv ") + flags);
    EXPECT_EQ(outcome.status, 2) << flags;
    EXPECT_THAT(outcome.err, HasSubstr(words));
  }
}

TEST_F(Learn, AnObjectiveGetsAModelOfItsOwnAndTheStudyResumes) {
  box.write("study.toml", R"(app = "solver"
command = "echo {n} >> log; echo solve: $(({n} * {n})) s"
[parameters]
n = { min = 10, max = 200 }
[objective]
pattern = 'solve: ([0-9.]+) s'
)");
  EXPECT_THAT(box.output("perfcast learn study.toml --target-error 5% --dry-run"), HasSubstr("echo solve"));
  EXPECT_FALSE(std::filesystem::exists(box.folder() / "log"));
  const Json first = box.json("perfcast learn study.toml --runs 6 --json");
  const Json said = box.json("perfcast learn study.toml --runs 12 --json");
  EXPECT_EQ(box.output("sort -u log | wc -l; wc -l < log"), "12\n12\n");
  EXPECT_EQ(said["trials"][4], first["trials"][4]);
  EXPECT_EQ(said["trials"][4]["fair"], true);
  EXPECT_NEAR(predicted("solver-objective --param n=100"), 10000, 200);
  EXPECT_LT(predicted("solver --param n=100"), 100);
}

TEST_F(Learn, AModelOfMemoryAnswersInBytesAndGivesNoTimeLimit) {
  box.write("study.toml", R"(app = "solver"
command = "dd if=/dev/zero of=/dev/null bs={megabytes}M count=1"
parameters = { megabytes = { min = 40, max = 120 } }
objective = { feature = "peak_memory_bytes" }
)");
  box.output("perfcast learn study.toml --runs 9");
  const std::string line = "perfcast predict solver-objective --param megabytes=80";
  EXPECT_THAT(box.output(line), AllOf(testing::ContainsRegex("will be about [89][0-9.]* MiB"),
                                      testing::Not(HasSubstr("--time"))));
  const Json said = box.json(line + " --json");
  EXPECT_EQ(said["objective"]["unit"], "bytes");
  EXPECT_TRUE(said["request"].is_null());
}

TEST_F(Learn, AModelOfMoreRunsIsReplacedOnlyOnRequest) {
  box.write("study.toml",
            "app = 'solver'\ncommand = 'true {n}'\nparameters = { n = { min = 10, max = 200 } }\n");
  box.output("perfcast import solver solver.csv && perfcast train solver");
  const Outcome kept = box.run("perfcast learn study.toml --runs 9");
  EXPECT_THAT(kept.err, HasSubstr("--replace"));
  EXPECT_NEAR(predicted("solver" + question), answer, 0.2);
  box.output("perfcast learn study.toml --runs 9 --replace");
  EXPECT_LT(predicted("solver --param n=105"), 1);
}

#ifdef WITH_COMPILERS
TEST_F(Learn, AnInstrumentedProgramIsPredictedFromParametersAndFromAProbe) {
  box.copy("forecast/probe_programs/sleeper.c");
  box.write("study.toml", R"(app = "sleeper"
command = "./sleeper {steps} {pause}"
[parameters]
steps = { min = 20, max = 70 }
pause = { min = 10, max = 25 }
)");
  const Json said = box.json(
      "perfcast-cc -O2 sleeper.c -o sleeper\n"
      "perfcast learn study.toml --runs 16 --parallel 4 --json --out sleeper.model");
  EXPECT_EQ(said["model"]["probe"], true);
  // A busy machine oversleeps, so the upper bounds go by what the trials took.
  const double mean_trial = said["spent_seconds"].get<double>() / 16;
  EXPECT_THAT(predicted("sleeper.model --param steps=50 --param pause=20"),
              AllOf(testing::Gt(0.7), testing::Lt(3 * mean_trial)));
  EXPECT_THAT(predicted("sleeper -- ./sleeper 3000 20"),
              AllOf(testing::Gt(35), testing::Lt(300 * mean_trial)));
}

TEST_F(Learn, AModelOfForecastsSaysSoAndLeavesOneOfMeasuredRunsInPlace) {
  box.copy("forecast/probe_programs/sleeper.c");
  box.write("study.toml", R"(app = "solver"
command = "./sleeper {n}00 10"
parameters = { n = { min = 100, max = 200 } }
)");
  box.output("perfcast-cc -O2 sleeper.c -o sleeper; perfcast learn --table solver.csv --runs 14");
  const std::string line = "perfcast learn study.toml --probe --no-confirm --runs 10 --parallel 10";
  const Outcome kept = box.run(line);
  EXPECT_THAT(kept.out, AllOf(HasSubstr("The model rests on"), HasSubstr("No whole run has checked them")));
  EXPECT_THAT(kept.err, HasSubstr("which is of measured runs"));
  EXPECT_LT(predicted("solver" + question), 30);

  const Json said = box.json(line + " --replace --json");
  EXPECT_EQ(said["forecasts"]["whole_runs"], 0);
  EXPECT_GE(said["forecasts"]["count"], 8);
  const Outcome asked = box.run("perfcast predict solver --param n=150 --json");
  EXPECT_THAT(asked.err, HasSubstr("learnt from probes' forecasts"));
  EXPECT_GT(Json::parse(asked.out)["seconds"], 120);
}
#endif

}  // namespace
}  // namespace perfcast::tests

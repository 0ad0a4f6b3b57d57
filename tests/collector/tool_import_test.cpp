// Files in the forms that hyperfine, Optuna, Kernel Tuner and TaLPas write.
#include <gmock/gmock.h>

#include "tests/collector/import_fixture.h"

namespace perfcast::tests {
namespace {

using testing::HasSubstr;
using ToolImport = ImportFixture;

constexpr const char* hyperfine_header = "command,mean,stddev,median,user,system,min,max";

constexpr const char* hyperfine_json = R"({"results": [
{"command": "./solve 4", "mean": 2, "stddev": null, "median": 1.5, "times": [1, 3], "exit_codes": [0, 0], "parameters": {"n": "4"}},
{"command": "./solve 8", "mean": 2, "median": 2.5, "times": [5, 0.1, 0.2, 4, 0.0], "exit_codes": [0, 1, null, 143, 0], "parameters": {"n": "8"}}]})";

constexpr const char* optuna_table =
    ",number,value,datetime_start,datetime_complete,duration,params_lr,params_n,user_attrs_loss,state\n"
    "0,0,7.0,2024-05-01 10:00:00.1,2024-05-01 10:01:02.6,0 days 00:01:02.500000,0.1,4,0.3,COMPLETE\n"
    "1,1,,2024-05-01 10:02:00.1,2024-05-01 10:02:01.1,0 days 00:00:01,,8,,FAIL\n"
    "2,2,0.5,2024-05-01 10:03:00.1,2024-05-02 10:03:00.1,1 days 00:00:00,0.2,9,0.4,PRUNED\n"
    "3,3,,2024-05-02 10:04:00.1,,,,,,RUNNING\n";

std::string cache_of(const std::string& kernel, const std::string& size) {
  return fmt::format(R"({{"kernel_name": "{}", "problem_size": {}, "tune_params_keys": ["b"], "cache": {{
"1": {{"b": 1, "time": 2}}, "2": {{"b": 2, "time": "InvalidConfig"}},)",
                     kernel, size);
}

TEST_F(ToolImport, HyperfinesResultsAreNoParameters) {
  const std::string table =
      std::string(hyperfine_header) +
      ",parameter_n\n./solve 4,2,0.1,1.9,1,1,1.5,3,4\n./solve 8,5,0.1,4.9,4,1,4.5,6,8\n";
  EXPECT_EQ(runs(table), "parameter_n=4 ok 2\nparameter_n=8 ok 5\n");
  EXPECT_EQ(runs(table, "--time min"), "parameter_n=4 ok 1.5\nparameter_n=8 ok 4.5\n");
  EXPECT_EQ(runs("Command,Mean,Stddev,Median,Max,Parameter n,nodes\n./solve 4,2,0,2,3,4,16\n"),
            "Parameter n=4 nodes=16 ok 2\n");
}

TEST_F(ToolImport, CommandsThatHyperfineComparedStayApartAsTheyWereTyped) {
  std::string table = std::string(hyperfine_header) + ",parameter_n\n";
  std::string expected;
  for (const int n : {1, 2, 3}) {
    table += fmt::format("bzip2 -{0},2,0,2,1,1,2,2,{0}\nxz -{0},3,0,3,1,1,3,3,{0}\n", n);
    expected +=
        fmt::format("command=bzip2 -{{n}} parameter_n={0} ok 2\ncommand=xz -{{n}} parameter_n={0} ok 3\n", n);
  }
  EXPECT_EQ(runs(table), expected);
}

TEST_F(ToolImport, HyperfinesJsonGivesEachRunWithItsExitCode) {
  EXPECT_EQ(runs(hyperfine_json), "n=4 ok 1\nn=4 ok 3\nn=8 ok 5\nn=8 failed\nn=8 failed\nn=8 killed 4\n");
  EXPECT_EQ(runs(hyperfine_json, "--time median --format hyperfine"), "n=4 ok 1.5\nn=8 failed\n");
  EXPECT_THAT(refusal(hyperfine_json, "--format t4"), HasSubstr("format is hyperfine, not t4"));
  box.write("g", std::string(hyperfine_header) + ",parameter_n\n./solve 4,2,0,1.5,1,1,1,3,4\n");
  EXPECT_EQ(added("f --time mean"), 2);
  EXPECT_EQ(added("g"), 0);
}

TEST_F(ToolImport, OptunasTrialsGiveTheirDurationsOrTheirValues) {
  EXPECT_EQ(runs(optuna_table),
            "params_lr=0.1 params_n=4 ok 62.5\nparams_n=8 failed\nparams_lr=0.2 params_n=9 killed 86400\n");
  EXPECT_EQ(runs(optuna_table, "--time value --unit ms --columns params_n"),
            "params_n=4 ok 0.007\nparams_n=8 failed\nparams_n=9 failed\n");
}

TEST_F(ToolImport, TalpasIsRead) {
  const std::string lines = R"({"parameters":{"p":2;"n":10};"metric":"time";"callpath":"a;b";"value":1.5}
{"parameters":{"p":4,"n":10};"metric":"time";"callpath":"main";"value":2}
)";
  EXPECT_THAT(refusal(lines), HasSubstr("--callpath, from: 'a;b', 'main'"));
  EXPECT_EQ(runs(lines, "--callpath 'a;b'"), "n=10 p=2 ok 1.5\n");
  EXPECT_EQ(runs(lines, "--callpath main --format talpas"), "n=10 p=4 ok 2\n");
}

TEST_F(ToolImport, CachesOfOtherSizesOrKernelsAreNoRepeats) {
  EXPECT_EQ(runs(cache_of("k", "[64, 32]")),
            "b=1 kernel_name=k problem_size=64x32 ok 0.002\nb=2 kernel_name=k problem_size=64x32 failed\n");
  for (const auto& [kernel, size] : {std::pair("k", "100"), {"k", "200"}, {"j", "100"}}) {
    box.write("f", cache_of(kernel, size));
    EXPECT_EQ(added("f"), 2);
    EXPECT_EQ(added("f"), 0);
  }
  EXPECT_EQ(runs(cache_of("k", "100"), "--param size=7"),
            "b=1 kernel_name=k size=7 ok 0.002\nb=2 kernel_name=k size=7 failed\n");
  box.write("f", cache_of("k", "\"callable\""));
  EXPECT_THAT(box.run("perfcast import other f").err, HasSubstr("--param problem_size=N"));
}

TEST_F(ToolImport, ACacheThatTheStoreHasWithoutItsSizeIsKnown) {
  box.write("f", cache_of("k", "100"));
  EXPECT_EQ(added("f --columns b"), 2);
  EXPECT_EQ(added("f"), 0);
}

TEST_F(ToolImport, AnotherToolsTimeOutInT4IsALowerBound) {
  EXPECT_EQ(runs(R"({"metadata": {"timeunit": "seconds", "problem_size": 9}, "results": [
{"configuration": {"x": 1}, "invalidity": "timeout", "measurements": [{"name": "time", "value": 60}]},
{"configuration": {"x": 2}, "invalidity": "timeout", "measurements": [{"name": "time", "value": 1e20}]}]})"),
            "problem_size=9 x=1 timeout 60\nproblem_size=9 x=2 failed\n");
}

TEST_F(ToolImport, AListOfSeveralAppsRunsIsNotPooled) {
  EXPECT_THAT(refusal(R"({"runs": [{"app": "a", "status": "ok", "seconds": 1, "params": {}},
                                   {"app": "b", "status": "ok", "seconds": 1, "params": {}}]})"),
              HasSubstr("f:2: the runs are of several apps"));
}

}  // namespace
}  // namespace perfcast::tests

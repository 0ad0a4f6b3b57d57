// What a table's columns mean: units, states, lower bounds and labels.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <cmath>

#include "collector/formats/formats.h"
#include "collector/store/import.h"
#include "tests/collector/import_fixture.h"
#include "tests/support/json.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using Pairs = std::vector<std::pair<std::string, std::string>>;
using TableImport = ImportFixture;

TEST_F(TableImport, TheUnitIsReadFromTheHeader) {
  for (const auto& [header, seconds] : Pairs{{"time (min)", "66"},
                                             {"Time [ms]", "0.0011"},
                                             {"time_ms", "0.0011"},
                                             {"runtime/h", "3960"},
                                             {"elapsed hours", "3960"},
                                             {"WallTimeSec", "1.1"},
                                             {"Time in µs", "1.1e-06"},
                                             {"time_min", "66"},
                                             {"duration.ns", "1.1e-09"},
                                             {"Run time (days)", "95040"},
                                             {"minutes", "66"},
                                             {"time (mean)", "1.1"},
                                             {"Mean [mSec]", "0.0011"},
                                             {"elapsed", "1.1"}})
    EXPECT_EQ(runs("n," + header + "\n1,1.1\n"), "n=1 ok " + seconds + "\n") << header;
  EXPECT_EQ(runs("n,solve (min),time\n1,2,3\n", "--time solve --columns n"), "n=1 ok 120\n");
}

TEST_F(TableImport, AColumnMayGiveEachRowsUnit) {
  EXPECT_EQ(runs("n,real_time,time_unit\n1,5,ms\n2,3,s\n"), "n=1 ok 0.005\nn=2 ok 3\n");
  EXPECT_EQ(runs("unit,time\ngpu,5\n"), "unit=gpu ok 5\n");
  EXPECT_EQ(runs("n,time\u00a0\uff08ms\uff09\n1,5\n"), "n=1 ok 0.005\n");
}

TEST_F(TableImport, APlainTableIsNotTakenForOptunas) {
  EXPECT_EQ(runs("params_lr,duration,time\n1,200,3\n"), "duration=200 params_lr=1 ok 3\n");
}

TEST_F(TableImport, FlagsAndSlurmsCodesAreStates) {
  for (const char* table : {"timeout,time\n0,1\n1,2\n", "killed,time\nno,1\nyes,2\n", "rc,time\n0,1\n124,2\n",
                            "state,time\nCD,1\nto,2\n"})
    EXPECT_EQ(runs(table), "ok 1\ntimeout 2\n") << table;
  EXPECT_EQ(runs("Exitval,Signal,time\n0,0,1\n0,15,2\n"), "ok 1\nkilled 2\n");
  EXPECT_EQ(runs("state,time\nCA,1\n"), "state=CA ok 1\n");
}

TEST_F(TableImport, MinBesideMaxIsNoUnit) {
  const std::string table = "n,time_mean,time_min,time_max,time_std\n1,2,1.5,3,0.1\n";
  EXPECT_EQ(runs(table), "n=1 ok 2\n");
  EXPECT_EQ(runs(table, "--time time_min"), "n=1 ok 1.5\n");
  EXPECT_EQ(runs("max_time,std,time\n60,1,2\n"), "max_time=60 std=1 ok 2\n");
}

TEST_F(TableImport, TheFlagGivesOrReplacesTheUnit) {
  EXPECT_EQ(runs("n,time\n1,1.5\n", "--unit min"), "n=1 ok 90\n");
  EXPECT_EQ(runs("n,time (ticks)\n1,2\n", "--unit hours"), "n=1 ok 7200\n");
  EXPECT_EQ(runs("n,time (min)\n1,2\n", "--unit ms"), "n=1 ok 0.002\n");
  EXPECT_EQ(runs("PARAMETER n\nPOINTS 1\nDATA 2\n", "--unit h"), "n=1 ok 7200\n");
  EXPECT_EQ(runs("PARAMETER n\nPOINTS 1\nMETRIC time [ms]\nDATA 2\n"), "n=1 ok 0.002\n");
  EXPECT_THAT(refusal("n,time\n1,2\n", "--unit kg"), HasSubstr("'kg' is no unit"));
}

TEST_F(TableImport, AnUnclearTimeIsRefused) {
  for (const auto& [table, message] :
       Pairs{{"n,time (ticks)\n1,2\n", "f:1: the unit of 'time (ticks)' is not clear"},
             {"n,time (10 ms)\n1,2\n", "because of '10'"},
             {"n,time_ms (s)\n1,2\n", "is not clear"},
             {"n,time (min)\n1,2\n2,90s\n",
              "f:3: the time (min) \"90s\" contradicts the column's unit, minutes"},
             {"n,time_ms\n1,0:01:30\n", "contradicts"},
             {"n,time (hh:mm:ss)\n1,0.25\n", "is not in the form"},
             {"n,time\n1,10:30\n", "is not a duration"},
             {"n;time\n1;1,500 ms\n", "is not a duration"},
             {"n,time step\n1,2\n", "no column is named time"},
             {"n,elapsed,runtime_ms\n1,2,3\n", "--time, from: elapsed, runtime_ms"}})
    EXPECT_THAT(refusal(table), HasSubstr(message));
  EXPECT_THAT(refusal("n,time\n1,2s\n", "--unit ms"), HasSubstr("contradicts"));
  EXPECT_THAT(refusal("n,solve_min\n1,2\n", "--time solve_min"), HasSubstr("--unit"));
}

TEST_F(TableImport, DurationsAreReadInEachToolsSpelling) {
  for (const auto& [header, cell] : Pairs{{"time", "0 days 00:01:02.500000"},
                                          {"time", "0 days, 0:01:02.5"},
                                          {"time", "62,5 Seconds"},
                                          {"time (min)", "1m 2.5s"},
                                          {"time (min)", "1:02.5"},
                                          {"time (s)", "0:01:02.5"},
                                          {"Elapsed (wall clock) time (h:mm:ss or m:ss)", "1:02.5"}})
    EXPECT_EQ(runs(fmt::format("n;{}\n1;{}\n", header, cell)), "n=1 ok 62.5\n") << cell;
  EXPECT_EQ(runs("n,time (hh:mm)\n1,01:30\n"), "n=1 ok 5400\n");
  EXPECT_EQ(runs("n,time\n1,2 days\n2,NaT\n"), "n=1 ok 172800\nn=2 failed\n");
}

TEST_F(TableImport, AStateOrASignMakesALowerBoundOrAFailure) {
  EXPECT_EQ(runs("n,Status,time\n1,ok,1\n2,COMPLETED,2\n3,TIMEOUT,3\n4,FAILED,4\n5,OUT_OF_MEMORY,5\n"
                 "6,CANCELLED by 7,6\n7,PRUNED,7\n8,RUNNING,8\n9,CANCELLED,0\n10,error,-1\n11,,11\n"),
            "n=1 ok 1\nn=2 ok 2\nn=3 timeout 3\nn=4 failed\nn=5 failed\nn=6 killed 6\nn=7 killed 7\n"
            "n=9 failed\nn=10 failed\nn=11 ok 11\n");
  EXPECT_EQ(runs("n;time (min)\n1;>1.5\n2;≥ 1,5\n3;>=2min\n4;OOM\n"),
            "n=1 timeout 90\nn=2 timeout 90\nn=3 timeout 120\nn=4 failed\n");
  EXPECT_EQ(runs("exit code,time\n0,1\n1,2\n124,3\n143,4\n-9,5\n139,6\n"),
            "ok 1\nfailed\ntimeout 3\nkilled 4\nkilled 5\nfailed\n");
  EXPECT_EQ(runs("success,timed_out,time\nTrue,False,1\nFalse,False,2\nFalse,True,3\n"),
            "ok 1\nfailed\ntimeout 3\n");
}

TEST_F(TableImport, AStateThatIsNotKnownIsNotGuessed) {
  EXPECT_THAT(refusal("n,status,time\n1,ok,1\n2,odd,2\n"), HasSubstr("f:3: 'odd' in column 'status'"));
  EXPECT_THAT(refusal("n,status,time\n1,1,1\n2,1,2\n3,0,2\n"), HasSubstr("exit_code or success"));
  EXPECT_EQ(runs("state,cache_state,timeout,time\nsolid,invalid,60,1\n"),
            "cache_state=invalid state=solid timeout=60 ok 1\n");
  EXPECT_EQ(runs("status,time\nfailed,1\n", "--columns status"), "status=failed ok 1\n");
}

TEST_F(TableImport, AJobsStepsDoNotMakeATimingOfItsTimeOut) {
  EXPECT_EQ(runs("JobID|NNodes|ExitCode|Elapsed|State|End\n7|2|0:15|01:00:00|TIMEOUT|2024-05-01T10:00:00\n"
                 "7.extern|2|0:0|01:00:00|COMPLETED|2024-05-01T10:00:00\n8|4|0:0|00:00:09|PENDING|Unknown\n"),
            "NNodes=2 timeout 3600\n");
}

TEST_F(TableImport, ColumnsThatOnlyLabelRowsAreNoParameters) {
  for (const auto& [header, cells] : Pairs{{"job id", "4711 4712_3"},
                                           {"SLURM_JOB_ID", "1 2"},
                                           {"run", "1 1"},
                                           {"id", "a1f b2e"},
                                           {"rep", "0 1"},
                                           {"Date", "Monday Friday"},
                                           {"start", "1714557600 1714557700"},
                                           {"stamp", "01.05.2024 02.05.2024"},
                                           {"", "0 1"}}) {
    const size_t space = cells.find(' ');
    EXPECT_EQ(runs(fmt::format("{},n,time\n{},1,2\n{},3,4\n", header, cells.substr(0, space),
                               cells.substr(space + 1))),
              "n=1 ok 2\nn=3 ok 4\n")
        << header;
  }
  EXPECT_EQ(runs("number,job,repeat,end_time,time\n1000,amg,1,5,1\n2000,cg,10,9,2\n"),
            "end_time=5 job=amg number=1000 repeat=1 ok 1\nend_time=9 job=cg number=2000 repeat=10 ok 2\n");
  for (const char* table :
       {",n,time\n1000,1,2\n2000,1,4\n", ",time\n1,5\n2,6\n", ",n,time\n10,1,2\n20,1,4\n30,1,6\n"})
    EXPECT_THAT(refusal(table), HasSubstr("column 1 has no name"));
  EXPECT_THAT(refusal("run,n,time\n1,1,2\nTotal,,2\n"), HasSubstr("row of totals"));
}

TEST_F(TableImport, APredictionNeedsNoJobIdAndIsInSeconds) {
  const Outcome outcome = box.run(
      "(echo 'jobid,n,time (min)'; for n in $(seq 12); do echo 81$n,$n,$n; done) | perfcast import app -");
  EXPECT_THAT(outcome.out, HasSubstr("'time (min)', in minutes"));
  EXPECT_THAT(outcome.err, HasSubstr("not taken as parameters: 'jobid'"));
  EXPECT_NEAR(box.json("perfcast train app >&2 && perfcast predict app --param n=5 --json")["seconds"], 300,
              15);
}

TEST_F(TableImport, ChosenColumnsAreTheParametersAndTheFileStaysKnown) {
  const std::string table = "run,n,loss,state,time\n1,4,0.5,ok,2\n2,4,0.7,timeout,3\n";
  EXPECT_EQ(runs(table, "--columns 'N, run'"), "n=4 run=1 ok 2\nn=4 run=2 timeout 3\n");
  EXPECT_THAT(refusal(table, "--columns m"), HasSubstr("f:1: no column is named 'm'"));
  EXPECT_EQ(added("f --columns run,n,loss"), 2);
  EXPECT_EQ(added("f"), 0);
  EXPECT_EQ(added("f --columns n"), 0);
}

TEST_F(TableImport, RecordedLowerBoundsSurviveEveryExport) {
  box.run(
      "perfcast run --app app --param n=1 -- true; perfcast run --app app --param n=2 --timeout 0.05 -- "
      "sleep 9;"
      "perfcast run --app app --param n=3 -- sh -c 'kill $$'");
  const std::string recorded = listed("");
  EXPECT_THAT(recorded,
              AllOf(testing::ContainsRegex("n=2 timeout [0-9]"), testing::ContainsRegex("n=3 killed [0-9]")));
  for (const std::string flags : {"", "--time 'time (min)'", "--format t4", "--format extrap --time time_ms",
                                  "--format extrap-text --time 'time [h]'", "--json"}) {
    EXPECT_EQ(runs(box.output("perfcast export app " + flags)), recorded) << flags;
    EXPECT_EQ(added("f"), 0) << flags;
  }
  EXPECT_THAT(box.output("perfcast export app"),
              testing::ContainsRegex("n,time,status,at_least\n1,[^\n]*,ok,\n2,,timeout,[0-9]"));
  box.write("f", "n,time\n2,\n3,\n3,\n");
  EXPECT_EQ(added("f"), 1);
}

TEST_F(TableImport, ALowerBoundIsAnotherRunThanATimingOrAnotherBound) {
  box.write("f", "n,time\n1,2\n1,\n1,>3\n");
  box.write("g", "n,time\n1,>2\n1,>3\n1,>4\n");
  EXPECT_EQ(added("f"), 3);
  EXPECT_EQ(added("g"), 2);
}

TEST_F(TableImport, AParameterThatLooksLikeALabelKeepsItsNameThroughAnExport) {
  box.output(
      "for i in $(seq 12); do perfcast run --app app --param run=$i -- true; done; perfcast export app > f");
  EXPECT_THAT(box.read("f"), testing::StartsWith("run (parameter),time\n"));
  EXPECT_EQ(added("f"), 0);
  EXPECT_EQ(box.json("perfcast train app >&2 && perfcast predict app --table f --json")["predictions"].size(),
            12);
}

TEST_F(TableImport, AnyRunsComeBackFromTheirExport) {
  using base::Status;
  const std::vector<std::string> names = {
      "status",  "at_least", "state",  "run",    "date", "job_id", "duration", "params_n",     "value",
      "command", "mean",     "stddev", "median", "exit", "JobID",  "time_std", "x (parameter)"};
  const std::vector<std::string> values = {"ok",         "failed",  "1",    "1.5",
                                           "2024-05-01", "running", "true", "a b"};
  const auto quiet = [](const std::string&) {};
  const auto keys = [](const std::vector<base::Run>& all) {
    std::multiset<std::pair<Status, std::string>> found;
    for (const base::Run& run : all) found.emplace(run.status, collector::row_key(run));
    return found;
  };
  EXPECT_TRUE(rc::check([&] {
    const auto draw = [](const auto& choices) { return *rc::gen::resize(100, rc::gen::elementOf(choices)); };
    const std::string format = draw(std::vector<std::string>{"csv", "csv", "t4", "extrap", "extrap-text"});
    const std::string metric = draw(std::vector<std::string>{"time", "time (min)", "time_us", "runtime/h"});
    const bool is_extrap = format.starts_with("extrap");
    std::vector<base::Run> all(draw(std::vector{1, 2, 40}), {.app = "app", .params = {{"n", "1"}}});
    for (base::Run& run : all) {
      if (&run != all.data())
        run.status = draw(std::vector{Status::ok, Status::timeout, Status::killed, Status::failed});
      if (is_extrap && run.status == Status::failed) run.status = Status::killed;
      if (run.status != Status::failed)
        run.seconds = std::exp(*rc::gen::resize(100, rc::gen::inRange(-9000, 9000)) / 700.0);
      for (int count = is_extrap && run.status == Status::ok ? 0 : 4; count > 0; --count)
        run.params[draw(names)] = draw(values);
    }
    box.write("f", collector::format_runs(all, format, metric, quiet));
    RC_LOG(box.read("f"));
    RC_ASSERT(keys(collector::read_runs_file(box.folder() / "f", "", {}, quiet).runs.unpacked()) ==
              keys(all));
  }));
}

TEST_F(TableImport, AStudyReplaysUnitsAndNeverPicksAStoppedOrFailedRow) {
  box.write(
      "f",
      "job_id,n,state,time (min)\n71,1,TIMEOUT,0.5\n72,2,FAILED,0.1\n73,3,COMPLETED,2\n74,4,COMPLETED,3\n");
  const Json trials = box.json("perfcast sweep --table f --time 'time (min)' --json")["trials"];
  std::set<std::string> seen;
  for (const auto& trial : trials)
    seen.insert(
        fmt::format("{} {} {}", trial["params"].dump(), trial["status"].dump(), trial["value"].dump()));
  EXPECT_THAT(seen, testing::ElementsAre(R"({"n":1} "timeout" 30.0)", R"({"n":2} "failed" null)",
                                         R"({"n":3} "ok" 120.0)", R"({"n":4} "ok" 180.0)"));
  EXPECT_EQ(box.json("perfcast tune --table f --runs 4 --json")["best"]["params"]["n"], 3);
  box.write("f", "n,loss,time\n1,0.3,2\n");
  const Json trial = box.json("perfcast sweep --table f --unit h --columns n --json")["trials"][0];
  EXPECT_EQ(trial["value"], 7200);
  EXPECT_EQ(trial["params"].size(), 1);
}

}  // namespace
}  // namespace perfcast::tests

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>

#include "base/number.h"
#include "base/time_unit.h"
#include "collector/formats/extrap/names.h"
#include "tests/collector/import_fixture.h"
#include "tests/support/json.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* two_regions = R"(# made by hand
PARAMETER p
PARAMETER n
POINTS (2 10) ( 4 10 )
POINTS ((8) (20))
REGION main
METRIC time
DATA 1.5 1.25
DATA	3
DATA nan
METRIC visits
DATA 1
DATA 1
DATA 1
REGION main->solve all
METRIC time
DATA 1
DATA 2
DATA 4
)";

constexpr const char* open_cache = R"({
"device_name": "NVIDIA A100-PCIE-40GB",
"tune_params_keys": ["block", "kind"],
"cache": {
"16,a": {"block": 16, "kind": "a", "time": "2.5", "times": [2, 3], "GFLOP/s": Infinity},
"32,a": {"block": 32, "kind": "a", "time": "CompilationFailedConfig"},
"64,a": {"block": 64, "kind": "a", "time": 7, "__error__": "RuntimeFailedConfig"},
"96,NaN": {"block": [96, 2], "kind": "NaN", "time": NaN},)";
constexpr const char* cached_rows = "block,kind,time\n16,a,0.0025\n32,a,\n64,a,\n96x2,NaN,\n";

std::string t4_file(const std::string& results, const std::string& rest) {
  return fmt::format("{{\"results\": [\n{}]{}}}", results, rest);
}

class Formats : public ImportFixture {
 protected:
  // As a table, after an import into a store of its own.
  std::string rows(const std::string& file, const std::string& flags = "") const {
    box.write("f", file);
    return box.output("rm -rf s; export PERFCAST_STORE=s; perfcast import app f " + flags +
                      " >&2 && perfcast export app");
  }
};

TEST_F(Formats, ExtrapCallPathsAreChosenAndNeverAddedUp) {
  EXPECT_THAT(refusal(two_regions), HasSubstr("--callpath, from: 'main', 'main->solve all'"));
  EXPECT_EQ(rows(two_regions, "--callpath main"), "n,p,time\n10,2,1.5\n10,2,1.25\n10,4,3\n20,8,\n");
  EXPECT_EQ(rows(two_regions, "--callpath 'main->solve all' --unit ms --param k=v"),
            "k,n,p,time\nv,10,2,0.001\nv,10,4,0.002\nv,20,8,0.004\n");
  EXPECT_EQ(rows(two_regions, "--metric visits"), "n,p,time\n10,2,1\n10,4,1\n20,8,1\n");
}

TEST_F(Formats, ExtrapJsonComesAsLinesOrAsOneDocument) {
  const std::string table = "n,time\n1,2\n1,2.5\n3,4\n";
  EXPECT_EQ(rows("{\"params\": {\"n\": 1}, \"value\": [2, 2.5]}\n\n{\"value\": 4, \"params\": {\"n\": 3}}",
                 "--format extrap"),
            table);
  EXPECT_EQ(rows(R"({"parameters": ["n"], "measurements": {"main": {"time": [
                     {"point": [1], "values": [2, 2.5]}, {"point": [3], "values": [4]}]}}})"),
            table);
  EXPECT_THAT(refusal(R"({"params": {"n": 1}, "value": 2, "metric": "bytes"}
                         {"params": {"n": 1}, "value": 3, "metric": "flops"})"),
              HasSubstr("--metric, from: 'bytes', 'flops'"));
}

TEST_F(Formats, AFaultIsNamedWithItsLine) {
  const std::string head = "PARAMETER p q\nPOINTS (1 2) (3 4)\n";
  const std::string line = "{\"params\": {\"n\": 1}, \"value\": 2}\n";
  for (const auto& [file, message] : std::vector<std::pair<std::string, std::string>>{
           {head + "DATA 1\nREGION next\n", "f:3: the region has 1 DATA lines for 2 POINTS"},
           {head + "DATA 1\nDATA 2\nDATA 3\n", "f:5: there are more DATA lines"},
           {head + "DATA 1\nDATA 2,5\n", "f:4: the time '2,5' is not a number"},
           {head + "DATA 0\nDATA 1\n", "f:3: the time '0' is not above zero"},
           {head + "POINTS (5)\n", "f:3: a point does not have one value for each"},
           {head + "SUM 3\n", "f:3: 'SUM' is no keyword"},
           {line + "{\"params\": {\"n\": 1}}\n", "f:2: \"value\" is missing"},
           {line + line + "{\"params\": {\"n\": 1}, \"val", "f:3: the JSON ends before"},
           {t4_file("{\"configuration\": {}, \"times\": {\"runtimes\": [1]}}", ""),
            "f:2: the time has no unit"},
           {t4_file("{},,", ""), "f:2: this is not JSON"},
           {t4_file("", R"(, "schema_version": "2.0.0")"), "f:2: this is T4 2.0.0"},
           {R"({"ConfigurationSpace": {}})", "f:1: this is a T1 search space"},
           {"[" + line + "]", "f:1: '[' stands before the JSON"},
           {R"({"other": 1})", "f:1: this JSON is not Extra-P's"}})
    EXPECT_THAT(refusal(file), HasSubstr(message));
  EXPECT_THAT(refusal(open_cache, "--format t4"), HasSubstr("format is kernel-tuner, not t4"));
}

TEST_F(Formats, ATableWithAColumnNamedAsAKeywordStaysATable) {
  EXPECT_EQ(rows("METRIC\ttime\nx\t2\n"), "METRIC,time\nx,2\n");
}

TEST_F(Formats, T4TakesItsUnitFromTheMeasurementOrTheFile) {
  const std::string results = R"(
{"configuration": {"x": 1}, "invalidity": "correct", "measurements": [{"name": "time", "value": 1.5, "unit": ""}]},
{"configuration": {"x": 2}, "measurements": [{"name": "watts", "value": 9}, {"name": "time", "value": 3, "unit": "us"}]},
{"configuration": {"x": 3}, "invalidity": "correct", "times": {"runtimes": [10, 30]}},
{"configuration": {"x": 4}, "invalidity": "correct", "measurements": [{"name": "time", "value": "InvalidConfig"}]},
{"configuration": {"x": 5}, "invalidity": "correctness", "measurements": [{"name": "time", "value": 0.1}]},
{"configuration": {"x": 6}, "invalidity": "correct", "correctness": 0, "times": {"runtimes": [1]}})";
  EXPECT_EQ(rows(t4_file(results, R"(, "metadata": {"timeunit": "miliseconds"})")),
            "x,time\n1,0.0015\n2,3e-06\n3,0.02\n4,\n5,\n6,\n");
}

TEST_F(Formats, ACacheGivesItsWholeEntriesHoweverItEnds) {
  const std::string open = open_cache;
  for (const std::string& file : {open, open + "\n\"128,a\": {\"block\": 128, \"kind\": \"a\", \"time\": 1",
                                  open.substr(0, open.size() - 1) + "}\n}"})
    EXPECT_EQ(rows(file), cached_rows);
  box.write("f", open);
  const Outcome outcome = box.run("perfcast import app f");
  EXPECT_THAT(outcome.out, HasSubstr("4 runs of app on nvidia-a100-pcie-40gb"));
  EXPECT_THAT(outcome.err, HasSubstr("interrupted"));
}

TEST_F(Formats, AFileFromWindowsOrCompressedOrPipedAddsNothingNew) {
  for (const auto& [file, flags] : {std::pair{two_regions, "--callpath main"}, {open_cache, ""}}) {
    box.write("f", file);
    EXPECT_EQ(box.json(fmt::format("perfcast import app f --json {}", flags))["added"], 4);
    const Json again = box.json(fmt::format(
        R"((printf '\357\273\277'; sed 's/$/\r/' f) | gzip | perfcast import app - --json {})", flags));
    EXPECT_EQ(std::pair(again["added"], again["known"]), std::pair(Json(0), Json(4)));
  }
}

TEST_F(Formats, EveryExportComesBackAsTheSameRunsAndHoldsNoFormula) {
  const std::string table =
      "'=n m,'@how,time\n-1,'=cmd(),0.1\n-1,'=cmd(),0.1\n2.5,'=cmd(),1e-07\n"
      "-1,\"a->b, c\",0.30000000000000004\n2.5,\"a->b, c\",86400\n";
  box.write("t.csv", table);
  box.output("perfcast import app t.csv");
  for (const std::string format : {"csv", "extrap", "extrap-text", "t4"}) {
    const std::string file = box.output("perfcast export app --format " + format);
    EXPECT_THAT(file, Not(testing::ContainsRegex("(^|[\n,;\t])[=+@]"))) << format;
    EXPECT_EQ(rows(file), table) << format;
    EXPECT_EQ(box.json("perfcast import app f --json")["added"], 0) << format;
  }
}

TEST_F(Formats, T4KeepsFailuresAndTimeOutsWhichExtrapLeavesOut) {
  box.run(
      "perfcast run --app a --param n=1 -- true; perfcast run --app a --param n=2 -- false;"
      "perfcast run --app a --param n=3 --timeout 0.05 -- sleep 9");
  const Json results = box.json("perfcast export a --format t4 | tee f")["results"];
  EXPECT_EQ(results[1]["invalidity"], "runtime");
  EXPECT_EQ(results[2]["invalidity"], "timeout");
  EXPECT_TRUE(results[2]["measurements"][0]["value"].is_string());
  const Json back = box.json("perfcast import b f >&2 && perfcast runs b --json")["runs"];
  EXPECT_EQ(back[1]["status"], "failed");
  EXPECT_EQ(back[2]["status"], "timeout");
  EXPECT_EQ(back[2]["seconds"], box.json("perfcast runs a --json")["runs"][2]["seconds"]);
  const Outcome outcome = box.run("perfcast export a --format extrap");
  EXPECT_EQ(std::ranges::count(outcome.out, '\n'), 1);
  EXPECT_THAT(outcome.err, HasSubstr("left out: 2"));
}

TEST_F(Formats, WhatExtrapWouldRefuseIsNotWritten) {
  box.write("t.csv", "a,b,c,d,e,layout,time\n1,1,1,1,1,rows,1\n2,2,2,2,2,rows,2\n2,2,2,2,2,blocks,3\n");
  box.output("perfcast import app t.csv");
  EXPECT_THAT(box.run("perfcast export app --format extrap").err, HasSubstr("--param 'layout=blocks'"));
  EXPECT_THAT(box.run("perfcast export app --format extrap-text --param layout=rows").err,
              HasSubstr("holds 4 parameters"));
  EXPECT_EQ(box.output("perfcast export app --format extrap-text --param layout=blocks"),
            "PARAMETER b\nPARAMETER c\nPARAMETER d\nPARAMETER e\nPOINTS ( 2 2 2 2 )\nMETRIC time\n"
            "REGION a=2,layout=blocks\nDATA 3\n");
}

TEST_F(Formats, InputPastALimitIsRefused) {
  for (const auto& [maker, message] : std::vector<std::pair<std::string, std::string>>{
           {R"(printf '{"results": '; yes [ | head -1000)", "nest deeper than 64"},
           {R"(printf '{"results": '; yes '' | head -2000000)", "gap is longer than 1 MiB"},
           {R"(printf '{"results": [['; yes 1, | head -1100000)", "more than 1000000 values"},
           {R"(printf 'PARAMETER p\nPOINTS 1\nDATA '; yes 1 | head -1100000 | tr '\n' ' ')", "1000000 runs"},
           {R"(printf '{"results": ['; yes '{},')", "more than 256 MiB"}}) {
    const Outcome outcome = box.run("(" + maker + ") | perfcast import app -");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST(TimeUnits, MillisecondsComeBackAsTheSameSeconds) {
  EXPECT_EQ(base::shifted_decimal("0.00125", 3), "1.25");
  EXPECT_TRUE(rc::check([](uint64_t digits, int8_t exponent) {
    const double seconds = std::ldexp(static_cast<double>(digits | 1), exponent / 2 - 40);
    const std::string milliseconds = base::shifted_decimal(fmt::to_string(seconds), 3);
    RC_ASSERT(std::abs(Json::parse(milliseconds).get<double>() / seconds - 1000) < 1e-9);
    RC_ASSERT(*base::parse_number(base::shifted_decimal(milliseconds, -3)) == seconds);
  }));
}

TEST(ExtrapNames, AnyWordsComeBackFromTheirCallPath) {
  EXPECT_FALSE(collector::words_in_callpath("Grid::operator=(int)"));
  EXPECT_TRUE(rc::check([](const std::string& name, const std::string& value) {
    const base::Params words = {{name + "=", value + ","}, {"b", "%41"}};
    RC_ASSERT(collector::words_in_callpath(collector::callpath_of(words)).value() == words);
  }));
}

std::string t1_file(const std::string& values, const std::string& condition = "x > 0") {
  return fmt::format(
      R"({{"General": {{"BenchmarkName": "kernel"}}, "ConfigurationSpace": {{"TuningParameters": [
{{"Name": "x", "Type": "int", "Values": "{}", "Default": 2}},
{{"Name": "how", "Type": "string", "Values": "['a, b', \"c\"]", "Default": "c"}}],
"Conditions": [{{"Expression": "{}", "Parameters": ["x"]}}]}}}})",
      values, condition);
}

TEST_F(Formats, T1ValuesAreListsRangesComprehensionsAndTheirSums) {
  for (const auto& [values, list] : std::vector<std::pair<std::string, std::string>>{
           {"[1, 2.50, -3, 2 * (1 + 3),]", "[1, 2.50, -3, 8]"},
           {"[1, 2] + list(range(2, 8+1, 3))", "[1, 2, 5, 8]"},
           {"[2**i for i in range(3)] + [i for i in range(9, 4, -1) if i % 3 == 0]", "[1, 2, 4, 9, 6]"},
           {"(1, 2)", "[1, 2]"}}) {
    box.write("space.json", t1_file(values));
    EXPECT_THAT(box.output("perfcast convert space.json"), HasSubstr("\nx = " + list + "\n"));
  }
}

TEST_F(Formats, OtherPythonInT1IsRefusedByNameAndNeverRuns) {
  for (const auto& [file, message] : std::vector<std::pair<std::string, std::string>>{
           {t1_file("open('made', 'w')"), "space.json:2: 'open('made', 'w')' is not understood"},
           {t1_file("[len(i) for i in range(3)]"), "len(...) is not understood"},
           {t1_file("[i * j for i in [1] for j in [2]]"), "is not understood"},
           {t1_file("range(10**12)"), "more than 20000 values"},
           {t1_file("[1 / 0]"), "gives no number"},
           {t1_file("[1, 2]", "p['x'] > 1"), "space.json:4:"}}) {
    box.write("space.json", file);
    const Outcome outcome = box.run("perfcast sweep space.json --command 'true {x} {how}'");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_EQ(box.output("ls -A"), "space.json\n");
}

TEST_F(Formats, AT1SpaceRunsAsAStudyAndAsItsConversion) {
  box.write("space.json", t1_file("range(1, 4)", "1 < x <= 3 and (how == 'c' or x == 3)"));
  const std::string command = " --command 'echo {x} {how} >> ran'";
  EXPECT_EQ(box.json("perfcast sweep space.json --json" + command)["trials"].size(), 3);
  const Outcome converted =
      box.run("perfcast convert space.json" + command + " > s.toml && perfcast sweep s.toml && cat s.toml");
  EXPECT_THAT(converted.err, HasSubstr("Resuming after 3 trials"));
  EXPECT_THAT(converted.out,
              AllOf(HasSubstr("app = \"kernel\""), HasSubstr("[default]\nx = 2\nhow = \"c\"")));
  EXPECT_EQ(box.output("sort ran"), "2 c\n3 a, b\n3 c\n");

  box.write("space.json", t1_file("[1, 2]", "x < 2"));
  const Outcome without_default = box.run("perfcast convert space.json");
  EXPECT_THAT(without_default.err, HasSubstr("the defaults break 'x < 2'"));
  EXPECT_THAT(without_default.out, Not(HasSubstr("[default]")));
}

}  // namespace
}  // namespace perfcast::tests

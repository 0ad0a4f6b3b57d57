#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Report : public testing::Test {
 protected:
  // The time is 2 s times the square of the size, over the ranks, times `factor`; `layout` does nothing.
  void import_grid(const std::string& flags = "", double factor = 1) const {
    std::string table = "ranks,size,layout,time\n";
    for (const int ranks : {1, 2, 4}) {
      for (const int size : {10, 20, 40, 80}) {
        for (const char* layout : {"rows", "blocks"})
          table += fmt::format("{},{},{},{}\n", ranks, size, layout, factor * 2 * size * size / ranks);
      }
    }
    box.write("grid.csv", table);
    box.output("perfcast import grid grid.csv " + flags);
  }

  // By the section's id.
  std::map<std::string, std::string> findings(const std::string& words) const {
    std::map<std::string, std::string> all;
    const Json said = box.json("perfcast report --json " + words);
    for (const Json& section : said["sections"]) all[section["id"]] = section["finding"];
    return all;
  }

  Json look(const std::string& files) const {
    const Json pages = box.json("/usr/bin/python3 $SOURCE/tests/report/look.py " + files);
    for (const auto& [name, page] : pages.items()) {
      SCOPED_TRACE(name);
      EXPECT_THAT(page["console"], IsEmpty());
      for (const char* view : {"light", "phone"}) expect_sound(page[view]);
      EXPECT_NE(page["light"]["background"], page["phone"]["background"]);
    }
    return pages;
  }

  static void expect_sound(const Json& view) {
    ASSERT_FALSE(view.contains("fault")) << view;
    EXPECT_EQ(view["overflows"], false);
    EXPECT_EQ(view["requests"], 0);
    EXPECT_EQ(view["scripts"], 2);
    EXPECT_EQ(view["images"], 0);
    for (const Json& chart : view["charts"]) {
      EXPECT_EQ(chart["painted"], true) << chart;
      EXPECT_GT(chart["rows"], 0) << chart;
      EXPECT_THAT(chart["ticks"], testing::Each(Not(IsEmpty()))) << chart;
    }
  }

  Sandbox box;
};

TEST_F(Report, FindsTheLawOfAnImportedTableBeforeAnyTraining) {
  import_grid();
  const auto found = findings("grid");
  EXPECT_THAT(found.at("accuracy"), HasSubstr("off by 0.0% from parameters"));
  EXPECT_THAT(found.at("drivers"), HasSubstr("size counts most"));
  EXPECT_THAT(found.at("scaling"), AllOf(HasSubstr("from 3h 33m to 53m 20s, an efficiency of 100%"),
                                         HasSubstr("in the model to the power 2.00")));
  EXPECT_THAT(found.at("effects"), HasSubstr("from 1m 40s to 1h 47m"));
  EXPECT_TRUE(found.contains("learning"));
  for (const char* empty : {"layers", "places", "study-1", "machines"})
    EXPECT_FALSE(found.contains(empty)) << empty;
}

// A model that had seen the runs would fit much of the noise.
TEST_F(Report, ClaimsNoSkillWhereTimesAreRandom) {
  std::mt19937 random(1);
  std::string table = "a,b,c,d,e,f,time\n";
  for (int row = 0; row < 16; ++row) {
    for (int column = 0; column < 6; ++column) table += fmt::format("{},", 1 + random() % 50);
    table += row % 2 == 0 ? "10\n" : "20\n";
  }
  box.write("noise.csv", table);
  const double trained =
      box.json("perfcast import noise noise.csv > /dev/null; perfcast train noise --json")["error"];
  EXPECT_GT(trained, 0.25);
  EXPECT_THAT(findings("noise").at("accuracy"), HasSubstr(fmt::format("off by {:.0f}%", 100 * trained)));
}

#ifdef WITH_COMPILERS
// How slow each run is shows only in the timers of its warm-up.
TEST_F(Report, NeverNamesTheProgramsOwnTimer) {
  box.write("job.cpp", R"(#include <sys/time.h>
#include <unistd.h>
#include <chrono>
#include <cstdlib>
static double now() { timeval t; gettimeofday(&t, nullptr); return t.tv_sec + 1e-6 * t.tv_usec; }
struct Job { int steps; double began; };
static void pause_once() { usleep(atoi(getenv("PAUSE"))); }
int main(int, char** argv) {
  Job job{};
  job.steps = atoi(argv[1]);
  job.began = now();
  const auto start = std::chrono::steady_clock::now();
  pause_once();
  double warm_up = now() - job.began;
  double by_chrono = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  double estimate = warm_up * job.steps, other = by_chrono * job.steps;
  for (int step = 0; step < job.steps; step++) pause_once();
  return estimate + other < 0;
})");
  box.output(
      "perfcast-c++ -O2 job.cpp -o job; for steps in 20 30 45 70 100; do for pause in 10 13 17 22; do\n"
      "PAUSE=${pause}000 perfcast run -- ./job $steps & sleep 0.1; done; done; wait");
  EXPECT_THAT(findings("job")["drivers"], HasSubstr("job.steps"));
  EXPECT_THAT(box.read("report.html"),
              Not(testing::ContainsRegex("main:(estimate|other|warm_up|by_chrono)")));
  EXPECT_THAT(box.output("perfcast show --json"), HasSubstr("main:estimate"));
}
#endif

TEST_F(Report, JudgesTheStoredModelOnLaterRuns) {
  import_grid();
  box.output("perfcast train grid");
  import_grid("", 2);
  EXPECT_THAT(findings("grid").at("accuracy"), HasSubstr("stored model is off by 50% on the 24 runs since"));
}

TEST_F(Report, NeverPoolsMachines) {
  import_grid("--machine old", 3);
  import_grid("--machine new");
  const Outcome unsure = box.run("perfcast report grid");
  EXPECT_EQ(unsure.status, 2);
  EXPECT_THAT(unsure.err, HasSubstr("--machine: new, old"));
  EXPECT_THAT(findings("grid --machine new").at("runs"),
              HasSubstr("24 succeeded. Successful runs took from 50.0s to 3h 33m"));
  EXPECT_THAT(box.read("report.html"), HasSubstr(">× 3<"));
}

TEST_F(Report, FollowsAStudyThatMaximises) {
  box.write("study.toml", R"toml(app = "peak"
command = "test {x} -lt 6 && echo score $((100 - ({x} - 3) * ({x} - 3)))"
[parameters]
x = { min = 1, max = 6 }
[objective]
pattern = 'score (\d+)'
maximize = true
)toml");
  box.output("perfcast tune study.toml --runs 6; rm study.toml");
  EXPECT_THAT(findings("peak").at("study-1"), AllOf(HasSubstr("6 trials"), HasSubstr("1 did not finish"),
                                                    HasSubstr("best measured is 100, with x=3")));
}

TEST_F(Report, NamesWhatIsWrongAndLeavesNoFile) {
  import_grid();
  EXPECT_THAT(box.run("perfcast report grit").err, HasSubstr("its apps are: grid"));
  const Outcome nowhere = box.run("perfcast report grid -o absent/grid.html");
  EXPECT_EQ(nowhere.status, 2);
  EXPECT_THAT(nowhere.err, HasSubstr("cannot write absent/grid.html"));
  box.write("log.swf", "1 0 0 10 1 -1 -1 1 20 -1 1 1 1 -1 1 -1 -1 -1\n");
  EXPECT_THAT(box.run("perfcast jobs simulate log.swf --report log.swf").err,
              HasSubstr("--report would overwrite the log"));
  EXPECT_EQ(box.output("ls"), "grid.csv\nlog.swf\n");
}

TEST_F(Report, DrawsChartsWithUnitsAndTooltipsInChromium) {
  import_grid();
  // Two jobs that each fill the machine arrive together, so one waits 100 s.
  box.write("log.swf",
            "; MaxProcs: 4\n1 0 0 100 4 -1 -1 4 200 -1 1 1 1 -1 1 -1 -1 -1\n2 0 100 100 4 -1 -1 4 200 -1 1 2 "
            "1 -1 1 -1 -1 -1\n");
  box.output(
      "perfcast report grid -o grid.html; perfcast jobs simulate log.swf --policy easy --predictor request "
      "--report jobs.html");
  EXPECT_THAT(box.read("grid.html"), HasSubstr("Released under the MIT License"));
  const Json pages = look("grid.html jobs.html");

  const Json& grid = pages["grid"]["light"];
  EXPECT_THAT(grid["sections"], ElementsAre("accuracy", "drivers", "scaling", "effects", "learning", "runs"));
  EXPECT_THAT(grid["charts"][0]["ticks"][0], Contains("10min"));
  EXPECT_THAT(grid["charts"][0]["tooltip"].get<std::string>(),
              AllOf(HasSubstr("measured time: "), HasSubstr("90% interval"), HasSubstr("size=")));
  EXPECT_NE(grid["charts"][0]["ink"], pages["grid"]["phone"]["charts"][0]["ink"]);

  const Json& jobs = pages["jobs"]["light"];
  EXPECT_THAT(jobs["sections"], ElementsAre("waits", "slowdown", "use", "policies"));
  EXPECT_THAT(jobs["charts"][0]["tooltip"].get<std::string>(), HasSubstr("policy: EASY\nmean wait: 50s"));
}

TEST_F(Report, ShowsAnyNameAsTextAndAnyRunsInChromium) {
  const std::string app = "</script><!--<img src=x>\"'&{{title}}\u2028";
  box.write("app", app);
  box.write("failed.csv", "n,time\n1,\n2,\n");
  box.output(R"sh(
for n in 1 2 3 4 5 6 7 8 9; do
  perfcast run --app "$(cat app)" --param "</canvas><script>alert(1)</script>=$n" --param $'bad=\xff\xfe'$((n % 2)) \
    --param "$(printf 'w%.0s' {1..5000})=$(printf 'é%.0s' {1..5000})$((n % 3))" -- true
done
perfcast report "$(cat app)" -o names.html
perfcast run --app one -- true; perfcast report one -o one.html
perfcast import failed failed.csv; perfcast report failed -o failed.html)sh");
  const Json pages = look("names.html one.html failed.html");
  const Json& names = pages["names"]["light"];
  EXPECT_EQ(names["heading"], app);
  EXPECT_THAT(names["cells"].dump(), HasSubstr("</canvas><script>alert(1)</script>=9 bad=\uFFFD\uFFFD1 www"));
  EXPECT_THAT(pages["one"]["light"]["sections"], ElementsAre("runs"));
  EXPECT_EQ(pages["one"]["light"]["charts"].size(), 1);
  EXPECT_THAT(pages["failed"]["light"]["charts"], IsEmpty());
  EXPECT_THAT(pages["failed"]["light"]["cells"], Contains("failed").Times(2));
}

TEST_F(Report, StaysSmallAndHoldsRunsBackWhereThereAreMany) {
  std::string table = "n,time\n";
  for (int n = 1; n <= 10000; ++n)
    table += fmt::format("{},{}\n", n, n == 4321 ? 1e6 : n * (1 + 0.05 * std::sin(n * n)));
  box.write("many.csv", table);
  box.output("perfcast import many many.csv; perfcast report many");
  const std::string page = box.read("report.html");
  EXPECT_LT(page.size(), 2'000'000);
  EXPECT_THAT(page, HasSubstr("A model of 250 runs chosen at random predicts 9,750 others"));
  EXPECT_THAT(page, HasSubstr("n=4321")) << "thinning lost the slowest run";
}

}  // namespace
}  // namespace perfcast::tests

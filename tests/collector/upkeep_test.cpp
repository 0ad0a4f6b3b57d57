// delete, merge, models and bad days, on the store that the upgrade tests keep.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <fstream>

#include "base/files.h"
#include "collector/store/store.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Upkeep : public testing::Test {
 protected:
  Upkeep() {
    box.output(R"(cp -r "$SOURCE"/tests/upgrade/0.1.0/{store,study.toml} . && mv store .perfcast)");
  }

  size_t count(const std::string& words) const {
    return box.json("perfcast runs --json " + words)["runs"].size();
  }
  std::string contents(const std::string& folder) const {
    return box.output(fmt::format("find {0} | sort; find {0} -type f | sort | xargs cat | cksum", folder));
  }
  // Starts the line, and runs the next once its job has made the file `begun`. The job waits for `end`.
  Outcome during(const std::string& line, const std::string& next) const {
    box.write("job.sh", "touch begun; until [ -e end ]; do sleep 0.02; done");
    return box.run(fmt::format(
        "{} >&2 & until [ -e begun ]; do sleep 0.02; done; {}; s=$?; touch end; wait; exit $s", line, next));
  }

  Sandbox box;
};

TEST_F(Upkeep, ModelsAreListedWithTheirSourceAndDrift) {
  box.write(".perfcast/models/heat/third.model", "damaged");
  const Json models = box.json("perfcast models --json")["models"];
  ASSERT_EQ(models.size(), 2);
  EXPECT_EQ(std::tuple(models[0]["machine"], models[0]["runs"], models[0]["drifting"]),
            std::tuple("first", 12, true));
  EXPECT_EQ(models[1]["source"]["machine"], "first");
  const Outcome text = box.run("perfcast models heat");
  EXPECT_THAT(text.out, HasSubstr("from heat@first"));
  EXPECT_THAT(text.err, HasSubstr("third.model is left out"));
  EXPECT_THAT(box.output("perfcast models square"), HasSubstr("no models"));
}

TEST_F(Upkeep, TheListOfRunsSaysWhatShowSays) {
  box.output(
      R"sh(perfcast run --app 'é "{' --param 'a\b={' --param n=007 --param x=1e-9 -- true '[' '' "$(printf '\t\377')")sh");
  const Json listed = box.json("perfcast runs --json")["runs"].back();
  Json shown = box.json("perfcast show --json");
  EXPECT_EQ(listed.size(), 9);
  for (const auto& [key, value] : listed.items()) EXPECT_EQ(value, shown[key]) << key;
  EXPECT_EQ(listed["params"]["a\\b"], "{");
}

TEST_F(Upkeep, NamedRunsGoWithTheirProfilesOrNoneGoes) {
  const Json runs = box.json("perfcast runs sleeper --json")["runs"];
  const std::string last = runs[1]["id"];
  for (const std::string& words :
       {last + " ffffffff", last.substr(0, 2), std::string("sleeper"), std::string()})
    EXPECT_EQ(box.run("perfcast delete " + words).status, 2) << words;
  EXPECT_EQ(box.output("perfcast delete " + last + " " + last.substr(0, 8)), "deleted 1 run\n");
  EXPECT_EQ(box.json("perfcast show --json")["id"], runs[0]["id"]);
  // It takes the deleted run's place in the database.
  box.output(R"(printf 'n,time\n1,2\n' | perfcast import next -)");
  EXPECT_THAT(box.json("perfcast show --json")["features"], testing::IsEmpty());
}

TEST_F(Upkeep, AnAppIsDeletedOnlyWhenConfirmed) {
  box.output("perfcast runs");
  const std::string before = contents(".perfcast");
  const Outcome unasked = box.run("perfcast delete --app heat");
  EXPECT_EQ(unasked.status, 2);
  EXPECT_THAT(unasked.err, HasSubstr("23 runs, 2 models, 0 studies of heat on first and second"));
  EXPECT_EQ(box.json("perfcast delete --app heat --yes --dry-run --json")["runs"].size(), 23);
  EXPECT_EQ(box.run("echo n | script -qec 'perfcast delete --app heat' /dev/null").status, 1);
  EXPECT_EQ(box.run("perfcast delete --app haet --yes").status, 2);
  EXPECT_EQ(contents(".perfcast"), before);

  box.output("echo y | script -qec 'perfcast delete --app heat --machine first' /dev/null");
  EXPECT_EQ(count("heat"), 4);
  EXPECT_EQ(box.output("ls .perfcast/models/heat"), "second.model\n");
  box.output("perfcast delete --app heat --yes && perfcast delete --app square --yes");
  EXPECT_EQ(count(""), 2);
  EXPECT_EQ(box.output("cd .perfcast; find . -mindepth 2; ls -d trash || true"), "");
}

TEST_F(Upkeep, DeletingSomeRunsKeepsTheModelAndForgetsTheirDrift) {
  EXPECT_THAT(box.output("perfcast delete --app heat --status failed --yes"),
              AllOf(HasSubstr("deleted 1 run of heat"), HasSubstr("perfcast train heat --machine first")));
  box.output(
      "perfcast delete --app heat --param n=25.0 --yes && perfcast delete --app heat --param n=35 --yes");
  EXPECT_EQ(count("heat"), 18);
  EXPECT_EQ(box.json("perfcast models --json")["models"][0]["drifting"], false);
  box.output("perfcast delete --app heat --only models --yes");
  EXPECT_EQ(count("heat"), 18);
  EXPECT_EQ(box.output("ls .perfcast/models"), "");
}

TEST_F(Upkeep, ARunningJobIsNeitherDeletedNorMerged) {
  const Outcome outcome =
      during("perfcast run --app heat -- sh job.sh",
             "! perfcast delete $(ls .perfcast/running) && perfcast delete --app heat --yes && "
             "perfcast merge .perfcast --store copy");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("is still running\n"), HasSubstr("and will be stored"),
                                 HasSubstr("merge again")));
  EXPECT_EQ(count("heat"), 1);
  EXPECT_EQ(count("heat --store copy"), 0);
}

TEST_F(Upkeep, AnAppWhoseStudyRunsIsLeftWhole) {
  const Outcome outcome = during("perfcast sweep study.toml --runs 1 --command 'sh job.sh {x}'",
                                 "perfcast delete --app square --yes");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("a command is running a study of square"));
  EXPECT_EQ(count("square"), 4);
}

TEST_F(Upkeep, AMergeBringsEverythingOnceAndLeavesTheOtherStoreAsItWas) {
  const std::string before = contents(".perfcast");
  EXPECT_THAT(box.output("perfcast merge .perfcast --store copy --dry-run; ls"),
              AllOf(HasSubstr("would add 28 runs, 2 models and 1 study"), Not(HasSubstr("copy"))));
  EXPECT_EQ(box.output("perfcast merge .perfcast --store copy"), "added 28 runs, 2 models and 1 study\n");
  const std::string merged = contents("copy");
  EXPECT_THAT(box.output("perfcast merge .perfcast --store copy"), HasSubstr("added 0 runs, 0 models and 0"));
  EXPECT_EQ(contents("copy"), merged);
  EXPECT_EQ(contents(".perfcast"), before);

  const collector::Store own(box.folder() / ".perfcast", {});
  const collector::Store copy(box.folder() / "copy", {});
  for (const base::Run& run : own.runs({"sleeper"})) {
    EXPECT_EQ(copy.profile(run).features.size(), own.profile(run).features.size());
    EXPECT_EQ(copy.timeline(run).traces.size(), 2);
  }
}

TEST_F(Upkeep, AMergedStudyResumesAndGainsTheOthersLaterTrials) {
  const std::string sweep = "perfcast sweep study.toml --machine first ";
  box.output("perfcast merge .perfcast --store copy && " + sweep);
  EXPECT_THAT(box.output("perfcast merge .perfcast --store copy"),
              HasSubstr("added 1 run, 0 models and 1 study"));
  EXPECT_THAT(box.run(sweep + "--store copy").err, HasSubstr("Resuming after 4 trials"));
}

TEST_F(Upkeep, ClashesAreReportedAndBothSidesKept) {
  box.output(R"(cp -r .perfcast other; export PERFCAST_MACHINE=first
sed -i 's/"status":"ok"/"status":"killed"/' other/incoming/*/run.json
perfcast train heat --store other
for store in .perfcast other; do
  perfcast sweep study.toml --store $store
  printf 'n,time\n1,2\n1,2\n' | perfcast import both - --store $store
done)");
  const Json first = box.json("perfcast merge other --json");
  EXPECT_EQ(first["clashes"].size(), 3) << first;
  EXPECT_EQ(std::tuple(count("sleeper"), count("square"), count("both")), std::tuple(3, 5, 2));
  const std::string merged = contents(".perfcast");
  EXPECT_EQ(box.json("perfcast merge other --json")["clashes"], first["clashes"]);
  EXPECT_EQ(contents(".perfcast"), merged);
  EXPECT_EQ(box.json("perfcast models --json")["models"][0]["runs"], 12);
  box.output("cmp other/models/heat/first.model .perfcast/models/heat/first.model.from-*");
  box.output("ls .perfcast/studies/*.from-*/4/outcome.json");
}

TEST_F(Upkeep, AMergeSaysWhatItCouldNotBring) {
  box.write(".perfcast/incoming/broken/run.json", "{");
  const Outcome outcome = box.run("perfcast merge .perfcast --store copy");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("broken/run.json is damaged; it is not merged"));
  EXPECT_EQ(count("--store copy"), 28);
  EXPECT_THAT(box.run("perfcast merge . --store copy").err, HasSubstr("name ./.perfcast"));
  EXPECT_THAT(box.run("perfcast merge copy/ --store ./copy").err, HasSubstr("is this store"));
}

TEST_F(Upkeep, ARunWhoseTraceIsCutAtAnyByteKeepsItsTime) {
  namespace fs = std::filesystem;
  const fs::path whole = fs::directory_iterator(box.folder() / ".perfcast/incoming")->path();
  Json run = Json::parse(base::read_file(whole / "run.json"));
  const std::string bytes = box.output("cat .perfcast/incoming/*/0.*.trace");
  for (size_t size = 0; size < bytes.size(); ++size) {
    run["id"] = fmt::format("{:016x}", size);
    const fs::path folder = box.folder() / "cut/incoming" / run["id"].get<std::string>();
    fs::create_directories(folder);
    std::ofstream(folder / "run.json") << run;
    std::ofstream(folder / "0.node.1.0.trace") << bytes.substr(0, size);
  }
  const collector::Store store(box.folder() / "cut", [](const std::string&) {});
  const std::vector<base::Run> runs = store.runs({});
  ASSERT_EQ(runs.size(), bytes.size());
  for (const base::Run& cut : runs) {
    EXPECT_EQ(cut.seconds, run["seconds"].get<double>());
    EXPECT_FALSE(store.profile(cut).notes.empty());
  }
}

TEST(BadDays, CommandsThatAreKilledLoseAndDoubleNothing) {
  EXPECT_THAT(Sandbox().output(R"("$SOURCE"/tests/collector/bad_days.sh kills 12)"),
              HasSubstr("nothing lost"));
}

TEST(BadDays, CommandsOnAFullDiskLoseAndDoubleNothing) {
  const Outcome outcome = Sandbox().run(
      R"(unshare -rm true || exit 77; unshare -rm "$SOURCE"/tests/collector/bad_days.sh full 0 3)");
  if (outcome.status == 77) GTEST_SKIP() << "cannot mount a small disk";
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("nothing lost"), Not(testing::StartsWith("0 of")))) << outcome;
}

TEST(BadDays, WritersOfEveryKindAtOnceLoseAndDoubleNothing) {
  EXPECT_THAT(Sandbox().output(R"("$SOURCE"/tests/collector/bad_days.sh writers 24)"),
              HasSubstr("nothing lost"));
}

}  // namespace
}  // namespace perfcast::tests

// `scale` on this machine, the rules of its choice, and models of a few counts.
#include <gmock/gmock.h>

#include "forecast/scale/probes.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using forecast::Basis;
using forecast::Scan;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

Scan scan_through(const std::map<size_t, double>& seconds_by_ranks) {
  Scan scan{.confidence = 0.9};
  for (const auto& [ranks, seconds] : seconds_by_ranks)
    scan.counts.push_back(
        {ranks, ranks, 0, Basis::probed, {seconds, 0.95 * seconds, 1.05 * seconds, 1.1 * seconds}});
  return scan;
}

// 0 for none.
size_t chosen_ranks(Scan scan, std::optional<double> deadline = std::nullopt) {
  scan.deadline = deadline;
  const forecast::ScannedCount* count = forecast::choose_count(scan).count;
  return count == nullptr ? 0 : count->ranks;
}

TEST(ScanChoice, IsWhereMoreStopsPayingOrTheCheapestThatIsSureOfTheDeadline) {
  const Scan scan = scan_through({{1, 1000}, {2, 520}, {4, 300}, {8, 270}, {16, 400}});
  EXPECT_EQ(chosen_ranks(scan), 4);
  EXPECT_EQ(forecast::choose_count(scan).fastest->ranks, 8);
  EXPECT_EQ(chosen_ranks(scan, 2000), 1);
  EXPECT_EQ(chosen_ranks(scan, 530), 4);
  EXPECT_EQ(chosen_ranks(scan, 290), 8);
  EXPECT_EQ(chosen_ranks(scan, 280), 0);
}

TEST(ScanChoice, IsNeverALowerBoundNorACountModelledBeyondOne) {
  Scan scan = scan_through({{1, 1000}, {2, 500}, {4, 250}, {8, 5}});
  scan.counts.back().basis = Basis::at_least;
  ASSERT_TRUE(forecast::add_modelled(scan, {3, 16}));
  EXPECT_NEAR(scan.counts.back().time.seconds, 95, 20);
  EXPECT_EQ(chosen_ranks(scan), 4);
  EXPECT_EQ(chosen_ranks(scan, 255), 0);
  EXPECT_EQ(chosen_ranks(scan, 500), 3);
}

TEST(ScanChoice, IsAModelledCountOnlyForADeadlineThatItsIntervalMeets) {
  Scan scan = scan_through({{1, 1000}, {2, 500}, {4, 250}});
  ASSERT_TRUE(forecast::add_modelled(scan, {8}));
  EXPECT_EQ(chosen_ranks(scan), 4);
  EXPECT_EQ(chosen_ranks(scan, 245), 8);
  EXPECT_EQ(chosen_ranks(scan, 170), 0);
}

TEST(ScanChoice, CountsTheCoresOfWholeNodes) {
  Scan scan = scan_through({{2, 1000}, {4, 600}, {8, 400}});
  for (forecast::ScannedCount& count : scan.counts) count.cores = 16;
  ASSERT_TRUE(forecast::add_modelled(scan, {24}));
  EXPECT_EQ(scan.counts.back().cores, 32);
  EXPECT_EQ(chosen_ranks(scan, 5000), 8);
}

TEST(ScanChoice, TakesNoCurveThroughCrowdedRanks) {
  Scan scan = scan_through({{1, 1000}, {2, 500}, {4, 510}});
  scan.counts.back().is_crowded = true;
  EXPECT_FALSE(forecast::add_modelled(scan, {8}));
}

TEST(ScanJobs, GetTheirCountAsTasksUnlessTheOptionsPlaceIt) {
  const auto words_at_4 = [](const std::string& line) {
    return forecast::job_options_at(slurm::SbatchOptions::of_lines({line}), 4).words();
  };
  EXPECT_THAT(words_at_4("--comment=r{ranks}"), testing::ElementsAre("--comment=r4", "--ntasks=4"));
  EXPECT_THAT(words_at_4("--nodes={ranks}"), testing::ElementsAre("--nodes=4"));
  EXPECT_THROW(words_at_4("-n 8"), base::BadInput);
}

class Scale : public testing::Test {
 protected:
  void build_turning(const std::string& compiler) const {
    box.copy("forecast/probe_programs/turning.c");
    box.output(compiler + " -O1 turning.c -o turning");
  }

  Sandbox box;
};

// The times are 4600, 3200 and 3400 seconds.
TEST_F(Scale, ProbesAnMpiJobThatTurnsUpAndTheReportShowsIt) {
  build_turning("perfcast-mpicc -DWITH_MPI");
  const Json said =
      box.json("perfcast scale --json --ranks 4,1,2 -- mpirun -np {ranks} ./turning 50000 80 12");
  // A busy machine may crowd the ranks, and then no count is modelled.
  ASSERT_EQ(said["counts"].size(), said["counts"].dump().find("had to share") == std::string::npos ? 5 : 3)
      << said;
  for (size_t place = 0; place < 3; ++place) {
    const Json& count = said["counts"][place];
    const double ranks = 1 << place;
    const double seconds = 50 * (80 / ranks + 12 * ranks);
    EXPECT_EQ(count["ranks"], ranks);
    EXPECT_EQ(count["basis"], "probed") << count;
    EXPECT_NEAR(count["seconds"], seconds, 0.25 * seconds);
    EXPECT_NEAR(count["core_hours"], ranks * count["seconds"].get<double>() / 3600, 1e-9);
    EXPECT_NEAR(count["efficiency"], 4600 / seconds / ranks, 0.25 / ranks * 4600 / seconds);
    EXPECT_GT(count["memory_bytes"], 1e6);
  }
  EXPECT_EQ(said["pick"]["ranks"], 2) << said;
  EXPECT_EQ(box.json("perfcast runs --json")["runs"].size(), 0);

  if (box.run("perfcast report turning").err.find("Chart.js") != std::string::npos)
    return;  // built without it
  EXPECT_THAT(box.read("report.html"),
              AllOf(HasSubstr("more ranks pay up to 2"), HasSubstr("Efficiency by ranks")));
  EXPECT_THAT(box.output("perfcast merge .perfcast --store other; perfcast report turning --store other"),
              HasSubstr("report.html"));
  EXPECT_EQ(box.json("perfcast delete --app turning --yes --json")["scans"].size(), 1);
  EXPECT_NE(box.run("perfcast report turning").status, 0);
}

TEST_F(Scale, ShowsAFailureAndALowerBoundAsSuchAndChoosesNeither) {
  build_turning("perfcast-cc");
  box.write("job", R"(case $1 in
    2) ls missing; echo done ;;
    3) echo 'three does not divide the mesh'; exit 7 ;;
    *) exec ./turning 50000 20 0 "$1" ;;
  esac)");
  const Outcome outcome = box.run("perfcast scale --ranks 1,2,3 --deadline 2h -- sh job {ranks}");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out,
              AllOf(testing::ContainsRegex("\n +2 +at least"), testing::ContainsRegex("\n +3 +failed"),
                    HasSubstr("at 3: the job exited with status 7"), HasSubstr("on 1 rank:"),
                    HasSubstr("request --ntasks=1 --time=00:"), Not(HasSubstr("modelled"))));
  EXPECT_THAT(outcome.err, HasSubstr("three does not divide the mesh"));

  const Outcome none = box.run("perfcast scale --ranks 2,3 --json -- sh job {ranks}");
  EXPECT_EQ(none.status, 1);
  const Json said = Json::parse(none.out);
  EXPECT_EQ(said["pick"], nullptr);
  EXPECT_EQ(said["counts"][0]["complete"], false);
  for (const char* field : {"high", "request", "efficiency", "request_memory"})
    EXPECT_EQ(said["counts"][0][field], nullptr) << field;
}

TEST_F(Scale, RefusesBadFlagsBeforeAnyProbe) {
  for (const auto& [words, message] : {std::pair{"--ranks 1,x -- echo {ranks}", "\"x\" is not a count"},
                                       {"--ranks 0 -- echo {ranks}", "\"0\" is not a count"},
                                       {"--ranks 1 --also 2.5 -- echo {ranks}", "--also: \"2.5\""},
                                       {"--ranks 1,2 -- mpirun -np 2 true", "has no {ranks}"},
                                       {"--ranks 1,2", "no command"},
                                       {"--ranks 1,2 --sbatch=-n4 -- srun true", "same number of tasks"},
                                       {"-- echo {ranks}", "--ranks"}}) {
    const Outcome outcome = box.run(std::string("perfcast scale ") + words);
    EXPECT_EQ(outcome.status, 2) << words;
    EXPECT_THAT(outcome.err, AllOf(HasSubstr(message), Not(HasSubstr("Probing"))));
  }
}

TEST_F(Scale, ThreeCountsTrainAModelThatPredictsAndAdvises) {
  box.write("two.csv", "GPUs,batch,time\n2,64,800\n4,64,420\n");
  EXPECT_THAT(box.run("perfcast import net two.csv; perfcast train net").err,
              HasSubstr("or 3 that differ in GPUs alone"));
  box.write("third.csv", "GPUs,batch,time\n8,64,240\n");
  box.output("perfcast import net third.csv; perfcast train net");
  const Json said = box.json("perfcast predict net --param GPUs=16 --json");
  EXPECT_NEAR(said["seconds"], 155, 15);
  EXPECT_GT(said["request_seconds"], 240);
  EXPECT_EQ(box.json("perfcast predict net --param GPUs=4 --param batch=512 --json")["extrapolating"], true);
  box.write("s.toml",
            "app = 'net'\ncores = 'GPUs'\ncommand = 'train {GPUs}'\nparameters = { GPUs = [2, 4, 8, 16] }\n");
  EXPECT_EQ(box.json("perfcast advise net --study s.toml --deadline 6m --json")["pick"]["params"]["GPUs"], 8);
}

TEST_F(Scale, ACurveOfTheFourthFormatPredictsAsItDid) {
  const Json said =
      box.json("perfcast predict \"$SOURCE\"/tests/upgrade/format4/ladder.model --param ranks=64 --json");
  EXPECT_NEAR(said["seconds"], 153.841835, 1e-5);
  EXPECT_NEAR(said["low"], 106.375347, 1e-5);
  EXPECT_NEAR(said["request_seconds"], 334.808525, 1e-5);
}

}  // namespace
}  // namespace perfcast::tests

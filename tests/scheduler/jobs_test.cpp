// The job predictor and the `jobs` commands, on a made-up site.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "scheduler/logs/job_log.h"
#include "scheduler/model/evaluation.h"
#include "scheduler/simulator/waits.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::scheduler {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using tests::Sandbox;

// Everybody asks for two hours. A user's jobs take 10, 20 or 30 minutes, twice that when they are named
// "long", and one in six crashes at once.
std::string site_log(int jobs) {
  std::mt19937 random(1);
  std::string text = "JobID|User|JobName|Submit|Start|End|Timelimit|NCPUS|State\n";
  for (int64_t id = 1; id <= jobs; ++id) {
    const auto user = static_cast<int64_t>(random() % 3);
    const bool is_long = random() % 2 == 0;
    const bool crashes = random() % 6 == 0;
    const int64_t run =
        (crashes ? 5 : 600 * (user + 1) * (is_long ? 2 : 1)) + static_cast<int64_t>(random() % 10);
    const int64_t submit = 1000 + 700 * id;
    text += fmt::format("{}|u{}|{}|{}|{}|{}|02:00:00|{}|{}\n", id, user, is_long ? "long" : "short", submit,
                        submit + 20, submit + 20 + run, 1 << random() % 4, crashes ? "FAILED" : "COMPLETED");
  }
  return text;
}

std::vector<Job> site_jobs(int jobs) { return parse_job_log(site_log(jobs), "site").jobs; }

TEST(JobModel, ChangingJobsThatHadNotEndedLeavesEarlierPredictionsAsTheyWere) {
  const std::vector<Job> jobs = site_jobs(400);
  constexpr size_t last_same = 300;
  std::vector<Job> changed = jobs;
  for (Job& job : changed) {
    if (job.end <= jobs[last_same].submit) continue;
    job.run = job.request;
    job.end = job.start + job.run;
    job.ending = EndState::timed_out;
  }
  const std::vector<Seconds> before = evaluate(jobs, Predictor::model).predicted;
  const std::vector<Seconds> after = evaluate(changed, Predictor::model).predicted;
  EXPECT_GT(std::ranges::mismatch(before, after).in1 - before.begin(), last_same);
  EXPECT_NE(before, after);
}

TEST(JobModel, ASimulationLearnsNothingFromLoggedEndsOrFromLaterJobs) {
  const Workload workload = {.log = {.jobs = site_jobs(200)}, .capacity = 8};
  const std::vector<Seconds> before = simulate(workload, recommended).starts;
  const Seconds moment = workload.log.jobs[150].submit;
  Workload changed = workload;
  for (size_t i = 0; i < before.size(); ++i) {
    Job& job = changed.log.jobs[i];
    job.start = job.end = 0;
    if (before[i] + job.run > moment) job.run = job.request;
  }
  const std::vector<Seconds> after = simulate(changed, recommended).starts;
  for (size_t i = 0; i < before.size(); ++i)
    EXPECT_EQ(std::min(before[i], moment), std::min(after[i], moment)) << i;
  EXPECT_NE(before, after);
}

TEST(JobModel, AnswersAreOrderedWithinTheRequestAndSurviveTheFile) {
  const Sandbox box;
  for (const int count : {1, 20, 200}) {
    const JobModel model = JobModel::train(site_jobs(count));
    model.save(box.folder() / "model");
    const JobModel loaded = JobModel::load(box.folder() / "model");
    EXPECT_EQ(loaded.jobs_learnt(), count);
    for (const Seconds request : {Seconds{1}, minute, 2 * hour, no_limit}) {
      for (const char* user : {"u1", "stranger"}) {
        const Job job = {.user = user, .submit = model.latest_end(), .request = request, .procs = 2};
        const JobPrediction a = model.predict(job);
        const JobPrediction b = loaded.predict(job);
        EXPECT_TRUE(std::ranges::is_sorted(std::array<Seconds, 5>{1, a.low, a.seconds, a.high, request}));
        EXPECT_EQ(std::tie(a.seconds, a.low, a.high, a.planned),
                  std::tie(b.seconds, b.low, b.high, b.planned));
      }
    }
  }
}

TEST(JobsEvaluate, TheSimpleRulesKnowAJobFromItsLoggedEndOn) {
  const Sandbox box;
  box.write("log",
            "1 0   0 10 1 -1 -1 1 100 -1 1 1 -1 -1 -1 -1 -1 -1\n"
            "2 0  50 21 1 -1 -1 1 100 -1 1 1 -1 -1 -1 -1 -1 -1\n"
            "3 70  0 50 1 -1 -1 1 100 -1 1 1 -1 -1 -1 -1 -1 -1\n"
            "4 71  0 30 1 -1 -1 1 100 -1 1 1 -1 -1 -1 -1 -1 -1\n"
            "5 72  0 -1 1 -1 -1 1 100 -1 1 1 -1 -1 -1 -1 -1 -1\n");
  const tests::Json result = box.json("gzip < log | perfcast jobs evaluate - --json --out p.csv");
  EXPECT_EQ(result["jobs"], 4);
  EXPECT_EQ(result["skipped"], 1);
  EXPECT_DOUBLE_EQ(result["predictors"]["request"]["accuracy"], (0.1 + 0.21 + 0.5 + 0.3) / 4);
  EXPECT_DOUBLE_EQ(result["predictors"]["last2"]["mae"], (90 + 79 + 50 + 15) / 4.0);
  EXPECT_DOUBLE_EQ(result["predictors"]["last2"]["under"], 0.25);
  EXPECT_THAT(box.read("p.csv"), testing::StartsWith("job,predicted\n1,100\n2,100\n3,"));
  EXPECT_THAT(box.output("perfcast jobs evaluate log"), HasSubstr("1  no run time (first on line 5)"));
}

TEST(JobsEvaluate, TheModelIsNotMisledByCrashesAndItsIntervalsHold) {
  const Sandbox box;
  box.write("log", site_log(1000));
  const tests::Json predictors = box.json("perfcast jobs evaluate log --json")["predictors"];
  EXPECT_LT(predictors["last2"]["accuracy"], 0.6);
  EXPECT_GT(predictors["model"]["accuracy"], 0.78);  // No predictor can pass 5/6.
  EXPECT_NEAR(predictors["model"]["coverage"], 0.9, 0.05);
}

TEST(JobsPredict, ItAnswersForAKnownUserAndForANewOne) {
  const Sandbox box;
  box.write("log", site_log(500));
  box.output("perfcast jobs train log --out model");
  const std::string ask = "perfcast jobs predict model --json --procs 2 --request 2h ";
  EXPECT_NEAR(box.json(ask + "--user u2 --name long")["seconds"], 3605, 10);
  EXPECT_NEAR(box.json(ask + "--user u0 --name short")["seconds"], 605, 10);
  const tests::Json stranger = box.json(ask + "--user nobody");
  EXPECT_EQ(stranger["extrapolating"], true);
  EXPECT_NEAR(stranger["seconds"], 2100, 1700);
}

TEST(JobsPredict, ADamagedOrNewerModelIsRefused) {
  const Sandbox box;
  box.write("log", site_log(10));
  box.output("perfcast jobs train log --out model");
  const std::string whole = box.read("model");
  const auto refusal = [&](const std::string& bytes) {
    box.write("other", bytes);
    const tests::Outcome outcome = box.run("perfcast jobs predict other --user u0 --procs 1 --request 1h");
    EXPECT_EQ(outcome.status, 2);
    return outcome.err;
  };
  EXPECT_THAT(refusal(whole.substr(0, whole.size() - 1)), HasSubstr("damaged"));
  EXPECT_THAT(refusal(std::string(whole).replace(100, 4, "flip")), HasSubstr("damaged"));
  EXPECT_THAT(refusal(std::string(whole).replace(whole.find('1'), 1, "2")), HasSubstr("format 2"));
  EXPECT_THAT(refusal(site_log(10)), HasSubstr("not a job model"));
}

TEST(JobsSimulate, ItWritesTheScheduleAndStatesItsCapacity) {
  const Sandbox box;
  box.write("log",
            "; MaxProcs: 4\n"
            "1 0 0 100 3 -1 -1 3 100 -1 1 1 -1 -1 -1 -1 -1 -1\n"
            "2 1 9  10 4 -1 -1 4  10 -1 1 1 -1 -1 -1 -1 -1 -1\n"
            "3 2 0  20 1 -1 -1 1  50 -1 1 1 -1 -1 -1 -1 -1 -1\n"
            "4 2 0  20 5 -1 -1 5  50 -1 1 1 -1 -1 -1 -1 -1 -1\n");
  const std::string easy = "perfcast jobs simulate log --policy easy --predictor request --json ";
  const tests::Json result = box.json(easy + "--out s.csv");
  EXPECT_EQ(box.read("s.csv"), "job,submit,start,end,procs\n1,0,0,100,3\n2,1,100,110,4\n3,2,2,22,1\n");
  EXPECT_EQ(result["skipped"], 1);
  EXPECT_EQ(result["max_wait"], 99);
  EXPECT_EQ(result["logged"]["mean_wait"], 3);
  EXPECT_EQ(box.json(easy + "--procs 13")["max_wait"], 0);
  EXPECT_EQ(box.json("perfcast jobs simulate log --json")["policy"], "easy-ranked");
  EXPECT_THAT(box.output("perfcast jobs simulate log"),
              AllOf(HasSubstr("4 CPUs, from the log's header"), HasSubstr("as logged"), HasSubstr("EASY++"),
                    HasSubstr("oracle"), HasSubstr("Slurm 23.11")));
}

TEST(Jobs, HelpNamesTheWholeCommandAndWrongUsageHasStatus2) {
  const Sandbox box;
  for (const std::string name : {"evaluate", "simulate", "train", "predict"}) {
    EXPECT_THAT(
        box.output("perfcast jobs " + name + " --help"),
        AllOf(HasSubstr("Usage: perfcast jobs " + name), HasSubstr("Example:\n  perfcast jobs " + name)));
  }
  box.write("log", site_log(10));
  for (const std::string words :
       {"", "nonsense", "evaluate", "evaluate missing", "train log", "train log --out log",
        "simulate log --policy best", "simulate log --count gpus", "predict log --user u"}) {
    EXPECT_EQ(box.run("perfcast jobs " + words).status, 2) << words;
  }
}

}  // namespace
}  // namespace perfcast::scheduler

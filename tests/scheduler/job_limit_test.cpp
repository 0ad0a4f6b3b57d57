// The time limit that `jobs predict` advises, and the forms of its flags.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "scheduler/logs/job_log.h"
#include "scheduler/model/job_model.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::scheduler {
namespace {

using testing::HasSubstr;

// Five users ask for twelve hours, and user N's jobs take about N + 1 half hours.
class SteadySite {
 public:
  explicit SteadySite(int jobs) {
    std::lognormal_distribution<double> noise(0, 0.05);
    std::mt19937 random(1);
    for (int job = 0; job < jobs; ++job)
      add(fmt::format("u{}", job % 5), std::llround(1800 * (1 + job % 5) * noise(random)), "COMPLETED");
  }

  void add(const std::string& user, Seconds run, const char* state, int times = 1) {
    for (; times > 0; --times, now_ += run + 10) {
      log_ += fmt::format("{0}|{1}|relax|{0}|{0}|{2}|12:00:00|4|{3}\n", now_, user, now_ + run, state);
    }
  }

  const std::string& log() const { return log_; }

  tests::Json predict(const std::string& flags) const {
    box.write("log", log_);
    return box.json(
        "perfcast jobs train log --out model >&2 && perfcast jobs predict model --json --procs 4 " + flags);
  }

  Seconds limit_of(const std::string& user) const {
    return predict("--request 12h --name relax --user " + user)["request_seconds"];
  }

  tests::Sandbox box;

 private:
  std::string log_ = "JobID|User|JobName|Submit|Start|End|Timelimit|NCPUS|State\n";
  Seconds now_ = 1000;
};

TEST(JobLimit, ItHolds99PercentOfLaterJobsAndStillSavesTime) {
  const std::vector<Job> jobs = parse_job_log(SteadySite(1500).log(), "site").jobs;
  const JobModel model = JobModel::train({jobs.begin(), jobs.begin() + 600});
  int outran = 0;
  for (const Job& job : std::span(jobs).subspan(600)) {
    outran += job.run > model.limit(job);
    ASSERT_LT(model.limit(job), 3 * job.run);
  }
  EXPECT_LE(outran, 15);  // 9 are expected, give or take 3.
}

TEST(JobLimit, QuickCrashesDoNotLowerItWhateverTheirState) {
  for (const char* state : {"FAILED", "COMPLETED"}) {
    SteadySite site(400);
    site.add("u3", 4, state, 6);
    EXPECT_GT(site.limit_of("u3"), 2 * hour) << state;
  }
}

TEST(JobLimit, AJobThatWasNeverSeenToWorkKeepsItsRequest) {
  SteadySite site(400);
  site.add("new", 4, "FAILED", 6);
  site.add("late", 900, "OUT_OF_MEMORY", 6);
  site.add("hidden", 90, "COMPLETED", 6);
  for (const std::string user : {"new", "late", "hidden", "stranger"})
    EXPECT_EQ(site.predict("--request 12h --user " + user)["request"], "12:00:00") << user;
  EXPECT_THAT(site.box.output("perfcast jobs predict model --user new --procs 4 --request 12h"),
              HasSubstr("request --time=12:00:00"));
}

TEST(JobLimit, ItIsNeverBelowWhatALikeJobHasTaken) {
  SteadySite site(400);
  site.add("u0", 9 * hour, "CANCELLED by 7");
  site.add("u1", 12 * hour, "TIMEOUT");
  site.add("u0", 1800, "COMPLETED", 130);
  site.add("u1", 3600, "COMPLETED", 30);
  EXPECT_GE(site.limit_of("u0"), 9 * hour);
  EXPECT_EQ(site.limit_of("u1"), 12 * hour);
}

TEST(JobLimit, TheConfidenceOfTheIntervalDoesNotMoveIt) {
  const SteadySite site(400);
  const tests::Json usual = site.predict("--user u1 --request 12h");
  EXPECT_GE(usual["request_seconds"], usual["high"]);
  EXPECT_LT(usual["request_seconds"], 6 * hour);
  EXPECT_EQ(site.predict("--user u1 --request 12h --confidence 0.2")["request"], usual["request"]);
}

TEST(JobsPredictFlags, TheyTakeSlurmsFormsAndAskForAUnit) {
  const SteadySite site(5);
  for (const auto& [given, request] : {std::pair{"30:00", "00:30:00"},
                                       {"90:00", "01:30:00"},
                                       {"1-00", "1-00:00:00"},
                                       {"1-2:30", "1-02:30:00"},
                                       {"2:30:00", "02:30:00"},
                                       {"48:00:00", "2-00:00:00"},
                                       {"1-12:00:00", "1-12:00:00"},
                                       {"720m", "12:00:00"},
                                       {"720s", "00:12:00"},
                                       {"UNLIMITED", "UNLIMITED"},
                                       {"infinite", "UNLIMITED"}}) {
    EXPECT_EQ(site.predict(std::string("--user x --gpus a100:2 --request ") + given)["request"], request)
        << given;
  }
  const std::string ask = "perfcast jobs predict model --user x --procs 4 --gpus 0 --request ";
  EXPECT_EQ(site.box.run(ask + "1h").status, 0);
  EXPECT_THAT(site.box.run(ask + "720").err, HasSubstr("write 720m or 720s"));
  for (const char* given : {"720", "1.5", "0", "0s", "1-", "1:2:3:4", "1:30-2", "1-2-3", "soon"})
    EXPECT_EQ(site.box.run(ask + given).status, 2) << given;
}

}  // namespace
}  // namespace perfcast::scheduler

// The feed's rules that a private cluster cannot show: other versions, long waits and the passing of days.
#include <gmock/gmock.h>

#include "scheduler/feed/adviser.h"
#include "scheduler/feed/journal.h"
#include "tests/support/sandbox.h"

namespace perfcast::scheduler {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Seconds now = 1'800'000'000;

LimitAdvice waiting(const std::string& partition = "main") {
  return {
      .queued = {.job = {.id = "7", .user = "ada", .partition = partition, .request = 2 * hour, .procs = 1},
                 .family = "7",
                 .account = "physics",
                 .state = "PENDING",
                 .reason = "Priority",
                 .eligible = now - minute},
      .prediction = {.seconds = 500, .planned = 590}};
}

FeedSite site() { return {.partitions = {{"main", {}}, {"gpu", {}}}, .now = now, .lasting = minute}; }

LimitAdvice decided(const LimitAdvice& job, const FeedSite& where = site(),
                    std::vector<LimitAdvice> others = {}) {
  others.push_back(job);
  decide(others, where);
  return others.back();
}

bool may_apply(const std::string& version, const std::string& parameters,
               const std::string& type = "backfill") {
  return !parse_controller("Configuration data as of 1800000000\nSchedulerParameters     = " + parameters +
                           "\nSchedulerType           = sched/" + type +
                           "\nSLURM_VERSION           = " + version)
              .refusal;
}

TEST(FeedRules, ApplyingNeedsTheVersionTheFlagAndBackfill) {
  EXPECT_TRUE(may_apply("23.11.0", "time_min_as_soft_limit"));
  EXPECT_TRUE(may_apply("24.05.8", "bf_continue,Time_Min_As_Soft_Limit,bf_window=2880"));
  EXPECT_FALSE(may_apply("23.02.7", "time_min_as_soft_limit"));
  EXPECT_FALSE(may_apply("22.05.8", "time_min_as_soft_limit"));
  EXPECT_FALSE(may_apply("", "time_min_as_soft_limit"));
  EXPECT_FALSE(may_apply("24.11.5", "(null)"));
  EXPECT_FALSE(may_apply("24.11.5", "no_time_min_as_soft_limit"));
  EXPECT_FALSE(may_apply("24.11.5", "time_min_as_soft_limit", "builtin"));
  EXPECT_TRUE(parse_controller("").refusal);
}

TEST(FeedRules, ASoftLimitIsThePlannedTimeInWholeMinutesAndBelowTheLimit) {
  EXPECT_EQ(decided(waiting()).time_min, 10 * minute);
  LimitAdvice job = waiting();
  job.prediction.planned = 2 * hour - 1;
  EXPECT_EQ(decided(job).time_min, 0);
  job = waiting();
  job.queued.state = "RUNNING";
  EXPECT_EQ(decided(job).time_min, 0);
}

TEST(FeedRules, ASmallChangeOfThePredictionChangesNothing) {
  LimitAdvice job = waiting();
  job.is_ours = true;
  job.queued.time_min = 11 * minute;
  EXPECT_EQ(decided(job).time_min, 11 * minute);
  job.queued.time_min = 30 * minute;
  EXPECT_EQ(decided(job).time_min, 10 * minute);
}

TEST(FeedRules, InteractiveJobsAndThoseHeldByALimitAreLeftAlone) {
  LimitAdvice job = waiting();
  job.queued.is_batch = false;
  EXPECT_EQ(decided(job).why_not, "is interactive");
  for (const char* reason :
       {"QOSMaxWallDurationPerJobLimit", "AssocGrpCPUMinutesLimit", "PartitionTimeLimit"}) {
    job = waiting();
    job.queued.reason = reason;
    EXPECT_EQ(decided(job).time_min, 0) << reason;
  }
}

TEST(FeedRules, TheFullLimitMustEndBeforeAReservationEvenIfTheJobStartsLate) {
  FeedSite reserved = site();
  reserved.partitions["gpu"].next_reservation = now + 2 * hour + minute;
  EXPECT_EQ(decided(waiting("main,gpu"), reserved).why_not, "its limit reaches a reservation");
  EXPECT_GT(decided(waiting("main"), reserved).time_min, 0);
  reserved.partitions["gpu"].next_reservation = now + 2 * hour + minute + 1;
  EXPECT_GT(decided(waiting("gpu"), reserved).time_min, 0);
}

TEST(FeedRules, APilotTakesOnlyJobsThatAreWhollyInIt) {
  FeedSite pilot = site();
  pilot.pilot = {{"gpu"}, {"physics"}};
  EXPECT_GT(decided(waiting("gpu"), pilot).time_min, 0);
  EXPECT_EQ(decided(waiting("gpu,main"), pilot).time_min, 0);
  pilot.pilot.accounts = {"chemistry"};
  EXPECT_EQ(decided(waiting("gpu"), pilot).time_min, 0);
}

TEST(FeedRules, ALongWaitStopsSoftLimitsInItsPartitionOnly) {
  LimitAdvice starving = waiting();
  starving.queued.account = "outside";
  starving.queued.eligible = now - 30 * day;
  FeedSite pilot = site();
  pilot.pilot.accounts = {"physics"};
  EXPECT_THAT(decided(waiting(), pilot, {starving}).why_not, HasSubstr("wait too long"));
  EXPECT_GT(decided(waiting("gpu"), pilot, {starving}).time_min, 0);
  starving.queued.reason = "JobHeldUser";
  EXPECT_GT(decided(waiting(), pilot, {starving}).time_min, 0);
}

TEST(FeedRules, AUsersPredictionIsOneWordOfTheComment) {
  EXPECT_EQ(prediction_in("perfcast=14m"), 840);
  EXPECT_EQ(prediction_in("run 3; perfcast=1:30:00, thanks"), 5400);
  EXPECT_EQ(prediction_in("perfcast=859.2"), 860);
  for (const char* comment :
       {"", "perfcast=", "perfcast=0", "perfcast=-5", "perfcast=soon", "perfcast=1,5h", "myperfcast=5m"})
    EXPECT_EQ(prediction_in(comment), std::nullopt) << comment;
}

TEST(FeedRules, AUsersPredictionCountsOnlyIfAllowedAndUntilItIsAbused) {
  QueuedJob job = waiting().queued;
  job.comment = "perfcast=2m";
  EXPECT_EQ(Adviser(JobModel(), false).predict(job).prediction.planned, 2 * hour);
  Adviser adviser(JobModel(), true);
  std::vector<QueuedJob> ended;
  for (int i = 1; i <= 3; ++i) {
    EXPECT_EQ(adviser.predict(job).prediction.planned, 2 * minute);
    Job& past = ended.emplace_back(job).job;
    past.start = now + i * hour;
    past.run = hour;
    past.end = past.start + past.run;
    past.ending = EndState::completed;
    adviser.learn(ended);
  }
  EXPECT_EQ(adviser.model().jobs_learnt(), 3);
  EXPECT_FALSE(adviser.predict(job).from_user);
}

TEST(FeedRules, TheJournalKeepsAChangeWhileItsJobCouldBeRequeued) {
  const tests::Sandbox box;
  const auto file = box.folder() / "journal.json";
  FeedJournal(file).record({{now, "7", "7", "ada", 600, 2 * hour}});
  QueuedJob job = waiting().queued;
  job.state = "RUNNING";
  job.time_min = 600;
  FeedJournal(file).forget_all_but({job}, now + day);
  EXPECT_NE(FeedJournal(file).origin_of(job), nullptr);
  job.job.user = "bob";  // Slurm has used the id again.
  EXPECT_EQ(FeedJournal(file).origin_of(job), nullptr);
  FeedJournal(file).forget_all_but({job}, now + 1);
  EXPECT_FALSE(FeedJournal(file).empty());
  FeedJournal(file).forget_all_but({job}, now + day);
  EXPECT_TRUE(FeedJournal(file).empty());
}

TEST(FeedRules, ADamagedOrNewerJournalIsRefused) {
  const tests::Sandbox box;
  const auto open = [&] { return FeedJournal(box.folder() / "journal.json"); };
  box.write("journal.json", R"({"version": 2})");
  EXPECT_THAT(open, ThrowsMessage<base::Error>(HasSubstr("has format 2")));
  box.write("journal.json", R"({"version": 1, "clus)");
  EXPECT_THAT(open, ThrowsMessage<base::Error>(HasSubstr("is damaged")));
}

}  // namespace
}  // namespace perfcast::scheduler

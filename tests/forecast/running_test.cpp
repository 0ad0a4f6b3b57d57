// While a job runs: its stalls, its signal to checkpoint, and the screen at its end.
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <csignal>

#include "base/error.h"
#include "collector/job/slurm_warning.h"
#include "forecast/running/stall.h"
#include "forecast/running/usage.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using forecast::Doing;
using forecast::RunOutcome;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

forecast::Stall stall_of(const std::vector<forecast::Activity>& ranks) {
  std::vector<forecast::SeenProcess> seen;
  seen.reserve(ranks.size());
  for (const forecast::Activity& activity : ranks)
    seen.push_back({static_cast<int>(seen.size()), "solver", "n1", activity});
  return forecast::diagnose(seen);
}

RC_GTEST_PROP(Stalls, TheOneRankOutsideMpiIsNamedWhereverItIs, ()) {
  std::vector<forecast::Activity> ranks(*rc::gen::inRange(2, 200), {Doing::waiting, "MPI_Allreduce"});
  for (forecast::Activity& rank : ranks) {
    if (*rc::gen::arbitrary<bool>()) rank = {Doing::polling, "MPI_Test"};
  }
  const int culprit = *rc::gen::inRange(0, static_cast<int>(ranks.size()));
  ranks[culprit] = {*rc::gen::inRange(0, 2) == 0 ? Doing::computing : Doing::silent};
  const forecast::Stall stall = stall_of(ranks);
  RC_ASSERT(stall.suspects.size() == 1U);
  RC_ASSERT(stall.suspects[0].ranks == std::vector{culprit});
  RC_ASSERT(!forecast::is_still_working(stall));
}

TEST(Stalls, InADeadlockTheRankInAnotherCallIsSuspected) {
  const forecast::Activity barrier{Doing::waiting, "MPI_Barrier"};
  EXPECT_THAT(stall_of({barrier, {Doing::waiting, "MPI_Recv"}, barrier}).suspects.at(0).ranks,
              ElementsAre(1));
  EXPECT_TRUE(stall_of({barrier, barrier, barrier}).suspects.empty());
}

TEST(Stalls, RanksThatAllComputeAreStillWorking) {
  EXPECT_TRUE(forecast::is_still_working(stall_of({{Doing::computing}, {Doing::computing}})));
  EXPECT_FALSE(forecast::is_still_working(stall_of({{Doing::asleep}, {Doing::asleep}})));
}

TEST(Stalls, PollingBetweenRealWorkIsNoWait) {
  const forecast::ProcessTotals before{.seconds = 10};
  forecast::ProcessTotals after{.seconds = 20, .work = 1e6, .cpu_seconds = 10, .polls = {{"MPI_Test", 1e6}}};
  EXPECT_EQ(forecast::activity_between(before, after).doing, Doing::polling);
  after.work = 1e9;
  EXPECT_EQ(forecast::activity_between(before, after).doing, Doing::looping);
}

TEST(Stalls, TheLogAndWatchTellOfARankAndOfAPrintingJobButNotOfASlowSave) {
  const Sandbox box;
  box.copy("forecast/running_programs/stalls.c");
  box.write("prints.pl", R"($| = 1;
for $step (1 .. 150) { print "working on $step\n"; select(undef, undef, undef, 0.02) }
select(undef, undef, undef, 0.1) until -e "end";
do { print "again\n"; select(undef, undef, undef, 0.05) } until -e "exit";)");
  box.output(R"sh(mpicc.openmpi stalls.c -o stalls
export OMPI_MCA_mpi_yield_when_idle=1
await() { for _ in {1..1200}; do if grep -qs "$@"; then return; fi; sleep 0.1; done; return 1; }
start() { perfcast run --eta --stall-after 1 --timeout 250 --app "$1" -- "${@:2}" > "$1.log" 2>&1 & }
trap 'touch end exit; wait' EXIT
start save mpirun.openmpi -np 2 ./stalls save 1
start rank mpirun.openmpi -np 3 ./stalls sleep 1
start prints perl prints.pl
await stalled rank.log; await stalled prints.log
perfcast watch rank --json > watched
touch end
await 'goes on' rank.log; await 'goes on' prints.log)sh");
  EXPECT_THAT(box.read("rank.log"),
              ContainsRegex("ranks 0 and 2 wait in MPI_Barrier for rank 1 on [^ ]+, which is asleep"));
  EXPECT_THAT(box.read("prints.log"), ContainsRegex("may have stalled.*perl on [^ ]+ is asleep"));
  EXPECT_THAT(box.read("save.log"), Not(HasSubstr("stalled")));
  EXPECT_EQ(Json::parse(box.read("watched"))["jobs"].at(0)["stall"]["suspects"].at(0)["ranks"], Json{1});
}

TEST(CheckpointSignal, IsReadAsSbatchUsersWriteIt) {
  EXPECT_EQ(forecast::parse_checkpoint("usr1").signal, SIGUSR1);
  EXPECT_EQ(forecast::parse_checkpoint("SIGTERM@90").lead_seconds, 90);
  EXPECT_EQ(forecast::parse_checkpoint("12@10m").lead_seconds, 600);
  for (const char* bad : {"", "KILL", "B:USR1@60", "USR1@", "USR1@0", "USR1@soon"})
    EXPECT_THROW(forecast::parse_checkpoint(bad), base::BadInput) << bad;
}

TEST(CheckpointSignal, IsHeldBackOnlyFromAJobThatIsSureToFinish) {
  const collector::TimeLimit limit{3600, 3600};
  EXPECT_EQ(forecast::checkpoint_moment({SIGUSR1}, limit), 3240);
  EXPECT_EQ(forecast::checkpoint_moment({SIGUSR1, 7200}, limit), 3240);
  EXPECT_TRUE(forecast::will_surely_finish(forecast::exactly(3400), 3240, limit));
  EXPECT_FALSE(forecast::will_surely_finish(forecast::exactly(3590), 3240, limit));
  EXPECT_FALSE(forecast::will_surely_finish(std::nullopt, 3240, limit));
}

RC_GTEST_PROP(CheckpointSignal, DoesNotComeBeforeTheEndOfAJobThatAsksForWhatItIsTold, ()) {
  const double seconds = *rc::gen::inRange(1, 500'000);
  forecast::Checkpoint checkpoint{SIGUSR1};
  if (*rc::gen::arbitrary<bool>()) checkpoint.lead_seconds = *rc::gen::inRange(1, 5000);
  const double limit = forecast::next_request({RunOutcome::whole, seconds}, {}, {}, checkpoint)->seconds;
  RC_ASSERT(forecast::checkpoint_moment(checkpoint, {limit, limit}) > 1.1 * seconds);
}

TEST(CheckpointSignal, PassesAScriptsShellToReachItsProgramOnce) {
  const Sandbox box;
  box.write("saves.pl", R"($SIG{USR1} = sub { $got++ }; sleep 1 until $got; select(undef, undef, undef, 0.3);
print "saved after $got\n";)");
  // With this trap bash seems to handle every signal, and would die of it.
  box.write("job.sh", "trap 'echo tidied' EXIT\nperl saves.pl | cat\necho went on\n");
  const Outcome run =
      box.run("perfcast run --summary --timeout 40 --checkpoint-signal USR1@39 -- bash job.sh");
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.out, "saved after 1\nwent on\ntidied\n");
  EXPECT_THAT(run.err, AllOf(HasSubstr("sent SIGUSR1 to perl"), HasSubstr("no limit can be given"),
                             Not(HasSubstr("--time="))));
  EXPECT_EQ(box.json("perfcast show --json")["status"], "killed");
}

TEST(CheckpointSignal, IsNotSentToAJobThatItWouldKill) {
  const Sandbox box;
  box.output(R"sh(perfcast run --timeout 100 --checkpoint-signal USR1@99.5 -- \
  bash -c 'until grep -q "is not sent" log; do sleep 0.1; done' 2> log)sh");
  EXPECT_EQ(box.json("perfcast show --json")["status"], "ok");
}

TEST(SlurmWarnings, MayComeAMinuteEarly) {
  const auto read = [](const std::string& line) {
    return collector::warning_in(slurm::SbatchOptions::of_lines({line}));
  };
  EXPECT_EQ(read("--signal=B:USR1@600").value().lead_seconds, 660);
  EXPECT_EQ(read("--signal=USR1").value().lead_seconds, 120);
  EXPECT_TRUE(read("--signal RB:10").value().is_for_script);
  EXPECT_FALSE(read("--signal=SIGABRT").value().is_for_script);
  EXPECT_FALSE(read("--nodes=2"));
}

TEST(EndScreen, NoRequestComesFromARunThatWasNotWhole) {
  const auto outcome = [](const collector::Ending& ending, bool was_signalled = false) {
    const forecast::Usage usage = forecast::usage_of(ending, {}, {}, was_signalled, false);
    EXPECT_EQ(forecast::next_request(usage, {}, {}, {}).has_value(), usage.outcome == RunOutcome::whole);
    return usage.outcome;
  };
  EXPECT_EQ(outcome({.seconds = 5}), RunOutcome::whole);
  EXPECT_EQ(outcome({.seconds = 5}, true), RunOutcome::signalled);
  EXPECT_EQ(outcome({.status = base::Status::failed}), RunOutcome::failed);
  EXPECT_EQ(outcome({.status = base::Status::timeout}), RunOutcome::out_of_time);
  EXPECT_EQ(outcome({.status = base::Status::killed}), RunOutcome::killed);
  EXPECT_EQ(outcome({.status = base::Status::killed, .is_out_of_memory = true}), RunOutcome::out_of_memory);
}

TEST(EndScreen, GivesNoRequestForAScriptThatGoesOnAfterAFailedStep) {
  const Sandbox box;
  const auto screen = [&](const std::string& lines) {
    box.write("job.sh", lines + "\necho done\n");
    return box.run("perfcast run --summary -- bash job.sh").err;
  };
  EXPECT_THAT(screen("perl -e 'exit 2'"), AllOf(HasSubstr("steps failed: perl"), Not(HasSubstr("#SBATCH"))));
  for (const char* missing : {"./solver", "no-such-solver"})
    EXPECT_THAT(screen(missing), HasSubstr("steps failed: a command that was not found"));
  EXPECT_THAT(screen("grep -q x /dev/null; perl -e 'sleep 100' & kill $!; wait"),
              HasSubstr("#SBATCH --time"));
}

TEST(EndScreen, IsPrintedOnlyOnRequestAndKeepsTheJobsStatus) {
  const Sandbox box;
  EXPECT_EQ(box.run("perfcast run --eta -- true").err, "");
  EXPECT_THAT(box.run("perfcast run --summary -- true").err, HasSubstr("\n#SBATCH --time=00:01:00\n"));
  const Outcome failed = box.run("perfcast run --summary -- sh -c 'exit 3'");
  EXPECT_EQ(failed.status, 3);
  EXPECT_THAT(failed.err, AllOf(HasSubstr("has failed"), Not(HasSubstr("#SBATCH"))));
}

}  // namespace
}  // namespace perfcast::tests

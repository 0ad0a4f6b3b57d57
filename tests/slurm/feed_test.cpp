// `perfcast jobs serve` beside a real controller. Debian 12's is too old to apply to, so where a test
// applies, `scontrol show config` prints the version and flag of 24.11, and the jobs are kept from starting.

#include "tests/slurm/cluster_test.h"
#include "tests/support/json.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Feed : public ClusterTest {
 protected:
  std::string applying(const std::string& script) const {
    return output("alone; with_history; as_version_24_11\n" + script);
  }
};

TEST_F(Feed, ByDefaultItListsPredictionsAndChangesNothing) {
  output(R"sh(alone; with_history
pending --job-name=$'a|b\n$(touch made) \xff' --comment=$'x\nperfcast=3m' > id
sbatch --time=2:00:00 --output=/dev/null --wrap='sleep 600'
await '[[ $(mine State) == *RUNNING* ]]')sh");
  const auto said = Json::parse(output("export SQUEUE_USERS=nobody SQUEUE_STATES=S; serve --json"));
  ASSERT_EQ(said["jobs"].size(), 2);
  for (const auto& job : said["jobs"]) {
    const bool pending = job["state"] == "pending";
    EXPECT_THAT(job["name"].get<std::string>(),
                testing::StartsWith(pending ? "a|b\n$(touch made) " : "wrap"));
    EXPECT_EQ(job["request"], 7200);
    EXPECT_NEAR(job["seconds"], 600, 60);
    EXPECT_EQ(job["source"], "model");
    EXPECT_EQ(job["advised_time_min"].is_number(), pending);
  }
  EXPECT_THAT(output("serve --once"), AllOf(HasSubstr("a|b?$(touch made)"), HasSubstr("only advice")));
  EXPECT_EQ(output("time_min $(cat id); test ! -e made -a ! -e state"), "0:00\n");
}

TEST_F(Feed, ItRefusesToApplyToTheRealController) {
  const Outcome outcome = run("with_history; pending > id; serve --apply");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("nothing is applied"), HasSubstr("time_min_as_soft_limit")));
  EXPECT_EQ(output("time_min $(cat id)"), "0:00\n");
  EXPECT_EQ(Json::parse(output("serve --json"))["can_apply"], false);
}

TEST_F(Feed, ItJournalsThenSetsTimeMinOnPlainJobsOnlyAndClearsItOnStopping) {
  EXPECT_EQ(applying(R"sh(
own=$(pending --time-min=30); deadline=$(pending --deadline=now+1day); mixed=$(pending -n1 : -n1)
too_long=$(pending --partition=main,pilot --time=4:00:00); other=$(pending --account=other)
plain=$(pending --comment=perfcast=7m); array=$(pending --array=1-9:2 --comment=perfcast=8m)
/usr/bin/scontrol update JobId=${array}_3 TimeMin=50
serve --apply --user-predictions > out 2> err &
await '[[ $(time_min $plain) == 7:00 && $(time_min $array) == "50:00 8:00" ]]'
for job in $own $deadline $mixed $too_long $other; do time_min $job; done
kill $!; wait $!
for job in $own $plain $array; do time_min $job; done
mine TimeLimit --jobs=$plain; scancel $other)sh"),
            "30:00\n0:00\n0:00\n0:00\n0:00\n"
            "30:00\n0:00\n0:00 50:00\n2:00:00\n");
  EXPECT_THAT(box.read("updates"),
              AllOf(HasSubstr("TimeMin=7"), Not(HasSubstr("unjournalled")), Not(HasSubstr("TimeLimit"))));
  EXPECT_THAT(box.read("out"), AllOf(HasSubstr("_[1,5,7,9] of"), HasSubstr("TimeMin cleared")));
  EXPECT_THAT(box.read("err"), HasSubstr("no TaskProlog"));
}

TEST_F(Feed, ItClearsWhenTheFlagGoesAndSetsAgainWhenItIsBack) {
  applying(R"sh(job=$(pending); serve --apply 2> err &
await '[[ $(time_min $job) != 0:00 ]]'
rm flag; await '[[ $(time_min $job) == 0:00 ]]'
touch flag; await '[[ $(time_min $job) != 0:00 ]]')sh");
  EXPECT_THAT(box.read("err"), HasSubstr("SchedulerParameters lacks time_min_as_soft_limit"));
}

TEST_F(Feed, ItClearsJobsWhoseLimitComesToReachAReservation) {
  EXPECT_EQ(applying(R"sh(
near=$(pending -p spare); short=$(pending -p spare --time=40); elsewhere=$(pending); serve --apply >&2 &
await '[[ $(time_min $near) != 0:00 && $(time_min $short) != 0:00 && $(time_min $elsewhere) != 0:00 ]]'
scontrol create reservation ReservationName="next week" StartTime=now+90minutes Duration=60 Nodes=spare \
  Users=$(id -un) Flags=maint >&2
await '[[ $(time_min $near) == 0:00 ]]'
inside=$(pending -p spare --time=40 --reservation="next week"); later=$(pending)
await '[[ $(time_min $later) != 0:00 ]]'
[[ $(time_min $short) != 0:00 && $(time_min $elsewhere) != 0:00 ]] && time_min $inside)sh"),
            "0:00\n");
}

TEST_F(Feed, AfterAKillTheNextOneAdoptsOrClearsWhatTheJournalHolds) {
  EXPECT_EQ(applying(R"sh(job=$(pending); changed=$(pending)
start_and_kill() { serve --apply >&2 & await '[[ $(time_min $job) != 0:00 ]]'; kill -KILL $!; wait $! || true; }
start_and_kill; /usr/bin/scontrol update JobId=$changed TimeMin=77
(serve --apply --once >&2); time_min $job
start_and_kill; perfcast jobs serve --clear >&2; time_min $job
start_and_kill; rm flag; (serve --apply >&2) || echo "exit $?"; time_min $job
time_min $changed)sh"),
            "0:00\n0:00\nexit 1\n0:00\n1:17:00\n");
}

TEST_F(Feed, ItOutlastsAnOutageAndAdmitsNoSecondFeed) {
  EXPECT_EQ(applying(R"sh(with_outages squeue; first=$(pending --comment=perfcast=5m)
serve --apply --user-predictions >&2 2> err &
await '[[ $(time_min $first) == 5:00 ]]'
(serve --apply 2> second) || echo "exit $?"; time_min $first
touch outage; await 'grep -q "trying again" err'
job=$(pending --comment=perfcast=6m); rm outage; await '[[ $(time_min $job) == 6:00 ]]'
touch outage; kill $!; wait $! || echo "exit $?")sh"),
            "exit 1\n5:00\nexit 1\n");
  EXPECT_THAT(box.read("second"), HasSubstr("another feed"));
  EXPECT_THAT(box.read("err"), HasSubstr("perfcast jobs serve --clear"));
}

TEST_F(Feed, NothingIsChangedWithoutAJournalOrWithAnotherClustersJournal) {
  applying(R"sh(pending > id; serve --apply & await '[[ $(time_min $(cat id)) != 0:00 ]]'; kill -KILL $!)sh");
  const Outcome foreign = run("sed -i s/private/other/ state/perfcast/journal.json; serve --clear");
  EXPECT_EQ(foreign.status, 2);
  EXPECT_THAT(foreign.err, HasSubstr("the cluster other"));
  EXPECT_NE(output("time_min $(cat id)"), "0:00\n");
  const Outcome unwritable = run(R"sh(scancel $(cat id); rm -r state; : > updates; serve --apply 2> err &
await 'grep -q TaskProlog err'; mkdir state/perfcast/journal.json; pending > id; wait $!)sh");
  EXPECT_EQ(unwritable.status, 1);
  EXPECT_THAT(box.read("err"), HasSubstr("cannot write"));
  EXPECT_EQ(output("time_min $(cat id); cat updates"), "0:00\n");
}

TEST_F(Feed, TheTaskPrologRestoresTheEndTimeAndNeverFails) {
  output(R"sh(prolog=$SOURCE/scheduler/feed/task-prolog
export SLURM_JOB_ID=$(sbatch --parsable --time=2:00:00 --output=/dev/null --wrap='sleep 600')
await '[[ $(mine State) == RUNNING ]]'
end=$(SLURM_TIME_FORMAT=%s mine EndTime)
[[ -z $($prolog) ]]
export SLURM_JOB_END_TIME=$((end - 3600))
eval "$(SQUEUE_USERS=nobody $prolog)"
[[ $SLURM_JOB_END_TIME == "$end" ]]
[[ $(SLURM_JOB_END_TIME=1 SLURM_STEP_ID=0 $prolog) == "export SLURM_JOB_END_TIME=$end" ]]
[[ -z $(SLURM_JOB_ID=1$SLURM_JOB_ID SLURM_JOB_END_TIME=1 SLURM_STEP_ID=0 $prolog) ]]
with_outages squeue; said=$(SLURM_CONF=outage.conf $prolog); [[ $said != *SLURM_JOB_END_TIME* ]])sh");
}

}  // namespace
}  // namespace perfcast::tests

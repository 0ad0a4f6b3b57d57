// Recording, probing and studies through real srun and sbatch.

#include "tests/slurm/cluster_test.h"
#include "tests/support/features.h"
#include "tests/support/json.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Srun : public ClusterTest {
 protected:
  void train() const {
    box.copy("forecast/probe_programs/sleeper.c");
    output(R"sh(perfcast-cc -O2 sleeper.c -o sleeper
for steps in 20 30 45 64; do for pause in 10 16 25; do perfcast run -- ./sleeper $steps $pause & done; done; wait
perfcast train sleeper)sh");
  }

  // The other tests keep the machine busy, so the job's pace may be much slower than its sleeps.
  static void expect_a_minute_or_more(const Json& said) {
    EXPECT_GT(said["seconds"], 15);
    EXPECT_EQ(said["finished"], false);
  }
};

TEST_F(Srun, EveryRankOnEveryNodeIsRecordedWhateverIsExported) {
  box.copy("instrument/mpi_programs/allreduce.c");
  output(R"sh(mpicc.openmpi allreduce.c -o allreduce
srun="srun --mpi=pmix -N2 -n3"; job="/usr/bin/env OMPI_MCA_btl_tcp_if_include=127.0.0.0/8 ./allreduce"
perfcast run -- $srun $job
perfcast run -- $srun --export NONE $job
SLURM_EXPORT_ENV=HOME perfcast run --app allreduce -- sh -c "$srun $job")sh");
  const Json runs = box.json("perfcast runs allreduce --json")["runs"];
  ASSERT_EQ(runs.size(), 3);
  for (const Json& listed : runs) {
    const Json shown = box.json("perfcast show --json " + listed["id"].get<std::string>());
    EXPECT_EQ(shown["status"], "ok");
    EXPECT_EQ(shown["ranks"], 3);
    EXPECT_EQ(shown["mpi"]["MPI_Allreduce"]["calls"], 15);
  }
}

TEST_F(Srun, PythonIsRecordedAndSkipsInStepOnEveryNode) {
  box.copy("forecast/python_programs/waits.py");
  output(
      R"sh(export OMPI_MCA_btl=tcp,self OMPI_MCA_btl_tcp_if_include=127.0.0.0/8 OMPI_MCA_mpi_yield_when_idle=1
job="srun --mpi=pmix -N2 /usr/bin/python3 waits.py ranks"
perfcast run -- $job 0.005
perfcast predict --json --max-probe 200s -- $job 300 > said)sh");
  const Json shown = box.json("perfcast show --json");
  EXPECT_EQ(shown["ranks"], 2);
  EXPECT_EQ(feature_named(shown, "waits.py:ranks:for(step in range(n))")["sum"], 60);
  const Json said = Json::parse(box.read("said"));
  ASSERT_EQ(said["complete"], true) << said;
  EXPECT_EQ(said["skipped"], true);
  EXPECT_GE(said["request_seconds"], 40500) << "1.8 million steps of 20 ms, and a second every 400";
}

TEST_F(Srun, TheWaitInTheQueueIsNotTheRuns) {
  const double waited = std::stod(output(R"sh(perfcast run -- srun --hold sleep 0.5 &
await '[[ $(mine State) == PENDING ]]'; sleep 5; scontrol release $(mine JobID); wait $!; echo $SECONDS)sh"));
  const Json shown = box.json("perfcast show --json");
  EXPECT_GE(shown["seconds"], 0.5);
  EXPECT_LT(shown["seconds"], waited - 3.5);
  // srun's own memory and CPU time say nothing of the job, whose memory is measured on its node.
  for (const Json& feature : shown["features"])
    EXPECT_THAT(feature["name"].get<std::string>(), testing::AnyOf("peak_memory_bytes", "node_memory_bytes"));
}

TEST_F(Srun, AProbeEndsOnlyItsOwnStepAndKeepsTheUsersFiles) {
  train();
  box.write("results", "precious\n");
  box.write("job.sh", R"sh(#!/bin/bash
srun --overlap -n1 -N1 sh -c 'touch started; until [ -e probed ]; do sleep 0.1; done; echo survived' > other &
until [ -e started ]; do sleep 0.1; done
perfcast predict sleeper --json -- srun --overlap --export=NONE -n2 ./sleeper 3000 20 'echo lost > results' > said
squeue --noheader --steps --jobs=$SLURM_JOB_ID --format=%j | sort > steps
touch probed; wait
)sh");
  output("sbatch -N2 --output=log job.sh; await '[[ $(mine State) == COMPLETED ]]'");
  ASSERT_EQ(box.read("log").find("error:"), std::string::npos) << box.read("log");
  expect_a_minute_or_more(Json::parse(box.read("said")));
  EXPECT_EQ(box.read("other"), "survived\n");
  EXPECT_EQ(box.read("steps"), "batch\nsh\n");
  EXPECT_EQ(box.read("results"), "precious\n");
}

TEST_F(Srun, AProbeIsSubmittedAsAShortJob) {
  train();
  const Json said =
      Json::parse(output("perfcast predict sleeper --json --sbatch '-p pilot -n 2 --time=1-0 --comment \"a "
                         "b\"' -- srun ./sleeper 3000 20"));
  expect_a_minute_or_more(said);
  EXPECT_EQ(output("mine TimeLimit; mine Partition; mine NumCPUs; mine Comment"), "3:00\npilot\n2\na b\n");

  const Outcome failed =
      run("perfcast predict sleeper --sbatch=-t2 -- sh -c 'echo \"it is $0\"; exit 3' \"isn't\"");
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.err, AllOf(HasSubstr("it is isn't"), HasSubstr("status 3")));
  EXPECT_EQ(output("mine TimeLimit"), "3:00\n2:00\n");

  EXPECT_EQ(output(R"sh(perfcast predict sleeper --sbatch --partition=spare -- ./sleeper 3000 20 &
await '[[ $(mine State) == *PENDING ]]'; kill $!; wait $! || echo $?; mine State | tail -n 1; ls .perfcast | grep -c probe || true)sh"),
            "143\nCANCELLED\n0\n");
}

// A trial notes its start in `started`, and lasts until the file `go` exists.
class Batch : public ClusterTest {
 protected:
  void write_study(const std::string& values, const std::string& sbatch = "--time=10") const {
    box.write(
        "study.toml",
        "app = 'toy'\ncommand = 'echo {n} >> started; srun sh -c \"until [ -e go ]; do sleep 0.1; done\"'\n"
        "sbatch = \"" +
            sbatch + "\"\n[parameters]\nn = " + values + "\n");
  }

  // As "1:ok 2:cancelled", by n.
  std::string verdicts() const {
    std::map<int, std::string> by_value;
    const Json said = Json::parse(box.read("said"));
    for (const Json& trial : said["trials"]) by_value[trial["params"]["n"]] = trial["verdict"];
    std::string text;
    for (const auto& [n, verdict] : by_value)
      text += (text.empty() ? "" : " ") + std::to_string(n) + ":" + verdict;
    return text;
  }

  std::string starts() const { return box.output("sort started | xargs"); }
  size_t jobs() const { return std::stoul(output("mine JobID | wc -l")); }
};

TEST_F(Batch, TrialsRunAtOnceWithTheStudysOptionsAndTheQueueIsNotTheirTime) {
  write_study("[1, 2, 3]", "--ntasks {n} --hold --comment='$(touch made) {n}'");
  // The driver's node has another name than those of the jobs.
  const double waited = std::stod(output(R"sh(touch go
SLURM_CLUSTER_NAME=login perfcast sweep study.toml --sbatch '-p pilot' --json > said 2> err &
await '[[ $(mine JobID | wc -l) == 3 ]]'; sleep 5; scontrol release $(mine JobID | paste -sd,); wait $!; echo $SECONDS)sh"));
  EXPECT_EQ(verdicts(), "1:ok 2:ok 3:ok");
  EXPECT_EQ(output("mine NumCPUs | sort | xargs; mine Partition | uniq; mine Comment | sort | sed -n 1p"),
            "1 2 3\npilot\n$(touch made) 1\n");
  EXPECT_THAT(box.read("err"), HasSubstr("will not start by itself"));
  const Json runs = box.json("perfcast runs toy --json")["runs"];
  ASSERT_EQ(runs.size(), 3);
  for (const Json& one : runs) {
    EXPECT_LT(one["seconds"], waited - 4);
    EXPECT_THAT(one["machine"].get<std::string>(), testing::StartsWith("private-"));
  }
  // Another limit measures the same, and another partition does not.
  output("perfcast sweep study.toml --sbatch '-p pilot -t 5'");
  EXPECT_EQ(jobs(), 3);
  output("sed -i 's/--hold//' study.toml; perfcast sweep study.toml --runs 1");
  EXPECT_EQ(jobs(), 4);
}

TEST_F(Batch, ProbesAreJobsAndOnlyTheLeaderIsStored) {
  box.write("s.toml",
            "command = 'echo $SLURM_JOB_ID >> ids; sleep {wait}'\nsbatch = '-t 5'\n[parameters]\nwait = [0, "
            "1.5]\n");
  const Json result = Json::parse(output("perfcast sweep s.toml --probe --json"));
  EXPECT_EQ(result["best"]["params"]["wait"], 0);
  EXPECT_EQ(result["best"]["measured"], true);
  EXPECT_EQ(result["trials"][1]["measured"], false);
  EXPECT_THAT(box.read("ids"), testing::MatchesRegex("[0-9]+\n"));
  EXPECT_EQ(box.json("perfcast runs --json")["runs"].size(), 1);
}

TEST_F(Batch, LearnAndTuneRunThereToo) {
  write_study("{ min = 1, max = 30 }");
  output("touch go; perfcast tune study.toml --runs 3 --json > said");
  EXPECT_THAT(verdicts(), testing::MatchesRegex("([0-9]+:ok ?){3}"));
  const Json learnt =
      Json::parse(output("SLURM_CLUSTER_NAME=login perfcast learn study.toml --runs 9 --json"));
  EXPECT_EQ(learnt["trials"].size(), 9);
  EXPECT_GE(jobs(), 9);
  EXPECT_THAT(output("perfcast predict toy --param n=4"), HasSubstr("on private-"));
}

TEST_F(Batch, ARequeuedJobRunsAgainAndACancelledOneIsAFailedTrial) {
  write_study("[1, 2, 3]", "--comment={n}");
  output(R"sh(perfcast sweep study.toml --json > said &
await '[[ $(squeue -h -s -j $(mine JobID | paste -sd,) -o %j | grep -cx sh) == 3 ]]'
id() { paste <(mine Comment) <(mine JobID) | awk -v n=$1 '$1 == n { print $2 }'; }
scancel $(id 2); scontrol requeue $(id 1)
await '[[ $(mine State | sort | xargs) == "CANCELLED PENDING RUNNING" ]]'
touch go; wait $!)sh");
  EXPECT_EQ(verdicts(), "1:ok 2:cancelled 3:ok");
  EXPECT_EQ(starts(), "1 1 2 3\n");
  EXPECT_EQ(jobs(), 3);
}

TEST_F(Batch, ADriverKilledAroundSbatchOrLaterSubmitsNothingTwice) {
  write_study("[1, 2, 3, 4]");
  box.write("bin/sbatch", R"sh(#!/bin/bash
echo >> calls
case $(wc -l < calls) in
  2) /usr/bin/sbatch "$@"; kill -KILL $PPID ;;
  3) cat > late.sh; printf '%q ' /usr/bin/sbatch "$@" late.sh > send-late; kill -KILL $PPID ;;
  *) exec /usr/bin/sbatch "$@" ;;
esac
)sh");
  output(R"sh(chmod +x bin/sbatch; sweep="perfcast sweep study.toml --json"
fails $sweep; fails $sweep
$sweep 2> err & await '[[ $(wc -l < started) == 4 ]]'; kill $!; fails wait $!
[[ $(mine JobID | wc -l) == 4 ]]
bash send-late; touch go
await '[[ $(mine State | sort -u | xargs) == "COMPLETED FAILED" ]]'
$sweep > said)sh");
  EXPECT_EQ(verdicts(), "1:ok 2:ok 3:ok 4:ok");
  EXPECT_EQ(starts(), "1 2 3 4\n");
  EXPECT_EQ(jobs(), 5);
}

TEST_F(Batch, AnOutageALostAnswerAndAFullQuotaAreWaitedOut) {
  write_study("[1, 2, 3]");
  box.write("bin/sbatch", R"sh(#!/bin/bash
echo >> calls
case $(wc -l < calls) in
  1) SLURM_CONF=outage.conf exec /usr/bin/sbatch "$@" ;;
  2) /usr/bin/sbatch "$@" > /dev/null
     echo 'sbatch: error: Batch job submission failed: Socket timed out on send/recv operation' >&2; exit 1 ;;
  3) echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; exit 1 ;;
  *) exec /usr/bin/sbatch "$@" ;;
esac
)sh");
  output(R"sh(chmod +x bin/sbatch; with_outages squeue
perfcast sweep study.toml --json > said 2> err &
await '[[ $(wc -l < started) == 3 ]]'; touch outage go
await 'grep -q "squeue.*Unable to contact" err'; rm outage; wait $!)sh");
  EXPECT_EQ(verdicts(), "1:ok 2:ok 3:ok");
  EXPECT_EQ(jobs(), 3);
}

TEST_F(Batch, AJobAtSlurmsLimitIsATimeOutAndRunsAgainOnlyWithMoreTime) {
  write_study("[1]");
  output(R"sh(perfcast sweep study.toml --json > said &
await '[[ -e started ]]'; scontrol update JobId=$(mine JobID) EndTime=now+3; fails wait $!
perfcast sweep study.toml --json > said || [[ $? == 1 ]])sh");
  EXPECT_EQ(verdicts(), "1:timed_out");
  EXPECT_GT(Json::parse(box.read("said"))["trials"][0]["value"], 0.5);
  EXPECT_EQ(jobs(), 1);
  output("touch go; perfcast sweep study.toml --sbatch --time=0-1 --json > said");
  EXPECT_EQ(verdicts(), "1:ok");
}

TEST_F(Batch, FreshEndsTheOldJobsAndJobsCancelledMeanwhileAreSubmittedAgain) {
  write_study("[1, 2]");
  output(R"sh(sweep="perfcast sweep study.toml --json"
$sweep & await '[[ $(wc -l < started) == 2 ]]'; kill -KILL $!
$sweep --fresh & await '[[ $(wc -l < started) == 4 ]]'; kill -KILL $!
[[ $(mine State | xargs) == "CANCELLED CANCELLED RUNNING RUNNING" ]]
scancel $(mine JobID | tail -n 1); await '[[ $(mine State | tail -n 1) == CANCELLED ]]'
touch go; $sweep > said)sh");
  EXPECT_EQ(verdicts(), "1:ok 2:ok");
  EXPECT_EQ(jobs(), 5);
}

TEST_F(Batch, OptionsThatSlurmRefusesFailOneTrialOrTheStudyAsIsDue) {
  write_study("[1, 99]", "--mem={n}G");
  output("touch go; perfcast sweep study.toml --json > said");
  EXPECT_EQ(verdicts(), "1:ok 99:crashed");
  const Outcome nowhere = run("perfcast sweep study.toml --sbatch --partition=nowhere");
  EXPECT_EQ(nowhere.status, 1);
  EXPECT_THAT(nowhere.err, HasSubstr("nvalid partition"));
  for (const char* options : {"--array=1-3", "job.sh", "'--comment=\"open'"})
    EXPECT_EQ(run(std::string("perfcast sweep study.toml --sbatch ") + options).status, 2) << options;
  output("sed -i 's/srun //' study.toml; perfcast sweep study.toml --local");
  EXPECT_EQ(output("mine State | grep -v FAILED"), "COMPLETED\n");  // Slurm lists a job that it has refused.
}

TEST_F(Batch, AJobThatCannotStartItsTrialStopsTheStudyAndPoisonsNothing) {
  write_study("[1]");
  box.write("bin/sbatch", "#!/bin/sh\nsed 's|^exec |exec /missing|' | /usr/bin/sbatch \"$@\"\n");
  const Outcome stopped = run("chmod +x bin/sbatch; perfcast sweep study.toml");
  EXPECT_EQ(stopped.status, 1);
  EXPECT_THAT(stopped.err, AllOf(HasSubstr("could not carry out trial 1"), HasSubstr("slurm.txt")));
  output("rm bin/sbatch; touch go; perfcast sweep study.toml --json > said");
  EXPECT_EQ(verdicts(), "1:ok");
}

}  // namespace
}  // namespace perfcast::tests

// Slurm as sites set it up. Where the private cluster lacks accounting, a federation or a rate limit, a
// command in ./bin stands in for Slurm's own, with the words of Slurm's source.

#include <fmt/format.h>

#include <random>

#include "base/text.h"
#include "collector/probe/batch_probe.h"
#include "slurm/batch_script.h"
#include "slurm/partitions.h"
#include "slurm/queue.h"
#include "tests/slurm/cluster_test.h"

namespace perfcast::tests {
namespace {

using slurm::SbatchOptions;
using testing::AllOf;
using testing::HasSubstr;

class Site : public ClusterTest {
 protected:
  SbatchOptions own(const std::string& line) const {
    return SbatchOptions::of_lines({"-A " + output("echo $ACCOUNT"), line});
  }

  void stand_in(const std::string& program, const std::string& script) const {
    box.write("bin/" + program, "#!/bin/bash\n" + script + "\nexec /usr/bin/" + program + " \"$@\"\n");
    box.output("chmod +x bin/" + program);
  }

  void write_study(const std::string& values, const std::string& sbatch) const {
    box.write(
        "study.toml",
        fmt::format("app = 'toy'\ncommand = 'echo {{n}} >> started'\nsbatch = '{}'\n[parameters]\nn = {}\n",
                    sbatch, values));
  }

  // In the script, `verdicts [FLAGS]` sweeps the study and prints as "1:ok 2:crashed".
  std::string sweeping(const std::string& script) const {
    return output(R"sh(verdicts() {
  perfcast sweep study.toml --json "$@" | pick '*(str(t["params"]["n"]) + ":" + t["verdict"] for t in said["trials"])' | sort | xargs
}
)sh" + script);
  }
};

TEST_F(Site, AScriptsOptionsAreReadAsSbatchReadsThem) {
  const std::vector<std::string> pieces = {"a", "b", " ",  "'",   "\"",       "\\",
                                           "#", "=", "\t", " -H", " --comm ", "\n#SBATCH "};
  constexpr int scripts = 60;
  std::mt19937 random(1);
  std::string ours;
  for (int number = 0; number < scripts; ++number) {
    std::string text = "#!/bin/sh\n#SBATCH --comment=x";
    for (size_t left = 1 + random() % 5; left > 0; --left) text += pieces[random() % pieces.size()];
    const std::string name = fmt::format("{:02}.sh", number);
    box.write(name, text + "\ntrue\n#SBATCH --comment=late\n");
    try {
      ours += name + " " +
              slurm::read_batch_script(box.folder() / name).options.value("comment").value_or("") + "|\n";
    } catch (const base::BadInput&) {
      ours += name + " refused|\n";
    }
  }
  EXPECT_EQ(ours, output(R"sh(for file in ??.sh; do
  if id=$(sbatch --parsable -H $file); then echo "$file $(mine Comment --jobs=$id)|"; else echo "$file refused|"; fi
done)sh"));
}

TEST_F(Site, APartitionsLimitsAreItsOwnOrTheClusters) {
  const auto usual = slurm::partitions_for({});
  ASSERT_EQ(usual.size(), 1);
  EXPECT_EQ(usual[0].name, "main");
  EXPECT_EQ(usual[0].default_memory.value_or(slurm::MemoryLimit()).for_cpus(2), 200 << 20);
  EXPECT_THAT(usual[0].nodes, testing::ElementsAre(slurm::NodeKind{4000.0 * (1 << 20), 16, 16}));
  EXPECT_EQ(slurm::why_not_allowed(usual, 1e7, 1e9), std::nullopt);
  const auto small = slurm::partitions_for(own("-p small"));
  EXPECT_EQ(small.at(0).default_time, 600);
  EXPECT_EQ(slurm::why_not_allowed(small, 7200, 2e9),
            "partition small allows at most 1h 00m and 1000M on a node");
  EXPECT_THROW(slurm::partitions_for(own("-p main,nowhere")), base::BadInput);
}

TEST_F(Site, AJobIsSubmittedWithOtherLimitsAndItsArguments) {
  box.write("job.sh", "#!/bin/sh\n#SBATCH --mem-per-cpu=1G -t 1-0 -J mine -o out --wait\necho \"$2\"\n");
  const slurm::BatchScript script =
      slurm::read_batch_script(box.folder() / "job.sh", own("-D " + box.folder().string()));
  const slurm::JobId job = slurm::BatchQueue({}, {}, script.options)
                               .submit_once({script.options.with("mem", "50M").with("time", "2"),
                                             script.text_without_options,
                                             {"-n", "a b"}});
  EXPECT_EQ(output("await '[[ $(mine State) == COMPLETED ]]'; mine JobID; mine Name; mine MinMemory; mine "
                   "TimeLimit; cat out"),
            job.id + "\nmine\n50M\n2:00\na b\n");
}

TEST_F(Site, ProbesRunSideBySideWithWhatSuitsAShortJobAndOneMayBeTooLarge) {
  const SbatchOptions whole =
      own("-t 1-0 --time-min=60 --signal=B:USR1@600 -a 1-9 -H -b now+1day -d singleton -W --export=NONE -J "
          "mine -o never -D " +
          box.folder().string());
  const auto meeting = [&](const std::string& self, const std::string& other) {
    return collector::BatchProbe{
        fmt::format("touch {}; until [ -e {} ]; do sleep 0.1; done; echo $SLURM_JOB_NAME $SLURM_NTASKS $X "
                    "$PERFCAST_TEST_CLUSTER; exit 3",
                    self, other),
        whole.with("ntasks", self),
        {"X=it's"},
        120};
  };
  const auto outputs = collector::run_batch_probes(
      {meeting("1", "2"),
       {"true", whole.with("mem", "1T")},
       meeting("2", "1"),
       {"true", whole.with("nodes", "5")}},
      box.folder() / "store", [](size_t, const std::string&) {}, [](const std::string&) {});
  ASSERT_EQ(outputs.size(), 4);
  EXPECT_EQ(outputs[0].out + outputs[2].out,
            fmt::format("mine 1 it's {0}\nmine 2 it's {0}\n", std::getenv("PERFCAST_TEST_CLUSTER")));
  EXPECT_EQ(outputs[2].status, 3);
  EXPECT_TRUE(outputs[1].is_denied && outputs[3].is_denied);
  EXPECT_EQ(output("test ! -e never; mine TimeLimit | xargs; mine State --states=PENDING"),
            "3:00 1:00 3:00 1:00\n");
}

TEST_F(Site, ACommandIsProbedUnderAWholeJobsOptionsAndTheUsersVariables) {
  box.write("bin/solver", "#!/bin/sh\nsleep 0.2; [ \"$SIZE $MODULE\" = '5 loaded' ]\n");
  EXPECT_EQ(output(R"sh(chmod +x bin/solver
export MODULE=loaded SIZE=5 SBATCH_ARRAY_INX=1-3 SBATCH_WAIT=1 SBATCH_SIGNAL=B:USR1@600
probe() { perfcast predict --json --sbatch "$1" -- srun solver | field finished; }
probe '-t 1-0 --time-min=60 --export=NONE' > first &
SIZE=1 probe '--signal=B:USR1@600 --export=SIZE=5'; wait $!; cat first; mine ArrayTaskID)sh"),
            "True\nTrue\nN/A\nN/A\n");
}

TEST_F(Site, VariablesBringNoRefusedOptionBackAndTheQueueIsAskedEveryFewSeconds) {
  write_study("[1, 2, 3]", "--comment={n}");
  stand_in("squeue", "echo $EPOCHREALTIME >> looks");
  EXPECT_EQ(sweeping(R"sh(SBATCH_ARRAY_INX=1-3 SBATCH_WAIT=1 SBATCH_PARTITION=pilot verdicts --parallel 2
mine ArrayTaskID | xargs; mine Partition | uniq
awk 'NR > 1 && $1 - last < 2.5 { print "too soon" } { last = $1 } END { print (NR > 2) }' looks)sh"),
            "1:ok 2:ok 3:ok\nN/A N/A N/A\npilot\n1\n");
}

TEST_F(Site, AQuotaIsWaitedForOnlyWhileTheUserHasALiveJob) {
  write_study("[1]", "-t 5");
  stand_in("sbatch", R"sh(if [ -e barred ]; then
  echo >> refusals; echo "sbatch: error: AssocMaxSubmitJobLimit
sbatch: error: Batch job submission failed: Job violates accounting/QOS policy" >&2; exit 1
fi)sh");
  EXPECT_EQ(output(R"sh(alone; job=$(pending); touch barred; perfcast sweep study.toml > out 2> err &
await 'grep -q "waits for one to end" err'; scancel $job; wait $! || echo $?)sh"),
            "1\n");
  EXPECT_THAT(box.read("err"), AllOf(HasSubstr("no job in the queue"), HasSubstr("give --account")));
}

TEST_F(Site, ARateLimitAndALostConnectionAreTriedAgain) {
  write_study("[1]", "-t 5");
  const auto failing_once = [&](const std::string& program, const std::string& words) {
    stand_in(program,
             fmt::format("mkdir {0}.failed 2> /dev/null && {{ echo '{0}: error: {1}' >&2; exit 1; }}",
                         program, words));
  };
  failing_once("sbatch", "Batch job submission failed: Rate limit exceeded, please retry later");
  failing_once("squeue", "Communication connection failure");
  EXPECT_EQ(sweeping("verdicts; mine State"), "1:ok\nCOMPLETED\n");
  failing_once("scontrol", "Rate limit exceeded, please retry momentarily");
  EXPECT_EQ(output("serve --json | field cluster"), "private\n");
}

TEST_F(Site, AConfigurationThatIsDeniedFailsAloneAndRunsOnceItIsAllowed) {
  write_study("[1, 2, 3, 4]", "--nodes={n}");
  // The cluster has two nodes, so it keeps a job for three pending.
  stand_in("sbatch", R"sh(echo >> calls
if [[ $* == *--nodes=[24]* && $* != *--qos=wide* ]]; then
  echo "sbatch: error: QOSMaxNodePerJobLimit
sbatch: error: Batch job submission failed: Job violates accounting/QOS policy" >&2; exit 1
fi)sh");
  EXPECT_EQ(sweeping(R"sh(verdicts; verdicts; wc -l < calls; verdicts --sbatch --qos=wide
mine State --states=PENDING; sort started | xargs)sh"),
            "1:ok 2:crashed 3:crashed 4:crashed\n1:ok 2:crashed 3:crashed 4:crashed\n5\n"
            "1:ok 2:ok 3:crashed 4:crashed\n1 2\n");
}

TEST_F(Site, EveryCommandGoesToTheClusterThatIsNamed) {
  write_study("[1]", "-t 5");
  // As on a login node that belongs to no cluster of its own.
  const std::string only_there =
      R"sh([[ $* == *--clusters=far* ]] || { echo "$0 lacks --clusters" >> wrong; exit 1; }
words=(); for word; do [[ $word == --clusters=* ]] || words+=("$word"); done
set -- "${words[@]}"; unset SBATCH_CLUSTERS SLURM_CLUSTERS
)sh";
  stand_in("sbatch", "set -- \"$@\" ${SBATCH_CLUSTERS:+--clusters=$SBATCH_CLUSTERS}\n" + only_there +
                         R"sh(/usr/bin/sbatch "$@" | sed 's/$/;far/'; exit)sh");
  stand_in("squeue", only_there + "echo 'CLUSTER: far'");
  stand_in("scancel", only_there);
  EXPECT_EQ(sweeping(R"sh(SBATCH_CLUSTERS=far verdicts
perfcast predict --sbatch '-M far -p spare' -- true 2> err &
await 'grep -q "The probe is job" err'; kill $!; wait $! || true
mine State | xargs; test ! -e wrong; rm bin/scancel)sh"),
            "1:ok\nCOMPLETED CANCELLED\n");
}

TEST_F(Site, TheFeedAsksSacctByTheWeekForTheClusterThatItServes) {
  const std::string serving = "serve --json | field jobs_learnt";
  output("with_history; alone");
  stand_in("sacct", R"sh(for word; do case $word in
  --starttime=*) from=$(date -d ${word#*=} +%s) ;; --endtime=*) until=$(date -d ${word#*=} +%s) ;; --clusters=*) named=${word#*=} ;;
esac; done
(( until - from <= ${MOST_DAYS:-7} * 86400 + 3600 )) || { echo 'sacct: error: Too wide of a date range in query' >&2; exit 1; }
echo $((until - from)) $named >> spans; awk -F '|' "NR == 1 || (\$7 <= $until && \$8 >= $from)" log; exit)sh");
  const std::string asked =
      "; awk '{ all += $1; name = $2 } END { print NR, all / 86400, name }' spans; rm spans";
  EXPECT_EQ(output(serving + asked), "60\n9 60 \n");
  for (const char* program : {"scontrol", "sinfo"}) stand_in(program, "unset SLURM_CLUSTERS");
  stand_in("squeue", "unset SLURM_CLUSTERS; set -- --account=$ACCOUNT \"$@\"");
  EXPECT_EQ(output("export SLURM_CLUSTERS=private MOST_DAYS=4; " + serving + asked), "60\n18 60 private\n");
}

TEST_F(Site, TheFeedLeavesALargeArrayInOneRecordAndAFederationsJobAlone) {
  stand_in(
      "squeue",
      R"sh(/usr/bin/squeue --account=$ACCOUNT "$@" | sed -E '/~shared~/ s/~NA(~\w+~)NA~/~private\1private,other~/'; exit)sh");
  const std::string said = output(R"sh(with_history; as_version_24_11
large=$(pending --array=1-9000); stepped=$(pending --array=1-99:2); scattered=$(pending --array=1-30000:2); shared=$(pending -J shared)
serve --apply --json | pick '*(str(j["tasks"]) + " " + str(j["skipped"]) for j in said["jobs"])' | sort -n
grep -cF "${large}_[1-9000]" updates
for job in $large $stepped $scattered; do /usr/bin/scontrol --oneliner show job $job; done | wc -l)sh");
  EXPECT_EQ(
      said,
      "1 may run on another cluster\n50 None\n9000 None\n15000 its tasks are too scattered to name at once\n"
      "2\n3\n")
      << "set and cleared once, and one record for each array";
}

TEST_F(Site, ANodeWithoutSlurmConfHasItsClustersName) {
  const std::string name = "perfcast run -- true; perfcast show --json | field machine";
  const std::string usual = output(name);
  EXPECT_THAT(usual, testing::StartsWith("private-"));
  box.write(
      "bare.sh",
      "source functions.sh\nmount -t tmpfs none /run; [ ! -e /etc/slurm ] || mount -t tmpfs none /etc/slurm\n"
      "[ -z \"$1\" ] || install -D \"$1\" /run/slurm/conf/slurm.conf\nunset SLURM_CONF\n" +
          name);
  EXPECT_EQ(output("unshare --mount bash bare.sh $SLURM_CONF"), usual);
  EXPECT_EQ(output("echo Include $SLURM_CONF > outer.conf; export SLURM_CONF=$PWD/outer.conf; " + name),
            usual);
  stand_in("scontrol", "export SLURM_CONF=" + base::shell_word(std::getenv("SLURM_CONF")));
  EXPECT_EQ(output("unshare --mount bash bare.sh"), usual);
}

}  // namespace
}  // namespace perfcast::tests

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "forecast/batch/habits.h"
#include "forecast/batch/limits.h"
#include "tests/forecast/waits.h"

namespace perfcast::tests {
namespace {

using forecast::Fit;
using forecast::ScriptLimits;
using forecast::TaskForecast;
using testing::AllOf;
using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

constexpr double hour = 3600;
constexpr double gibibyte = 1 << 30;

class BatchScripts : public Skipping {
 protected:
  // No test here may reach a real cluster, so sbatch runs its job on the spot.
  BatchScripts() {
    box.output("mkdir bin");
    box.write("bin/sbatch", R"sh(#!/bin/bash
echo "$*" >> submitted
cat > spooled
input=/dev/null
while [[ ${1:-} == --* ]]; do [[ $1 != --input=* ]] || input=${1#*=}; shift; done
[[ -e queued ]] || bash spooled "${@:2}" < "$input" &> job.log
echo 7
)sh");
    box.write("bin/scontrol", "#!/bin/sh\nexit 1\n");
    box.output("chmod +x bin/*; cp bin/scontrol bin/sinfo; cp bin/scontrol bin/squeue");
  }

  Outcome run(const std::string& line) const { return box.run("export PATH=$PWD/bin:$PATH\n" + line); }
  Json json(const std::string& line) const { return box.json("export PATH=$PWD/bin:$PATH\n" + line); }
  int runs_behind(const std::string& before) const {
    return json(before + "\nperfcast predict job.sh --here --json")["earlier_runs"];
  }
};

TEST_F(BatchScripts, TheAnswerStandsBesideWhatTheScriptAsksFor) {
  box.output("perfcast-cc -O2 waits.c -o waits; mkdir elsewhere; mv waits elsewhere");
  box.write("job.sbatch", R"(#!/bin/bash -eu
#SBATCH -t 60 --mem 64G  # the usual
#SBATCH --chdir=elsewhere --export=ALL,SCALE=300 -c 2
[[ $SLURM_CPUS_PER_TASK == 2 && $1 == steady ]]
./waits "$1" "$SCALE" > "log.$SLURM_JOB_ID"
#SBATCH --time=5
)");
  const Outcome dry =
      run("perfcast predict job.sbatch steady --here --json > job.json &\nperfcast submit job.sbatch --here "
          "--dry-run -- -A mine -- steady; wait");
  expect_whole("job", 10 * hour);
  const Json answer = said("job");
  EXPECT_EQ(answer["asked"]["time"]["seconds"], 3600);
  EXPECT_EQ(answer["asked"]["time"]["fit"], "too short");
  EXPECT_EQ(answer["asked"]["memory"]["fit"], "too generous");
  EXPECT_THAT(dry.out, AllOf(HasSubstr("it asks for 1h 00m: too short"),
                             ContainsRegex("it asks for 64.* a node: too generous, [0-9]+ times"),
                             ContainsRegex("\nsbatch .*--time=(1[0-9]|2[0-3]):..:00"),
                             ContainsRegex("\nsbatch .*--mem=[0-9]+M"), HasSubstr("--account=mine"),
                             EndsWith(" job.sbatch steady\n")))
      << dry;
  EXPECT_THAT(dry.err, HasSubstr("job.sbatch:6: "));
  EXPECT_EQ(box.output("ls -A . elsewhere | xargs"),
            ".: bin elsewhere job.json job.sbatch waits.c elsewhere: waits\n");
}

TEST_F(BatchScripts, AnAtLeastLowersNothing) {
  box.write("job.sh", "#!/bin/sh\n#SBATCH --time=1-0\n#SBATCH --mem-per-cpu=2G\ntail -f /dev/null\n");
  const Outcome dry = run("perfcast submit job.sh --here --dry-run --max-probe 1s");
  EXPECT_THAT(dry.out, AllOf(HasSubstr("will take at least"), HasSubstr("--time=1-00:00:00"),
                             HasSubstr("--mem-per-cpu=2G"), Not(HasSubstr("--mem="))))
      << dry;

  for (const char* line :
       {"#SBATCH --dependency=afterok:3\ncat made-by-that-job", "echo \"${SLURM_JOB_END_TIME:-}\""}) {
    box.write("job.sh", fmt::format("#!/bin/sh\n#SBATCH --time=1-0\n{}\n", line));
    const Json answer = json("perfcast submit job.sh --here --dry-run --json");
    EXPECT_EQ(answer["request"], nullptr) << line;
    EXPECT_EQ(answer["request_memory"], nullptr) << line;
    EXPECT_THAT(answer["sbatch"].get<std::string>(), HasSubstr("--time=1-00:00:00"));
  }
}

TEST_F(BatchScripts, AScriptThatFailsOrCannotBeReadIsNotQueued) {
  const std::map<std::string, std::string> errors = {{"#!/bin/sh\necho no input >&2; exit 3\n", "no input"},
                                                     {"#!/bin/sh\r\n#SBATCH -t 5\r\ntrue\r\n", "job.sh:1: "},
                                                     {"#SBATCH -t 5\ntrue\n", "job.sh:1: "},
                                                     {"#!/bin/sh\n\n#SBATCH -t soon\ntrue\n", "job.sh:3: "},
                                                     {"#!/bin/sh\nsrun true\n", "leave out --here"}};
  for (const auto& [text, error] : errors) {
    box.write("job.sh", text);
    const Outcome outcome = run("perfcast submit job.sh --here");
    EXPECT_NE(outcome.status, 0) << text;
    EXPECT_THAT(outcome.err, HasSubstr(error)) << text;
  }
  EXPECT_FALSE(std::filesystem::exists(box.folder() / "submitted"));
}

TEST_F(BatchScripts, TheJobRunsTheTextThatWasSubmitted) {
  box.write("a job's.sh",
            "#!/bin/bash -e\n#DW jobdw\n#SBATCH -J x\ngreet \"$@\"; echo \"$LINENO $0\" > where; exit 5\n");
  const std::string greet = "greet() { printf '<%s>' \"$@\"; [[ -e queued ]] || exit 0; }; export -f greet\n";
  // It fails only after its probe.
  ASSERT_EQ(run(greet + "mv bin/sbatch bin/real; printf '#!/bin/bash\\ntouch queued; exec real \"$@\"' > "
                        "bin/sbatch; chmod +x bin/sbatch\n"
                        "perfcast submit a*.sh --here 'two words' '$(ls)'")
                .status,
            0);
  EXPECT_THAT(box.read("spooled"), testing::StartsWith("#!/bin/bash\n#DW jobdw\n"));
  EXPECT_THAT(box.read("submitted"), EndsWith(" two words $(ls)\n"));
  const Outcome job = run(greet + "echo 'echo edited' > a*.sh; bash spooled 'two words' '$(ls)'");
  EXPECT_EQ(job.status, 5);
  EXPECT_EQ(job.out, "<two words><$(ls)>");
  EXPECT_THAT(box.read("where"), AllOf(testing::StartsWith("4 /"), EndsWith("/a job's.sh\n")));
  EXPECT_FALSE(std::filesystem::exists(std::filesystem::path(box.read("where").substr(2)).parent_path()));
  EXPECT_EQ(json("perfcast runs --json")["runs"][0]["status"], "failed");

  const Outcome alone =
      run(greet + "sed -i \"s|$BUILD/bin/perfcast|/gone|g\" spooled; TMPDIR=$PWD bash spooled one");
  EXPECT_EQ(alone.status, 5) << "without Perfcast on its node";
  EXPECT_EQ(alone.out, "<one>");
}

TEST_F(BatchScripts, AScriptThatHasRunOnTheSameInputsNeedsNoProbe) {
  box.write(
      "job.sh",
      "#!/bin/bash\n#SBATCH --time=1-0\nsleep \"$(cat \"$(cat deck.txt)\")\"\ncat data/*.dat > result.txt\n");
  box.output("mkdir data; echo 0.3 > seconds; echo seconds > deck.txt; touch data/{1,2,3}.dat");
  const std::string submit = "perfcast submit job.sh --here > /dev/null";
  EXPECT_EQ(runs_behind(submit), 1);
  EXPECT_EQ(runs_behind(submit + "; sed -i s/1-0/10/ job.sh; export SSH_TTY=other"), 2)
      << "its limits are no input";
  EXPECT_EQ(json("perfcast predict job.sh --here --json --probe")["earlier_runs"], 0);
  EXPECT_EQ(json("perfcast predict job.sh other --here --json")["earlier_runs"], 0);
  EXPECT_EQ(runs_behind("export STEPS=9"), 0);
  EXPECT_EQ(runs_behind("touch data/4.dat"), 0);
  EXPECT_EQ(runs_behind(submit), 1);
  EXPECT_EQ(runs_behind("echo 0.4 > seconds"), 0) << "which the script does not name";
}

TEST_F(BatchScripts, NewFoldersAndStandardInputAreInputsAndSecretsAreNotKept) {
  box.write("job.sh",
            "#!/bin/bash\n#SBATCH --input=list\nexport HF_TOKEN=hf_abcdefghijklmnopqrstuvwxyz012345\n"
            "read -r pause; sleep \"$pause\"; [[ -d cache ]] || sleep 1\nfor one in cases/*/; do cat "
            "\"$one/in\"; done\n");
  box.output("mkdir -p cache cases/a; touch cases/a/in; echo 0.3 > list");
  const std::string submit = "perfcast submit job.sh --here > /dev/null";
  EXPECT_EQ(runs_behind(submit), 1);
  EXPECT_EQ(box.run("grep -r hf_abcdefgh .perfcast").status, 1);
  EXPECT_EQ(runs_behind("rmdir cache"), 0);
  EXPECT_EQ(runs_behind("mkdir cache; sleep 1; cp -r cases/a cases/b"), 0);
  EXPECT_EQ(runs_behind(submit), 1);
  EXPECT_EQ(runs_behind("echo 0.4 > list"), 0);
}

TEST_F(BatchScripts, AScriptThatActsOnWhatItsFirstRunLeftIsProbedAgain) {
  for (const char* test : {"[ -f warm ]", "perl -e 'exit(!-e \"war\" . \"m\")'", "compgen -G '*.chk'"}) {
    box.write("job.sh", fmt::format("#!/bin/bash\nif {}; then sleep 1; else touch warm a.chk; fi\n", test));
    EXPECT_EQ(runs_behind("rm -f warm a.chk; perfcast submit job.sh --here > /dev/null"), 0) << test;
  }
}

TEST_F(BatchScripts, AnArrayThatIsMostlyDoneLowersNothing) {
  box.write("job.sh",
            "#!/bin/bash\n#SBATCH --array=1-40 --time=60\n[[ -f out_$SLURM_ARRAY_TASK_ID ]] || sleep 3000\n");
  const Json answer = json("touch out_{1..40}; rm out_7\nperfcast predict job.sh --here --json");
  EXPECT_EQ(answer["request"], nullptr) << answer;
}

TEST_F(BatchScripts, ARunThatWasKilledForMemoryLeavesThatAsTheScriptHasIt) {
  box.copy("collector/memory_programs/hold.c");
  // It leaves the line that a meter writes when the kernel has killed a process.
  box.write("job.sh",
            "#!/bin/bash\n#SBATCH --mem=9G\n[[ -e /proc/perfcast-guard ]] && exec sleep 2\n"
            "./hold own 1 80 1; echo killed | tee -a \"$PERFCAST_TRACE_DIR\"/*.memory\n");
  EXPECT_NE(json("cc -O1 hold.c -o hold\nperfcast submit job.sh --here --json")["request_memory"], nullptr);
  const Json again = json("perfcast submit job.sh --here --dry-run --json");
  EXPECT_EQ(again["request_memory"], nullptr) << again;
  EXPECT_GT(again["memory_bytes"], 80 << 20);
  EXPECT_THAT(again["sbatch"].get<std::string>(), HasSubstr("--mem=9G"));
}

TEST_F(BatchScripts, ARunThatWasStoppedBeyondTheForecastLeavesOnlyAnAtLeast) {
  // The probe cannot tell: the job waits only where its folder can be changed.
  box.write("job.sh",
            "#!/bin/bash\n#SBATCH --time=1-0\n[[ -e /proc/perfcast-guard ]] || { sleep 3; kill $PPID; sleep "
            "9; }\n");
  EXPECT_THAT(run("perfcast submit job.sh --here").out, HasSubstr("request --time=00:01:00"));
  const Json again = json("perfcast submit job.sh --here --dry-run --json");
  EXPECT_EQ(again["complete"], false) << again;
  EXPECT_GE(again["seconds"], 3);
  EXPECT_THAT(again["sbatch"].get<std::string>(), HasSubstr("--time=1-00:00:00"));
}

TEST_F(BatchScripts, AnArrayGetsWhatItsWorstTaskNeedsAlsoWhereOnlyItsInputShowsIt) {
  box.copy("collector/memory_programs/hold.c");
  box.write("job.sh",
            "#!/bin/bash\n#SBATCH --array=1-40%4\n./hold own 1 $(($(wc -c < "
            "in/part_$SLURM_ARRAY_TASK_ID.dat) / 4000)) 0 > log\n");
  box.output(
      "cc -O1 hold.c -o hold; mkdir in; for i in {1..40}; do head -c 40000 /dev/zero > in/part_$i.dat; done; "
      "head -c 400000 /dev/zero > in/part_17.dat");
  const Json answer = json("perfcast predict job.sh --here --json");
  std::vector<int> tasks;
  for (const Json& task : answer["tasks"]) tasks.push_back(task["task"]);
  EXPECT_THAT(tasks, testing::ElementsAre(1, 10, 17, 20, 30, 40));
  EXPECT_GT(answer["memory_bytes"], 100 << 20);
  EXPECT_EQ(answer["complete"], true) << answer;
}

class LimitsOfAScript : public testing::Test {
 protected:
  ScriptLimits limits(const std::string& lines, const TaskForecast& forecast,
                      const std::vector<std::string>& fixed = {}) const {
    box.write("job.sh", "#!/bin/sh\n" + lines + "\n");
    const auto given = slurm::SbatchOptions::of_words(fixed);
    const slurm::PartitionLimits partition{
        .name = "main", .max_time = 24 * hour, .default_time = hour, .nodes = {{100 * gibibyte, 32, 32}}};
    return forecast::limits_for(forecast::read_script_job(box.folder() / "job.sh", {}, given), forecast,
                                {partition}, {given});
  }

  static TaskForecast needing(double hours, double gibibytes, size_t nodes = 1) {
    return {.time = {0.9 * hours * hour, hours * hour, 1.1 * hours * hour, 1.5 * hours * hour},
            .memory = forecast::Memory{gibibytes * gibibyte, 1.25 * gibibytes * gibibyte},
            .nodes = nodes};
  }

  static TaskForecast at_least(double hours) {
    TaskForecast forecast = needing(hours, 1);
    forecast.doubt("it goes on");
    return forecast;
  }

  Sandbox box;
};

TEST_F(LimitsOfAScript, KeepToThePartitionWhereTheJobFits) {
  const ScriptLimits close = limits("", needing(20, 90));
  EXPECT_EQ(close.options.value("time"), "1-00:00:00");
  EXPECT_EQ(close.options.value("mem"), "100G");
  EXPECT_EQ(close.time.fit, Fit::too_little) << "the default";
  EXPECT_FALSE(close.refusal);
  EXPECT_THAT(limits("", needing(23, 1)).why_not_allowed.value(), HasSubstr("main"));
  EXPECT_TRUE(limits("", needing(1, 101)).refusal);
  EXPECT_TRUE(limits("#SBATCH -t 60", at_least(2)).refusal);
  EXPECT_FALSE(limits("#SBATCH -t 60", at_least(2), {"-t", "61"}).refusal) << "the user's last word";
}

TEST_F(LimitsOfAScript, LeaveRoomForItsSignalAndLetItStopInTime) {
  const ScriptLimits signalled =
      limits("#SBATCH --signal=B:USR1@600 -t 24:00:00 --time-min=20:00:00", needing(2, 1));
  EXPECT_EQ(signalled.options.value("time"), "03:12:00");
  EXPECT_EQ(signalled.options.value("time-min"), "03:12:00");
  EXPECT_GE(signalled.signal_seconds, 3 * hour);
  const ScriptLimits chained = limits("#SBATCH --signal=USR1 -t 12:00:00", needing(100, 1));
  EXPECT_EQ(chained.options.value("time"), "12:00:00");
  EXPECT_FALSE(chained.refusal);
}

TEST_F(LimitsOfAScript, AllowForTasksThatArePackedMoreClosely) {
  EXPECT_EQ(limits("#SBATCH -n 32", needing(1, 16, 2)).options.value("mem"), "40G");
  EXPECT_EQ(limits("#SBATCH -n 64", needing(1, 16, 2)).options.value("mem"), "20G") << "a node has 32 CPUs";
  EXPECT_EQ(limits("#SBATCH -N 2 --ntasks-per-node=16", needing(1, 16, 2)).options.value("mem"), "20G");
}

TEST_F(LimitsOfAScript, LeaveMemoryThatTheScriptCountsOn) {
  for (const char* body : {"srun -n 1 a &\nsrun -n 1 b &\nwait", "srun --mem=3G a", "sbatch next.sh",
                           "java -Xmx${SLURM_MEM_PER_CPU}m"}) {
    const ScriptLimits kept = limits(std::string("#SBATCH -n 2 --mem-per-cpu=20G\n") + body, needing(1, 16));
    EXPECT_EQ(kept.options.value("mem-per-cpu"), "20G") << body;
    EXPECT_FALSE(kept.options.has("mem")) << body;
  }
  const ScriptLimits plain =
      limits("#SBATCH -n 2 --mem-per-cpu=20G\nsrun a && srun b 2>&1 # srun --mem=1 &", needing(1, 16));
  EXPECT_EQ(plain.options.value("mem"), "20G");
  EXPECT_FALSE(plain.options.has("mem-per-cpu"));
}

TEST(AnArraysRequest, HoldsEveryTaskOfMostArraysWhoseTasksDifferAtRandom) {
  std::mt19937 random(5);  // NOLINT(cert-msc32-c,cert-msc51-cpp): it is to repeat.
  std::vector<uint32_t> all(100);
  std::iota(all.begin(), all.end(), 0);
  int too_short = 0;
  for (int trial = 0; trial < 400; ++trial) {
    std::lognormal_distribution<double> sizes(5, 0.05 + trial % 10 * 0.1);
    std::vector<double> seconds(all.size());
    std::ranges::generate(seconds, [&] { return sizes(random); });
    std::vector<TaskForecast> probed;
    for (const uint32_t task : forecast::tasks_to_probe(all))
      probed.push_back({task, forecast::with_limit_margin(forecast::exactly(seconds[task]))});
    too_short += forecast::worst_of(probed, all.size()).worst.time.limit < std::ranges::max(seconds);
  }
  EXPECT_LT(too_short, 40) << "five samples may hide most of the spread";
}

}  // namespace
}  // namespace perfcast::tests

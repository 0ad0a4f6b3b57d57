// Studies run for real, and the advice that their models give.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "study/journal/journal.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::HasSubstr;

Json column(const Json& rows, const char* pointer) {
  Json values = Json::array();
  for (const Json& row : rows) values.push_back(row.value(Json::json_pointer(pointer), Json()));
  return values;
}

class Study : public testing::Test {
 protected:
  Json sweep(const std::string& flags = "") const {
    return box_.json("perfcast sweep --json work/s.toml " + flags)["trials"];
  }
  void write(const std::string& text) const { box_.write("work/s.toml", text); }

  Sandbox box_;
};

TEST_F(Study, AnOutcomeSaysThatSlurmsLimitEndedItAlsoInAnOlderJournal) {
  write("command = 'false {n}'\n[parameters]\nn = [1]");
  box_.run("perfcast sweep work/s.toml");
  const std::filesystem::path trial = box_.output("printf %s $PWD/$(dirname $(find . -name outcome.json))");
  study::Outcome outcome = study::read_outcome(trial).value();
  EXPECT_FALSE(outcome.at_batch_limit);
  outcome.at_batch_limit = true;
  study::write_outcome(trial, outcome);
  EXPECT_TRUE(study::read_outcome(trial).value().at_batch_limit);

  outcome.detail = "its job 7 reached Slurm's time limit";
  study::write_outcome(trial, outcome);
  box_.output("sed -i /at_batch_limit/d " + (trial / "outcome.json").string());
  EXPECT_TRUE(study::read_outcome(trial).value().at_batch_limit);
}

TEST_F(Study, BuildsOnlyWhenAParameterOfTheBuildChanges) {
  write(R"toml(build = "echo {u}$CFLAGS | tee -a builds > {trial_dir}/built"
command = "echo $(cat {trial_dir}/built) $LAYOUT >> ran"
[parameters]
layout = ["a b", "$HOME"]
u = [1, 2]
level = [0, 3]
[env]
LAYOUT = "{layout}"
CFLAGS = "-O{level}"
)toml");
  EXPECT_EQ(sweep().size(), 8);
  EXPECT_EQ(box_.read("work/builds"), "1-O0\n1-O3\n2-O0\n2-O3\n");
  EXPECT_THAT(box_.read("work/ran"), testing::StartsWith("1-O0 a b\n1-O0 $HOME\n1-O3 a b\n"));
}

TEST_F(Study, ABuildFollowsTheVariablesOfItsScriptAndAChangedSourceIsPointedOut) {
  box_.write("work/build.sh", "echo $U >> builds");
  write("build = 'sh build.sh'\ncommand = 'true'\n[parameters]\nu = [1, 2]\n[env]\nU = '{u}'");
  sweep();
  EXPECT_EQ(box_.read("work/builds"), "1\n2\n");
  EXPECT_THAT(box_.run("echo >> work/build.sh; perfcast sweep work/s.toml").err,
              HasSubstr("build.sh has changed"));
}

TEST_F(Study, EachKindOfFailureIsKeptWithItsOutput) {
  write(R"toml(build = "test {way} != unbuilt || { echo no compiler; exit 3; }"
command = """case {way} in
  crash) echo dying; kill -SEGV $$;;
  hang) sleep 600 & echo $! > left; wait;;
  mute) ;;
  *) echo time 9; echo {way} time 1.5D0;;
esac"""
check = "! grep wrong $PERFCAST_OUTPUT"
timeout = "3s"
[parameters]
way = ["unbuilt", "crash", "hang", "mute", "wrong", "good"]
[objective]
pattern = 'time (\S+)'
)toml");
  const Json trials = sweep();
  EXPECT_EQ(column(trials, "/verdict"),
            Json({"build_failed", "crashed", "timed_out", "no_value", "check_failed", "ok"}));
  EXPECT_EQ(column(trials, "/value"), Json({nullptr, nullptr, nullptr, nullptr, nullptr, 1.5}));
  EXPECT_EQ(box_.read(trials[0]["output"]), "no compiler\n");
  EXPECT_EQ(box_.read(trials[1]["output"]), "dying\n");
  EXPECT_EQ(column(box_.json("perfcast runs --json")["runs"], "/status"),
            Json({"failed", "killed", "timeout", "failed", "failed", "ok"}));
  EXPECT_NE(box_.run("kill -0 $(cat work/left)").status, 0);
}

TEST_F(Study, TheDefaultRunsFirstAndRepeatsFoldIntoAMedian) {
  write(R"toml(command = "echo {n} >> ran; echo $(( $(wc -l < ran) * $(wc -l < ran) ))"
repeats = 3
warmup = 1
[parameters]
n = [1]
[default]
n = 100
[objective]
pattern = '\d+'
)toml");
  const Json trials = sweep();
  EXPECT_EQ(column(trials, "/params/n"), Json({100, 1}));
  EXPECT_EQ(column(trials, "/value"), Json({9, 49}));
  EXPECT_EQ(box_.json("perfcast runs --json")["runs"].size(), 6);
}

TEST_F(Study, ARecordedFeatureIsAnObjectiveOrALimit) {
  write(R"toml(command = "dd if=/dev/zero of=/dev/null bs={mib}M count=1"
[parameters]
mib = [1, 200]
[objective]
feature = "read_bytes"
[limit]
feature = "peak_memory_bytes"
max = "100MiB"
)toml");
  const Json trials = sweep();
  EXPECT_NEAR(trials[1]["value"].get<double>(), 200 << 20, 5 << 20);
  EXPECT_EQ(column(trials, "/within_limit"), Json({true, false}));
}

TEST_F(Study, TrialsSideBySideHaveTheirOwnBuildsCoresAndGpus) {
  box_.write("input", "7");
  write(fmt::format(R"toml(build = "echo {{n}} > built"
command = """cd {0}; echo $CUDA_VISIBLE_DEVICES $(grep Cpus_allowed_list /proc/self/status) > began{{n}}
until [ -e began1 -a -e began2 ]; do sleep 0.02; done
cd - > /dev/null; echo $(cat built)$(cat ../input)"""
timeout = "1m"
[parameters]
n = [1, 2]
[objective]
pattern = '^\d+$'
)toml",
                    box_.folder().string()));
  for (const Json& trial :
       box_.json("CUDA_VISIBLE_DEVICES=4,5,6,7 perfcast sweep work/s.toml --parallel 2 --json")["trials"]
           .get<std::vector<Json>>())
    EXPECT_EQ(trial["value"], trial["params"]["n"].get<int>() * 10 + 7);
  EXPECT_EQ(box_.output("cut -d' ' -f1 began?"), "4,5\n6,7\n");
  EXPECT_EQ(box_.output("cut -d' ' -f3 began? | uniq | wc -l"),
            box_.output("nproc") == "1\n" ? "1\n" : "2\n");
}

TEST_F(Study, AnInterruptionEndsTheTrialAndTheSameCommandResumes) {
  write(R"toml(command = """if [ {n} = 2 ] && rm trap; then
  trap '' TERM; sleep 600 & echo $! > left; kill $(cat ../driver); wait
fi; echo {n} >> ran"""
[parameters]
n = [1, 2, 3]
)toml");
  const Outcome outcome =
      box_.run("touch work/trap; sh -c 'echo $$ > driver; exec perfcast sweep work/s.toml'");
  EXPECT_EQ(outcome.status, 143);
  EXPECT_THAT(outcome.err, HasSubstr("resumes"));
  EXPECT_NE(box_.run("kill -0 $(cat work/left)").status, 0);
  EXPECT_EQ(column(sweep(), "/status"), Json({"ok", "ok", "ok"}));
  EXPECT_EQ(box_.read("work/ran"), "1\n2\n3\n");
}

TEST_F(Study, ResultsOfAnotherCommandOrMachineAreNotReused) {
  write("command = 'echo {n} >> ran'\n[parameters]\nn = [1]");
  sweep();
  sweep("--machine other");
  sweep("--fresh");
  write("command = 'echo {n} >> ran'\n[parameters]\nn = [1, 2]");
  sweep();
  write("command = 'echo x{n} >> ran'\n[parameters]\nn = [1]");
  sweep();
  EXPECT_EQ(box_.read("work/ran"), "1\n1\n1\n2\nx1\n");
}

TEST_F(Study, LearningLeavesOutRunsThatWereSetAsideAndAReplayReplacesNoModel) {
  write("command = 'true {n}'\n[parameters]\nn = { min = 1, max = 8 }");
  sweep("--runs 2");
  EXPECT_EQ(box_.json("perfcast learn work/s.toml --fresh --json")["model"]["runs"], 8);
  const std::string model = box_.output("perfcast export s > s.csv; cat .perfcast/models/s/*.model");
  EXPECT_THAT(box_.run("perfcast learn --table s.csv").err, HasSubstr("does not replace"));
  EXPECT_EQ(box_.output("cat .perfcast/models/s/*.model"), model);
}

TEST_F(Study, AConfigurationWithNoRivalNearIsAClearWinner) {
  write(
      "command = 'echo {n}'\n[parameters]\nn = [1, 50, 60]\n[objective]\npattern = '\\d+'\n[limit]\npattern "
      "= '\\d+'\nmax = 10");
  const Json found = box_.json("perfcast tune work/s.toml --json");
  EXPECT_EQ(found["best"]["value"], 1);
  EXPECT_EQ(found["clear"], true);
}

TEST_F(Study, ABudgetStopsATrialWhichALargerOneRunsAgain) {
  write("command = 'test -e quick || sleep 600; : {n}'\ncores = 'n * 1800'\n[parameters]\nn = [2]");
  const Outcome outcome = box_.run("perfcast sweep work/s.toml --core-hours 0.2 --json");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(Json::parse(outcome.out)["trials"].size(), 0);
  EXPECT_GE(Json::parse(outcome.out)["spent_core_hours"], 0.2);
  box_.write("work/quick", "");
  EXPECT_EQ(column(sweep("--budget 5m"), "/status"), Json({"ok"}));
}

TEST_F(Study, ADryRunPrintsTheCommandsAndLeavesNothing) {
  write(
      "build = 'make U={u}'\ncommand = 'touch {w}'\n[parameters]\nw = ['a b', 'c']\nu = [1]\n[env]\nW = "
      "'{w}'");
  EXPECT_EQ(box_.output("perfcast sweep work/s.toml --dry-run; ls -A . work"),
            "make U=1\nW='a b' touch 'a b'\nW=c touch c\n.:\nwork\n\nwork:\ns.toml\n");
}

TEST_F(Study, ASweepCoversEachParameterAndTrainsAModel) {
  write(
      "app = 'nap'\ncommand = 'sleep 0.0{a} # {b}'\n[parameters]\na = { min = 0, max = 9 }\nb = { min = 0.0, "
      "max = 1.0 }");
  EXPECT_EQ(box_.run("perfcast sweep work/s.toml").status, 2);
  EXPECT_GE(column(sweep("--runs 10"), "/params/a").get<std::set<int>>().size(), 8);
  EXPECT_EQ(box_.json("perfcast train nap --json")["runs"], 10);
}

// size * (1 + 16 / ranks) seconds, and twice that with the slow solver.
class Advice : public Study {
 protected:
  void SetUp() override {
    std::string table = "size,p,solver,time\n";
    for (const int size : {10, 20, 50, 100, 200}) {
      for (int ranks = 1; ranks <= 256; ranks *= 2) {
        const double seconds = size * (1 + 16.0 / ranks) * (1 + 0.01 * std::sin(size + ranks));
        table += fmt::format("{0},{1},fast,{2}\n{0},{1},slow,{3}\n", size, ranks, seconds, 2 * seconds);
      }
    }
    box_.write("t.csv", table);
    box_.output("perfcast import app t.csv && perfcast train app");
    write(choices_);
  }

  Outcome advise(const std::string& flags) const {
    return box_.run("perfcast advise app --study work/s.toml " + flags);
  }

  std::string choices_ =
      "command = 'mpirun -np {p} ./app {size} {solver}'\n[parameters]\np = [1, 2, 4, 8, 16, 32, 64, 128, "
      "256]\nsolver = ['slow', 'fast']";
};

TEST_F(Advice, PicksTheCheapestThatMeetsTheDeadline) {
  const Json advice = Json::parse(advise("--param size=100 --deadline 4m --json").out);
  EXPECT_EQ(advice["pick"]["params"], Json({{"size", 100}, {"p", 16}, {"solver", "fast"}}));
  EXPECT_NEAR(advice["pick"]["cost"].get<double>(), 16 * 200 / 3600.0, 0.1);
  EXPECT_THAT(column(advice["options"], "/params/solver"), testing::Each("fast"));
  EXPECT_EQ(advice["scaling"][0]["pays_up_to"], 32);

  const Outcome late = advise("--param size=100 --deadline 1m");
  EXPECT_EQ(late.status, 1);
  EXPECT_THAT(late.out, HasSubstr("No option meets the deadline"));
  EXPECT_EQ(advise("--deadline 1m").status, 2);

  write("cost = 'seconds * (cores + 64) / 100'\n" + choices_);
  EXPECT_EQ(Json::parse(advise("--param size=100 --json").out)["pick"]["params"]["p"], 32);
}

}  // namespace
}  // namespace perfcast::tests

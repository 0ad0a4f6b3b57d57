#include <rapidcheck/gtest.h>

#include "collector/command/script_plan.h"
#include "tests/forecast/waits.h"

namespace perfcast::tests {
namespace {

using testing::HasSubstr;

std::optional<collector::Decision> decision_in(const std::string& text) {
  std::vector<collector::Decision> decisions = collector::plan_of_script(text).decisions;
  std::erase_if(decisions,
                [](const collector::Decision& one) { return one.follows == 0 || one.tests_files; });
  return decisions.empty() ? std::nullopt : std::optional(decisions.back());
}

TEST(ScriptPlan, ACourseThatResultsDoNotSteerHasNoDecision) {
  for (
      const char* text : {
          "set -e; module load gcc; ./mesh && ./solve > log; grep Energy log",
          "for i in $(seq 10); do ./sim $i | tee log.$i; echo \"E=$(tail -1 log.$i)\"; done",
          "for ((i = 0; i < 10; i++)); do\n  srun ./sim $i || exit 1\ndone",
          "i=0; while [ $i -lt 5 ]; do ./sim; i=$((i + 1)); done",
          "i=0; while ((i < 5)); do ./sim; ((i++)); done",
          "while read -r size; do ./sim \"$size\"; done < sizes",
          R"(for i in 1 2; do export SEED=$i; sed s/X/$i/ a > in; ./sim < in; echo $(tail log) >> all; done)",
          "n=$(cat size); for f in inputs/*; do ./sim $n < $f; done",
          "while [[ $# -gt 0 && -n $1 ]]; do case $1 in\n -a|-b) shift;;\n *) break;;\n esac; done; a; b",
          "./a; if [ $? -ne 0 ]; then echo failed; exit 1; fi; if [ ! -f out ]; then ./b; fi",
          "sizes=(1 2 3); run() { ./sim \"$1\"; }; for s in \"${sizes[@]}\"; do run $s; done",
          "./a; cat > in << END\nwhile grep x; do ./b; done\nEND\n./b -o out.$(date +%s) # until ./c",
      })
    EXPECT_FALSE(decision_in(text)) << text;
}

TEST(ScriptPlan, ALoopOnResultsIsFound) {
  for (const char* text : {
           "until grep -q converged log; do ./sim > log; done",
           "while ./sim; do :; done",
           "while [ ! -f done ]; do ./sim; done",
           "r=9; while [ \"$r\" -gt 1 ]; do ./sim; r=`tail -1 out`; done",
           "while true; do\n  ./sim\n  if ./check; then break; fi\ndone",
           "for i in 1 2 3; do ./sim; grep -q ok log && break; done",
           "while ((SECONDS < 3600)); do ./sim; done",
           "n=$(./count); for i in $(seq $n); do ./sim; done",
           "./sim; for f in frame*; do ./render $f; done",
           "ok=0; while [ $ok = 0 ]; do ./sim; if grep -q converged log; then ok=1; fi; done",
           "./sim; files=(frame*); for f in \"${files[@]}\"; do ./render $f; done",
           "converged() { grep -q yes log; }\nuntil converged; do ./sim; done",
       })
    EXPECT_TRUE(decision_in(text).value_or(collector::Decision{}).is_loop) << text;
}

TEST(ScriptPlan, ABranchAnArgumentAndAPipeFollowOnlyTheWorkAheadOfThem) {
  for (const char* text : {
           "./a\nif grep -q coarse log; then ./b; fi; ./c",
           "./a\ngrep -q ok log || exit 0; ./b; ./c",
           "export n=$(./a)\n./b --steps=$n; ./c",
           "./a; if grep -q ok log; then n=9; fi\n./b $n; ./c",
           "./a; n=($(wc -l < log))\n./b ${n[0]}; ./c",
           "./a; export N=$(wc -l < log)\n./b; ./c",
           "./a; n=$(wc -l < log); echo $((n / 2)) > in\n./b; ./c",
           "./a; cat > in << END\nsteps $(wc -l < log)\nEND\n./b; ./c",
           "./a; grep -q ok log\nif [ $? -eq 0 ]; then ./b; fi; ./c",
           "if ./a | grep -q coarse\nthen ./b; fi; ./c",
           "true\n./a | tee log | ./b; ./c",
           "./a\ncase $(cat mode) in\n fine) ./b;;\nesac; ./c",
       }) {
    const collector::Decision decision = decision_in(text).value_or(collector::Decision{});
    EXPECT_EQ(decision.follows, 1) << text;
    EXPECT_GE(decision.line, 2) << text;
  }
}

TEST(ScriptPlan, AFunctionMayDecideAfterAnyWork) {
  for (const char* text : {"ok() { grep -q ok log; }\n./a; ok && ./b",
                           "function ok {\n if grep -q ok log; then return 0; fi; false\n}\n./a; ok && ./b",
                           "more() { if grep -q ok log; then ./b; fi; }\n./a; more",
                           "source tests.sh; ./a; if ok; then ./b; fi"})
    EXPECT_TRUE(decision_in(text)) << text;
}

TEST(ScriptPlan, BackgroundWorkIsLooseUnlessAllOfItStartsTogether) {
  for (const char* text :
       {"./a & ./b & wait; ./c; ./d", "./a & ./b; wait; ./c", "for i in 1 2; do ./a & done; wait; ./b"})
    EXPECT_FALSE(collector::plan_of_script(text).has_loose_background) << text;
  for (const char* text :
       {"./a & ./b; ./c; wait", "(./a; ./b) & ./c; wait", "./a & for i in 1 2; do ./b; done"})
    EXPECT_TRUE(collector::plan_of_script(text).has_loose_background) << text;
}

TEST(ScriptPlan, ALongChainIsRead) {
  std::string text;
  for (int step = 0; step < 20'000; ++step) text += "./step && ";
  EXPECT_EQ(collector::plan_of_script(text + "true").work.size(), 20'000);
}

RC_GTEST_PROP(ScriptPlan, AnyTextIsRead, ()) {
  const auto word = rc::gen::element<std::string>("if", "then", "fi", "while", "for", "in", "do", "done",
                                                  "case", "esac", "(", ")", "{", "}", "[[", "]]", "$(", "`",
                                                  "\"", "'", ";", ";;", "\n", "|", "&&", "<<", "<", "./a",
                                                  "x=", "$x", "break", "exit", "function", "read", "\\");
  const std::string text =
      fmt::to_string(fmt::join(*rc::gen::container<std::vector<std::string>>(word), " "));
  const collector::ScriptPlan plan = collector::plan_of_script(text);
  for (const collector::Decision& decision : plan.decisions) RC_ASSERT(decision.follows <= plan.work.size());
}

class Scripts : public Skipping {
 protected:
  Scripts() {
    box.output("perfcast-cc -O2 waits.c -o waits");
    // It is not instrumented, and takes a number of twentieths of a second.
    box.write("steps.c", R"(
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(int argc, char** argv) {
  int steps = atoi(argv[1]);
  FILE* input = argc > 2 ? fopen(argv[2], "r") : stdin;
  if (!input || (steps == 0 && fscanf(input, "%d", &steps) < 1)) return 0;
  for (int i = 1; i <= steps; i++) usleep(50000), printf("step %d/%d\n", i, steps);
})");
    box.output("gcc steps.c -o steps");
  }

  void probe_scripts(const std::map<std::string, std::string>& scripts, const std::string& flags = "") const {
    std::map<std::string, std::string> lines;
    for (const auto& [name, text] : scripts) {
      box.write(name + ".sh", text);
      lines[name] = fmt::format("{} -- bash {}.sh", flags, name);
    }
    probe_all(lines);
  }
};

TEST_F(Scripts, StepsWaitsAndLoopsAddUp) {
  box.output("echo 10 | tee input > case.0; echo 100 > case.1");
  probe_scripts(
      {{"waiting", "set -e\n./waits steady 0.25\nsleep 5m\n./waits steady 2.5 > log\ntail -1 log\n"},
       {"looping", "for i in $(seq 300); do ./waits steady 0.5 > log.$i; done\n"},
       {"sizes", "for size in 1 3 2 7 1 4; do ./waits steady $size; done\n"},
       {"opaque", "for seed in $(seq 1000); do SEED=$seed ./steps 10; done\n"},
       {"timed", "timeout -k 5 100 ./waits steady 10\ntimeout 1m sleep 5000\n"},
       {"monitored", "while true; do date; sleep 60; done &\n./waits steady 5\nkill $!\n"},
       {"beside", "./waits steady 5 & sleep 900; wait\n"},
       {"changed", "for i in $(seq 99); do ./steps - input; done\necho 200 > input\n./steps - input\n"},
       {"collected", "for i in $(seq 100); do ./waits frames 0.5 > o.$i; tail -1 o.$i >> all; done\n"},
       {"copied", "for i in $(seq 30); do cp case.$((i / 30)) input; ./steps - input; done\n"},
       {"slow_start", "./steps 240\n./waits steady 1\n"}});
  expect_whole("waiting", 630);
  EXPECT_EQ(said("waiting")["phases"][1]["name"], "sleep");
  expect_whole("looping", 18000);
  expect_whole("sizes", 2160);
  expect_whole("opaque", 505);
  EXPECT_EQ(said("opaque")["finished"], false);
  expect_whole("slow_start", 132);
  expect_whole("timed", 160);
  expect_whole("collected", 100 * truth("frames", "0.5"));
  EXPECT_EQ(said("copied")["finished"], true);
  expect_whole("beside", 900);
  expect_whole("monitored", 600);
  EXPECT_TRUE(said("changed")["complete"] == false || said("changed")["seconds"] > 58) << said("changed");
}

TEST_F(Scripts, AChainOfRestartsIsWholeThoughItsStepsPrint) {
  box.write("chain.c", R"(
#include <stdio.h>
#include <unistd.h>
int main(void) {
  double state = 0;
  FILE* restart = fopen("restart", "r");
  if (restart && fscanf(restart, "%lf", &state) < 1) return 1;
  for (int step = 0; step < 6000; step++) usleep(20000), printf("%g\n", state += 0.5);
  fprintf(fopen("restart", "w"), "%g\n", state);
})");
  box.output("perfcast-cc -O2 chain.c -o chain");
  probe_scripts({{"chain", "for part in $(seq 5); do ./chain >> log; done\n"}});
  expect_whole("chain", 600);
}

TEST_F(Scripts, AStepThatPrintsItsProgressIsEndedAsIfItHadSucceeded) {
  const std::string progress = R"(--progress 'step (\d+)/(\d+)')";
  probe_scripts({{"three", "set -e\n./steps 600\nmpirun -np 1 ./steps 6000\n./steps 600\n"},
                 {"watched", "sleep 9999 &\n./steps 600\n./steps 6000\n"},
                 {"own_count", "for i in $(seq 900); do echo step $i/900; sleep 0.1; done\n"},
                 {"unfinished", "./steps 6000 | tee out\nmv out moved\n./steps 600 moved\n"},
                 {"absent", "./steps 6000\nif [ -f result ]; then ./steps 6000; fi\n"},
                 {"giving_up", "./steps 6000\n./steps 6000 result\n"}},
                progress);
  expect_whole("three", 363);
  EXPECT_EQ(said("three")["phases"].size(), 3);
  EXPECT_EQ(said("own_count")["skipped"], false);
  EXPECT_EQ(said("own_count")["complete"], true);
  expect_at_least("unfinished", 400, "moved, which the probe had left unfinished");
  expect_at_least("absent", 400, "line 2");
  expect_at_least("giving_up", 400, "steps ended at once");
  probe_scripts({{"stopped", "./steps 600\n./steps 6000\n"}}, progress + " --no-skip");
  expect_at_least("stopped", 40, "a step of a script");
  expect_at_least("watched", 40, "a step of a script");
}

TEST_F(Scripts, AStepsPrintedProgressIsFoundAndTheScriptsOwnIsNot) {
  probe_scripts({{"printing", "for i in 1 2; do echo Run $i/2; ./steps 2400; done\n./waits steady 5\n"}});
  expect_whole("printing", 840);
}

TEST_F(Scripts, ResultsThatSteerItOrAStepThatCannotBeMeasuredLeaveNoLimit) {
  box.write("next.sh", "if grep -q zz a; then ./waits steady 50; fi\n");
  box.write("driver.py",
            "import subprocess\nwhile subprocess.check_output(['./waits', 'steady', '5']) == b'1': pass\n");
  probe_scripts(
      {{"until", "touch log\nuntil grep -q converged log; do ./waits steady 5 > log; done\n"},
       {"argument", "n=$(./waits steady 5)\n./waits steady $n\n"},
       {"branch", "./waits steady 5 > a\n./waits phases 5 > b\nif grep -q 6 b; then ./steps 9; fi\n"},
       {"nested", "./waits frames 4 > a\nbash next.sh\n"},
       {"polling", "until [ -f ready ]; do sleep 600; done\n./steps 1\n"},
       {"driven", "/usr/bin/python3 driver.py\n"},
       {"after", "./waits steady 5\n./steps 9999 > /dev/null\n"},
       {"before", "./steps 9999 > /dev/null\n./waits steady 5\n"}},
      "--max-probe 15");
  expect_at_least("until", 660, "the loop at line 2 of the script");
  EXPECT_GT(said("until")["seconds"], 200);
  expect_at_least("argument", 660, "the work at line 2");
  expect_at_least("branch", 1320, "the work at line 3");
  expect_at_least("nested", 660, "line 1 of next");
  expect_at_least("polling", 660, "the loop at line 1");
  expect_at_least("driven", 660, "python3 has read the false results of waits");
  expect_at_least("after", 680, "in the step steps");
  expect_at_least("before", 16, "its step steps could not be measured");
}

}  // namespace
}  // namespace perfcast::tests

// A trial that has failed never wins, and one that has not is never taken for a failure.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/text.h"
#include "study/recipe/pipefail.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

class FailedTrial : public testing::Test {
 protected:
  // The result of a study whose trial with rate=3 would be best.
  Json tuned(const std::string& lines, const std::string& pattern = "loss: ([0-9.eE+-]+)") const {
    box.write("study.toml",
              lines + "\n[parameters]\nrate = [1, 2, 3]\n[objective]\npattern = '" + pattern + "'");
    return box.json("perfcast tune study.toml --fresh --json");
  }

  Outcome strictly(const std::string& line, study::LineRole role = study::LineRole::work) const {
    Outcome outcome = box.run("/bin/sh -c " + base::shell_word(study::with_pipefail(line, "errors", role)) +
                              " 2> errors < /dev/null");
    outcome.err = box.read("errors");
    return outcome;
  }

  Sandbox box;
};

TEST_F(FailedTrial, IsNotHiddenByAPipeInAnyLine) {
  box.write("fit", "echo loss: $((9 - $1)); [ $1 != 3 ]");
  for (const char* lines :
       {"command = 'sh fit {rate} | tee log'", "warmup = 1\ncommand = 'sh fit {rate} 2>&1 | head'",
        "command = 'sh fit {rate} || true'\ncheck = 'sh fit {rate} | tee log'",
        "command = 'sh fit {rate} || true'\nbuild = 'sh fit {rate} | tail -1'"})
    EXPECT_EQ(tuned(lines)["best"]["params"]["rate"], 2) << lines;
  EXPECT_EQ(
      tuned("command = 'yes loss: $((9 - {rate})) | head -1'\ncheck = 'yes | grep -q y'")["best"]["value"],
      6);
}

TEST_F(FailedTrial, IsAPipelineOfWhichAnyCommandFails) {
  const std::vector<std::pair<std::string, int>> lines = {
      {"sh -c 'exit 3' | cat", 3},
      {"echo | sh -c 'kill -SEGV $$' | tee log", 139},
      {"sh -c 'echo a; exit 3' | head -1", 3},
      {"sh -c 'echo a; echo b; echo c; exit 3' 2>&1 | cat | tee log", 3},
      {"python3 -c 'print(1, flush=True); 1 / 0' 2>&1 | head -1", 1},
      {"sh -c 'echo Broken pipe >&2; exit 1' | tee log", 1},
      {"sh -c 'kill -PIPE $$' | tee log", 141},
      {"false | tee log && echo never", 1},
      {"cd . && (false | cat) # a | comment", 1},
      {"for i in 1; do false |\n cat; done", 1},
      {"{ echo a; exit 4; } | cat", 4},
      {"nice bash -c \"false | tee log\"", 1},
      {"sh -c 'echo $0 | (exit 5) | cat' name | tee log", 5},
      {"set -e; false | cat; true", 1},
      {"echo a | grep b", 1}};
  for (const auto& [line, status] : lines) EXPECT_EQ(strictly(line).status, status) << line;
  EXPECT_EQ(strictly("echo a | grep b | tee log", study::LineRole::check).status, 1);
  EXPECT_EQ(strictly("echo a | diff - /dev/null | head", study::LineRole::check).status, 1);
  EXPECT_EQ(strictly("echo a | grep b | wc -l | grep -qx 0", study::LineRole::check).status, 0);
}

TEST_F(FailedTrial, IsNoPipelineThatWorks) {
  for (const char* line : {
           "yes | head -1",
           "set -eu; yes | cat | sed 2q && echo next",
           "python3 -c 'while True: print(1)' | head -1",
           "python3 -uc 'while True: print(1)' 2>&1 | grep -m1 1",
           "echo a | grep -v a | tee log",
           "false | cat || true",
           "! yes | grep -q n -m0",
           "if false | true; then echo a | cat; elif true; then :; else :; fi",
           "false; echo $? | cat",
           "echo 'a | b' \"$(echo \")\" | cat)\" `echo c | cat` \\| ${x:-a|b} $((1 | 2)) | cat",
           "case b in a|b) echo x | cat;; (c) echo y;; esac | cat",
           "cat <<EOF | tr a b\na | it's\nEOF\necho c | cat",
           "f() { echo $1 | cat; }; f 1 | while read x; do echo $x done; done >| log; cat log",
           "exec 9> log 8>&1; { echo a >&9; echo b >&8; } | cat; cat log",
           "echo a | cat & wait",
           "x=1; bash -c 'echo $1 | cat' _ a; sh -c \"echo $x | cat\"; sh -c 'yes | head -1'",
           "A=1 printenv A \\\n | cat",
       }) {
    const Outcome outcome = strictly(line);
    EXPECT_EQ(outcome.status, 0) << line << "\n" << outcome;
    EXPECT_EQ(outcome.out, box.run("/bin/sh -c " + base::shell_word(line)).out) << line;
  }
}

TEST_F(FailedTrial, IsOneWhoseLastReportIsNoNumber) {
  const std::string command = "command = 'echo loss: $((9 - {rate}))s; [ {rate} != 3 ] || cat last'";
  const std::vector<std::pair<std::string, std::string>> reports = {
      {"loss: ([0-9.eE+-]+)", "loss: nan"},
      {"loss: ([0-9.]+)", "loss: -nan(ind)"},
      {R"(loss:\s*(\d+(\.\d+)?))", "loss: inf"},
      {R"((?:loss|[(]x): (?P<v>\d+))", "loss:  +Infinity"},
      {"loss: ([0-9]+)s", "loss: NaNs"},
      {"loss: ([0-9]+)", "loss: *******"},
      {"loss: ([0-9.]+)s", "loss: 1.2e+30s"},
      {"loss: ([0-9.]+)", "loss: 1.2e+30"},
      {"([0-9.]+)s", "1.5e+03s"},
      {"(?:loss: ([0-9]+)s)", "loss: nan acc: nan"},
      {"[0-9]+", "so it is nan"}};
  for (const auto& [pattern, last] : reports) {
    box.write("last", last + "\nbye\n");
    EXPECT_EQ(tuned(command, pattern)["best"]["params"]["rate"], 2) << pattern;
  }
  for (const char* last : {"loss: nan\nloss: 1", "loss: information\ngradient: nan"}) {
    box.write("last", last);
    EXPECT_EQ(tuned(command)["best"]["params"]["rate"], 3) << last;
  }
  box.write("last", "the inf norm is fine");
  EXPECT_EQ(tuned(command, "([0-9.]+)")["best"]["value"], 6);
  for (const char* last : {"loss: 1.5 s, residual 1e-8 on node-3, checkpoint None", "*** loss: 1.5 ***",
                           "loss ----1.5", "loss: 1.5\n*** loss summary ***"}) {
    box.write("last", last);
    EXPECT_EQ(tuned(command, "loss.*?([0-9.]+)")["best"]["value"], 1.5) << last;
  }
  box.write("last", "loss: nan acc: nan");
  EXPECT_EQ(tuned("command = 'echo loss: 0.1 acc: $((9 - {rate})); [ {rate} != 3 ] || cat last'",
                  "loss: [0-9.]+ acc: ([0-9.]+)")["best"]["value"],
            7);
  box.write("last", "loss: -3");
  EXPECT_EQ(tuned(command, "loss: ([0-9.]+)")["best"]["value"], -3);
}

}  // namespace
}  // namespace perfcast::tests

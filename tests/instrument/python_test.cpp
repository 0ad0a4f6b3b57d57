#include <gmock/gmock.h>

#include <map>

#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::HasSubstr;
using testing::Not;

class Python : public testing::Test {
 protected:
  Python() { box.output("cp $SOURCE/tests/instrument/python_programs/*.py ."); }

  std::map<std::string, double> recorded(const std::string& list, const std::string& field) const {
    std::map<std::string, double> values;
    const Json run = box.json("perfcast show --json");
    for (const Json& entry : run[list]) values[entry["name"]] = entry[field];
    return values;
  }

  Sandbox box;
};

// The Pythons on PATH and in pyenv may be of any version.
TEST_F(Python, OutputAndTracebacksAreAsWithoutIt) {
  box.output("mkdir own; echo 'import builtins; builtins.customised = 1' > own/sitecustomize.py");
  const std::string plain = box.output(R"(
      export PYTHONPATH=own
      for python in /usr/bin/python3 ~/.pyenv/versions/3.{8,9,1?}.*/bin/python; do
        [[ -x $python ]] || continue
        { $python unchanged.py || echo $?; } > plain 2>&1
        { perfcast run -- $python unchanged.py || echo $?; } > recorded 2>&1
        diff plain recorded >&2
      done
      perfcast run -- /usr/bin/python3 unchanged.py > /dev/null 2>&1 || cat plain)");
  EXPECT_THAT(plain,
              testing::AllOf(HasSubstr("\n1 own\n"), HasSubstr("gone\nat exit\n"), HasSubstr("saved\n")));
  EXPECT_EQ(recorded("features", "sum").at("unchanged.py:depth:for(_ in range(level))"), 325);
  box.output(
      "unset PYTHONDONTWRITEBYTECODE; rm -rf __pycache__; perfcast run -- /usr/bin/python3 -c 'import "
      "helper'");
  EXPECT_THAT(box.output("cat __pycache__/helper*"), Not(HasSubstr("perfcast__")));
}

TEST_F(Python, AnInterruptKillsItByItsSignal) {
  box.write("stop.py", "import os\nfor step in range(3):\n    os.kill(os.getpid(), 2)\n");
  box.write("parent.py",
            "import subprocess, sys\nprint(subprocess.run([sys.executable, 'stop.py']).returncode)\n");
  EXPECT_EQ(box.output("perfcast run -- env --default-signal=INT /usr/bin/python3 parent.py 2> errors"),
            "-2\n");
  EXPECT_THAT(box.read("errors"), testing::EndsWith("KeyboardInterrupt\n"));
}

TEST_F(Python, NoExceptionOfASignalHandlerIsLost) {
  box.write("alarm.py", R"(
import functools, inspect, signal, time
def late(*_): raise LookupError
def enter_loops():
    for _ in zip([1], [2]): time.sleep(0.0003)
for handler, work in ((functools.partial(late, 1), enter_loops), (late, lambda: inspect.signature(late))):
    signal.signal(signal.SIGALRM, handler)
    for round in range(400):
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.001 + round * 3.7e-6)
            end = time.time() + 5
            while time.time() < end: work()
            print("lost")
            break
        except LookupError: pass
)");
  EXPECT_EQ(box.output("perfcast run -- /usr/bin/python3 alarm.py"), "");
}

TEST_F(Python, LoopsAreCountedAndTimedAndWorkersLeaveNoTrace) {
  for (const std::string method : {"fork", "spawn"}) {
    box.output("perfcast run -- /usr/bin/python3 training.py " + method);
    const auto counts = recorded("features", "sum");
    EXPECT_EQ(counts.at("training.py:main:for(batch in Loader())"), 20);
    EXPECT_EQ(counts.at("training.py:main:for(batch in Loader()).bound1"), 10);
    EXPECT_EQ(counts.at("training.py:main:for(column in range(row % 7))"), 14995);
    EXPECT_EQ(counts.at("training.py:main:for(index in range(3, 3000003, 3))"), 1000000);
    // It is whole where the machine was too slow for the loop to be given up.
    if (const auto hot = counts.find("training.py:digits:for(digit in str(number))"); hot != counts.end()) {
      EXPECT_EQ(hot->second, 1088890);
    }
    EXPECT_FALSE(counts.contains("training.py:decode:for(index in range(count))")) << method;
    const auto seconds = recorded("places", "seconds");
    EXPECT_GT(seconds.at("training.py:main:for(batch in Loader())"), 0.5);
    EXPECT_GT(seconds.at("training.py:waiting for data"), 0.1);
    EXPECT_GT(seconds.at("training.py:save_checkpoint()"), 0.2);
  }
  EXPECT_EQ(box.output("perfcast run -- sh -c '/usr/bin/python3 training.py fork; ls "
                       "$PERFCAST_TRACE_DIR/*.trace | wc -l'"),
            "1\n");
}

TEST_F(Python, AFunctionThatIsPickledByValueRunsElsewhere) {
  box.write("send.py", R"(
import cloudpickle, helper, sys
def work(count):
    for index in range(count):
        print(helper.total(index))
work(0)
sys.stdout.buffer.write(cloudpickle.dumps(work))
)");
  EXPECT_EQ(box.output("perfcast run -- /usr/bin/python3 send.py > sent\n"
                       "/usr/bin/python3 -c 'import pickle; pickle.load(open(\"sent\", \"rb\"))(2)'"),
            "0\n1\n");
}

TEST_F(Python, OneVariableSwitchesItOffOrAddsPackages) {
  box.output(
      "mkdir site-packages; mv helper.py site-packages; echo 'import helper; helper.total(7)' > uses.py");
  const auto shown = [&](const std::string& setting) {
    return box.output("PYTHONPATH=site-packages PERFCAST_PYTHON=" + setting +
                      " perfcast run -- /usr/bin/python3 uses.py\nperfcast show --json");
  };
  EXPECT_THAT(shown(""), Not(HasSubstr("helper.py:total")));
  EXPECT_THAT(shown("other,helper"), HasSubstr("helper.py:total:for(index in range(count))"));
  box.output(
      "PERFCAST_PYTHON=off perfcast run -- /usr/bin/python3 -c 'import sys; assert \"_perfcast\" not in "
      "sys.modules'");
  box.output("perfcast run -- /usr/bin/python3 -uXdev training.py fork 2> /dev/null");
}

TEST_F(Python, AStringInALoopsWordsIsNotStored) {
  box.write("rows.py", "for row in sorted('hunter2', key=ord):\n    repr(row)\n");
  box.output("perfcast run -- /usr/bin/python3 rows.py");
  EXPECT_EQ(recorded("features", "sum").at("rows.py:<module>:for(row in sorted('...', key=ord))"), 7);
}

}  // namespace
}  // namespace perfcast::tests

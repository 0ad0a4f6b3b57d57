#include <gmock/gmock.h>

#include <chrono>
#include <csignal>

#include "instrument/trace/utilities.h"
#include "tests/support/features.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Recording : public testing::Test {
 protected:
  Json shown() const { return box.json("perfcast show --json"); }
  double total(const char* name) const { return feature_named(shown(), name).at("sum"); }

  // A busy machine stretches a run, so its time is held against this and never against a constant.
  double seconds_taken(const std::string& line, int status = 0) const {
    const auto start = std::chrono::steady_clock::now();
    EXPECT_EQ(box.run(line).status, status) << line;
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  // Starts a job that notes each SIGUSR1 in `got` and exits with 7 on SIGTERM. $! is perfcast, and leads its
  // group.
  static std::string start_listener() {
    return R"(set -m
perfcast run -- bash -c 'trap "echo got >> got" USR1; trap "exit 7" TERM; touch ready; while :; do sleep 0.01; done' 2>/dev/null &
until [ -e ready ]; do sleep 0.01; done
await_signals() { for _ in {1..3000}; do [ -e got ] && (($(wc -l < got) >= $1)) && return; sleep 0.01; done; }
)";
  }

  Sandbox box;
};

TEST_F(Recording, InputOutputAndStatusPassThrough) {
  const Outcome outcome =
      box.run("echo in | perfcast run -- sh -c 'cat; echo \"$1\" >&2; exit 3' sh '--json a  b'");
  EXPECT_EQ(std::tuple(outcome.status, outcome.out, outcome.err), std::tuple(3, "in\n", "--json a  b\n"));
  EXPECT_EQ(shown()["status"], "failed");
}

TEST_F(Recording, TheJobInheritsNoDescriptorAndNoSignalStateOfOurs) {
  const std::string look = "sh -c 'ls /proc/self/fd; grep -E \"Sig(Blk|Ign)\" /proc/self/status'";
  EXPECT_EQ(box.output("nohup perfcast run -- " + look), box.output("nohup " + look));
}

TEST_F(Recording, AScriptsTimeIsShownByStepAndNoArgumentIsKept) {
  box.write(
      "pause.c",
      "#include <stdlib.h>\n#include <unistd.h>\nint main(int, char** v) { usleep(atoi(v[1]) * 1000); }");
  box.write("job.sh", R"(mkdir -p out
./mesh 400 hunter2 | cat
for turn in $(seq 20); do ./solve 50; done
./missing 2> /dev/null
(cd out; timeout 0.8 ../mesh 100000)
(./orphan 300 &)
env | grep STEP_LOG
ls -A $TMPDIR
exec env ./plot 200)");
  box.output("c++ -static pause.c -o mesh; ln mesh solve; ln mesh plot; ln mesh orphan; mkdir tmp");
  for (const std::string shell : {"bash", "dash", "timeout 100 bash"}) {
    EXPECT_EQ(box.output("TMPDIR=tmp perfcast run -- " + shell +
                         " job.sh; ls tmp; grep -r hunter2 .perfcast || true"),
              "");
    const Json run = shown();
    std::map<int, Json> steps;
    for (const Json& step : run["steps"]) {
      if (!trace::is_utility(step["app"].get<std::string>()) && step["app"] != "env")
        steps[step["number"]] = step;
    }
    std::vector<std::tuple<std::string, int, double>> found;
    double sum = 0;
    for (const auto& [number, step] : steps)
      sum += std::get<2>(found.emplace_back(step["app"], step["runs"], step["seconds"]));
    using testing::FieldsAre, testing::Gt;
    EXPECT_THAT(found, testing::ElementsAre(FieldsAre("mesh", 1, Gt(0.4)), FieldsAre("solve", 20, Gt(1)),
                                            FieldsAre("mesh", 1, Gt(0.8)), FieldsAre("plot", 1, Gt(0.2))))
        << shell;
    EXPECT_LT(sum, 1.1 * run["seconds"].get<double>()) << run["steps"];
  }
  EXPECT_THAT(box.output("perfcast show"), testing::ContainsRegex("time by step.*solve .*% +20\n"));
  box.output("perfcast run -- bash -c 'ulimit -f 0; ./plot 1; ./plot 1; true'");
  box.output("perfcast run -- bash -c './plot 1; true'");
  EXPECT_EQ(shown()["steps"], Json::array());
}

TEST_F(Recording, ParametersKeepTheirMeaning) {
  box.output(
      "perfcast run --app 'my app' --machine m1 --param n=007 --param tol=1e-9 --param 'how=a=b, c' -- true");
  const Json run = box.json("perfcast runs 'my app' --json")["runs"].at(0);
  EXPECT_EQ(run["params"], Json({{"n", 7}, {"tol", 1e-9}, {"how", "a=b, c"}}));
  EXPECT_EQ(std::tuple(run["app"], run["machine"], run["status"]), std::tuple("my app", "m1", "ok"));
  EXPECT_THAT(box.output("perfcast export 'my app'"), HasSubstr(",007,1e-9,"));
}

TEST_F(Recording, TheAppIsNamedAfterTheProgramBehindLaunchersAndInterpreters) {
  box.output("cp /bin/true solver && perfcast run -- env A=1 mpirun -np 1 ./solver");
  EXPECT_EQ(shown()["app"], "solver");
  box.output("echo true > train.sh && perfcast run -- bash -e train.sh");
  EXPECT_EQ(shown()["app"], "train");
}

TEST_F(Recording, AMissingProgramIsNoRun) {
  const Outcome outcome = box.run("perfcast run -- ./nothing");
  EXPECT_EQ(outcome.status, 127);
  EXPECT_THAT(outcome.err, HasSubstr("cannot start ./nothing"));
  EXPECT_EQ(box.json("perfcast runs --json")["runs"].size(), 0);
}

TEST_F(Recording, ATimeOutIsALowerBoundAndLeavesNoProcess) {
  box.write("job.sh",
            "trap '' TERM\n(setsid sleep 300 & echo $! > daemon)\nsleep 300 & echo $! > child\nwait\n");
  const double taken = seconds_taken("perfcast run --timeout 0.5s -- bash job.sh", 124);
  EXPECT_EQ(shown()["status"], "timeout");
  EXPECT_GE(shown()["seconds"], 0.5);
  EXPECT_LT(shown()["seconds"], taken - 1.5) << "the two seconds of grace do not count";
  EXPECT_NE(box.run("kill -0 $(cat daemon) || kill -0 $(cat child)").status, 0);
  EXPECT_THAT(box.output("perfcast show"), HasSubstr("at least"));
}

TEST_F(Recording, ASignalToPerfcastReachesTheJob) {
  const Outcome outcome =
      box.run(start_listener() + "kill -USR1 $!; await_signals 1; kill -TERM $!; wait $!");
  EXPECT_EQ(std::tuple(outcome.status, box.read("got")), std::tuple(7, "got\n"));
  EXPECT_EQ(shown()["status"], "killed");
}

TEST_F(Recording, ASignalToTheWholeGroupReachesTheJobOnce) {
  // The sleeps give a signal too many its time to arrive.
  const Outcome outcome = box.run(start_listener() + R"(kill -USR1 -$!; await_signals 1; sleep 0.5
kill -USR1 $!; await_signals 2; sleep 0.2; kill -TERM $!; wait $!)");
  EXPECT_EQ(std::tuple(outcome.status, box.read("got")), std::tuple(7, "got\ngot\n"));
}

TEST_F(Recording, ARunWhosePerfcastWasKilledIsStillStored) {
  box.run(start_listener() + "perfcast runs --json > during; kill -KILL -$!; wait $!");
  EXPECT_EQ(Json::parse(box.read("during"))["runs"].size(), 0);
  EXPECT_EQ(shown()["status"], "killed");
  EXPECT_EQ(box.output("ls .perfcast/running"), "");
}

TEST_F(Recording, TimeIsElapsedTimeAndResourcesAreEachRunsOwn) {
  const double taken =
      seconds_taken("perfcast run -- sh -c 'sleep 0.4 & sleep 0.4 & sleep 0.4 & sleep 0.4; wait'");
  EXPECT_GE(shown()["seconds"], 0.4);
  EXPECT_LT(shown()["seconds"], taken);
  EXPECT_LT(total("cpu_seconds"), 0.2);
  box.output("perfcast run -- dd if=/dev/zero of=/dev/null bs=200M count=1");
  EXPECT_NEAR(total("peak_memory_bytes"), 210e6, 10e6);
  EXPECT_NEAR(total("read_bytes"), 200 << 20, 1e5);
  EXPECT_NEAR(total("written_bytes"), 200 << 20, 1e5);
  box.output("perfcast run -- true");
  EXPECT_LT(total("peak_memory_bytes"), 10e6);
}

TEST_F(Recording, AStoreThatCannotBeMadeCostsOnlyTheRecord) {
  const Outcome outcome =
      box.run("touch file && perfcast run --store file/store -- sh -c 'echo result; exit 4'");
  EXPECT_EQ(std::tuple(outcome.status, outcome.out), std::tuple(4, "result\n"));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("cannot make file/store"), HasSubstr("unrecorded")));
}

TEST_F(Recording, AJobThatRemovesTheStoreIsStillStored) {
  box.output("perfcast run -- rm -r .perfcast");
  EXPECT_EQ(shown()["status"], "ok");
}

TEST_F(Recording, ShowGivesTimeByCallAndTheImbalanceOnOneScreen) {
  box.write("job.c", R"(#include <mpi.h>
#include <unistd.h>
int main(void) {
  int rank;
  MPI_Init(0, 0);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  usleep(rank * 600000);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
})");
  const std::string text =
      box.output("mpicc job.c -o job && perfcast run -- mpirun -np 2 ./job && perfcast show");
  EXPECT_THAT(text, AllOf(HasSubstr("2 ranks"), HasSubstr("imbalance"), HasSubstr("computation"),
                          HasSubstr("MPI_Barrier"), HasSubstr("peak memory")));
  const Json compute = feature_named(shown(), "compute_seconds");
  EXPECT_GT(compute["max"].get<double>() - compute["min"].get<double>(), 0.4);
  EXPECT_GT(shown()["mpi"]["MPI_Barrier"]["seconds"], 0.4);
}

}  // namespace
}  // namespace perfcast::tests

#include "tests/forecast/waits.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class EachLevel : public Skipping, public testing::WithParamInterface<const char*> {};

TEST_P(EachLevel, JobsOfTenHoursAreForecastWhole) {
  box.output(fmt::format("perfcast-cc -{} -fopenmp -Xclang -llvm-verify-each waits.c -o waits", GetParam()));
  probe_shapes("./waits",
               {"slow_steps", "phases", "periodic", "growing", "skewed", "epochs", "flag", "converging",
                "simulated_time", "two_ends", "two_intervals", "switching", "frames", "fixed_end",
                "omp_static", "omp_cyclic", "omp_dynamic", "omp_guided", "omp_region"},
               "300");
  std::vector<int> lines;
  const Json phases = said("phases");
  for (const Json& phase : phases["phases"]) lines.push_back(phase["line"]);
  EXPECT_THAT(lines,
              ElementsAre(line_of("assemble's loop"), line_of("evolve's loop"), line_of("assemble's loop")));
  EXPECT_EQ(phases["phases"][1]["name"], "evolve");
  EXPECT_EQ(phases["finished"], false);
  EXPECT_THAT(caveats("phases"), IsEmpty());
  EXPECT_EQ(said("periodic")["phases"].back()["line"], line_of("periodic's save"));
  EXPECT_GT(said("converging")["request_seconds"], 2.5 * truth("converging", "300"))
      << "its count sets the limit";
}

INSTANTIATE_TEST_SUITE_P(Skipping, EachLevel, testing::Values("O0", "O2"),
                         [](const auto& level) { return level.param; });

TEST_F(Skipping, RanksJumpInStepAndTheirTimesJoin) {
  box.output("perfcast-mpicc -O2 -DWITH_MPI waits.c -o waits");
  probe_shapes("mpirun -np 2 --mca mpi_yield_when_idle 1 ./waits", {"phases", "relay", "rare_save"}, "10");
  box.write(
      "job.sh",
      "for step in 1 2; do mpirun -np 2 --mca mpi_yield_when_idle 1 ./waits frames 10 > log$step; done\n");
  probe_all({{"script", "-- bash job.sh"}});
  expect_whole("script", 2 * truth("frames", "10"));
  for (const std::string shape : {"phases", "relay", "rare_save"})
    EXPECT_THAT(caveats(shape), IsEmpty()) << shape;
}

TEST_F(Skipping, FalseDataCostASecondTryOrTheLimit) {
  box.output("perfcast-cc -O2 waits.c -o waits");
  probe_all({{"found", "-- ./waits found 0.6"},
             {"found_late", "-- ./waits found 300"},
             {"fragile", "-- ./waits fragile 300"},
             {"outputs", "-- ./waits outputs 300"},
             {"quitting", "-- ./waits quitting 300"},
             {"checked", "-- ./waits checked 300"},
             {"between", "-- ./waits checked_between 300"},
             {"steps", "-- ./waits checked_steps 300"}});
  expect_whole("found", truth("found", "0.6"));
  expect_at_least("found_late", truth("found", "300"), "may take its count from the results of");
  expect_whole("fragile", truth("fragile", "300"));
  expect_whole("outputs", truth("outputs", "300"));
  expect_whole("quitting", truth("quitting", "300"));
  expect_whole("checked", truth("checked", "300"));
  EXPECT_THAT(said("checked")["caveats"].dump(), HasSubstr("exited with status 3"));
  expect_at_least("between", truth("checked_between", "300"), "it ended without the loop at waits.c:");
  expect_at_least("steps", truth("checked_steps", "300"), "false data");
}

TEST_F(Skipping, WhatIsKnownToFollowAndWasNotSeenLeavesNoLimit) {
  box.output("perfcast-cc -O2 waits.c -o waits");
  box.write("job.sh", "set -e\n./waits steady 0.25\n./waits steady 2.5\n./waits steady 0.25\n");
  box.write("checks.sh", "set -e\n./waits checked 10\n./waits steady 10\n");
  box.write(
      "reads.sh",
      "./waits frames 10 > frames\nsha256sum frames\npython3 -c 'print(len(open(\"frames\").read()))'\n");
  box.write("twice.sh", "\"$@\"\n\"$@\"\n");
  probe_all({{"reading_script", "-- bash reads.sh"},
             {"named_step", "--no-skip -- bash twice.sh ./waits steady 10"},
             {"no_skip", "--no-skip -- ./waits phases 10"},
             {"in_place", "--in-place -- ./waits phases 10"},
             {"one_loop", "--no-skip -- ./waits steady 10"},
             {"script", "-- bash job.sh"},
             {"stopped_script", "--no-skip -- bash job.sh"},
             {"failed_script", "-- bash checks.sh"}});
  for (const std::string name : {"no_skip", "in_place"}) {
    expect_at_least(name, 200,
                    fmt::format("it has not reached the loop at waits.c:{}", line_of("evolve's loop")));
    EXPECT_EQ(said(name)["skipped"], false);
  }
  expect_whole("one_loop", 1200);
  EXPECT_THAT(caveats("one_loop"), IsEmpty());
  expect_whole("script", 360);
  expect_at_least("reading_script", 1400, "frames, which lacks what the loop");
  expect_at_least("named_step", 2400, "a step of a script");
  expect_at_least("stopped_script", 360, "a step of a script");
  expect_at_least("failed_script", 2400, "exited with status 3");
}

TEST_F(Skipping, RareWorkIsCountedOrLeavesNoLimit) {
  box.write("saves.cpp", R"(
#include <thread>
#include <vector>
using namespace std::chrono_literals;
struct Simulation {
  long step = 0;
  int every = 1000;
  std::vector<float> history;
  void save() { std::this_thread::sleep_for(2s); }
  void advance() { std::this_thread::sleep_for(20ms); if (++step % every == 0) save(); }
};
int main() { Simulation job; for (int i = 0; i < 100000; i++) job.advance(), job.history.push_back(1); })");
  box.output("perfcast-cc -O2 waits.c -o waits\nperfcast-c++ -O2 saves.cpp -o saves");
  probe_all({{"since_save", "-- ./waits since_save 300"},
             {"next_save", "-- ./waits next_save 300"},
             {"late_saves", "-- ./waits late_saves 300"},
             {"sorting", "-- ./waits sorting 300"},
             {"drawing", "-- ./waits drawing 300"},
             {"method", "-- ./saves"}});
  for (const std::string shape : {"sorting", "drawing"}) expect_whole(shape, truth(shape, "300"));
  for (const std::string shape : {"since_save", "next_save", "late_saves"})
    expect_at_least(shape, truth(shape, "300"), "waits.c:");
  EXPECT_THAT(caveats("method"), IsEmpty()) << "what throws is no exit";
  EXPECT_THAT(said("method").dump(),
              testing::AnyOf(HasSubstr("now and then, at saves.cpp:10"), HasSubstr("\"line\":10")));
}

TEST_F(Skipping, ConvergenceIsFollowedIntoACallAndNotToTheMachineEpsilon) {
  box.output("perfcast-cc -O2 waits.c -o waits");
  probe_shapes("./waits", {"called_test", "stalling"}, "10");
  EXPECT_EQ(said("called_test")["projection"]["exit"], "tolerance");
}

TEST_F(Skipping, ChecksChangeNoResult) {
  box.write("odd.c", R"(
#include <stdio.h>
__attribute__((noinline)) void fill(int* v, int n) { for (int i = 0; i < n; i++) v[i] = 5; puts("."); }
int main(int argc, char** argv) {
  int i = 0;
  for (;; ++i) { int v[argc]; fill(v, argc); if (i >= v[0]) break; }
  union { char* p; long n; } u = {argv[0]};
  const long end = u.n + 3;
  do { u.p++; puts("+"); } while (u.n < end);
  printf("%d\n", i);
})");
  box.write("resumed.cpp", R"(
#include <coroutine>
#include <cstdio>
struct Task { struct promise_type {
  Task get_return_object() { return {}; }
  std::suspend_never initial_suspend() { return {}; }
  std::suspend_never final_suspend() noexcept { return {}; }
  void return_void() {}
  void unhandled_exception() {}
}; };
struct AtOnce : std::suspend_always { void await_suspend(std::coroutine_handle<> self) { self.resume(); } };
Task count(int n) { for (int i = 0; i < n; i++) { std::puts("x"); co_await AtOnce{}; } }
int main(int argc, char**) { count(argc + 1); })");
  for (const std::string level : {"-O0", "-O2"}) {
    EXPECT_EQ(
        box.output("perfcast-cc -Xclang -llvm-verify-each odd.c -o odd " + level + "\n./odd | tr -d '\\n'"),
        "......+++5");
  }
  EXPECT_EQ(box.output("perfcast-c++ -std=c++20 -O0 -fsanitize=address resumed.cpp -o resumed\n./resumed"),
            "x\nx\n");
}

TEST_F(Skipping, ARealRunObeysNoOrder) {
  box.output("perfcast-cc -O2 waits.c -o waits");
  // It fails unless every iteration has run, and its trace folder is made to look like a probe's.
  box.output(
      R"(perfcast run -- sh -c 'mkdir "$PERFCAST_TRACE_DIR/moves"; touch "$PERFCAST_TRACE_DIR/moves/orders"
    ./waits checked 0.01; ls "$PERFCAST_TRACE_DIR/moves" > moves')");
  EXPECT_EQ(box.read("moves"), "orders\n");
}

TEST_F(Skipping, AProbeGivesTheEtaItsLaterPhases) {
  box.output("perfcast-cc -O2 waits.c -o waits\nperfcast predict -- ./waits phases 10");
  box.output(
      "perfcast run --timeout 4 -- ./waits phases 10 & sleep 3; perfcast watch --json > eta.json; wait");
  const Json job = said("eta")["jobs"][0];
  EXPECT_NEAR(job["seconds"], 1200, 300) << job;
  EXPECT_THAT(job["basis"].dump(), HasSubstr("its probe"));
}

TEST_F(Skipping, AModelSumsPhasesThatGrowWithValuesOfTheirOwn) {
  box.write("three.c", R"(
#include <stdlib.h>
#include <unistd.h>
int main(int argc, char** argv) {
  const int a = atoi(argv[1]), b = atoi(argv[2]), c = atoi(argv[3]);
  for (int i = 0; i < a; i++) usleep(5000);
  for (int i = 0; i < b; i++) usleep(5000);
  for (int i = 0; i < c; i++) usleep(5000);
})");
  box.output(R"(perfcast-cc -O2 three.c -o three
    for run in $(seq 16); do perfcast run -- ./three $((60 + run * 7 % 16 * 9)) $((61 + run * 5 % 16 * 8)) $((62 + run * 3 % 16 * 10)) & done
    wait; perfcast train three
    perfcast predict --json --no-skip -- ./three 100 200 9000 > model.json
    perfcast predict --json -- ./three 3000 200 90000 > both.json)");
  EXPECT_NEAR(said("model")["seconds"], 48, 15) << said("model");
  EXPECT_EQ(said("both")["skipped"], true);
  expect_whole("both", 490);
}

TEST_F(Skipping, PrecisionIsMetOrExplained) {
  box.output("perfcast-cc -O2 waits.c -o waits");
  probe_all({{"usual", "-- ./waits skewed 300"},
             {"close", "--precision 0.1% --max-probe 40 -- ./waits skewed 300"}});
  const auto width = [&](const char* name) {
    return said(name)["high"].get<double>() / said(name)["low"].get<double>();
  };
  EXPECT_LT(width("close"), width("usual"));
  EXPECT_GT(said("close")["probe_seconds"], said("usual")["probe_seconds"]);
  EXPECT_THAT(said("close")["caveats"].dump(), HasSubstr("it is not within 0.1%"));
}

TEST_F(Skipping, ABusyMachineIsNamed) {
  box.write("spin.c", R"(
__attribute__((noinline)) void spin(void) { for (volatile int i = 0; i < 2000000; i++); }
int main(void) { for (int i = 0; i < 1000000; i++) spin(); })");
  box.output(R"(perfcast-cc -O2 spin.c -o spin
    core=$(taskset -pc $$ | grep -o '[0-9]*$')
    taskset -c $core ./spin & other=$!
    taskset -c $core perfcast predict --json -- ./spin > busy.json; kill $other)");
  const Json answer = said("busy");
  EXPECT_EQ(answer["busy"], true);
  EXPECT_THAT(answer["caveats"].dump(), HasSubstr("the machine was busy"));
  EXPECT_LT(answer["low"], 0.65 * answer["seconds"].get<double>());
}

TEST_F(Skipping, TheTextListsThePhasesByLine) {
  box.output("perfcast-cc -O2 waits.c -o waits");
  EXPECT_THAT(box.output("perfcast predict -- ./waits phases 10"),
              AllOf(HasSubstr("waits will take about"), HasSubstr("request --time=00:"),
                    testing::ContainsRegex(
                        fmt::format("evolve +waits.c:{} +30000 iterations of", line_of("evolve's loop")))));
}

}  // namespace
}  // namespace perfcast::tests

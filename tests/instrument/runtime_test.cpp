#include <gmock/gmock.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "instrument/trace/reader.h"
#include "tests/support/features.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Ge;
using testing::HasSubstr;
using testing::Le;
using testing::ThrowsMessage;

class Runtime : public testing::Test {
 protected:
  // Does 40 steps of 2 ms on line 8, then the ending.
  void build(const std::string& ending, const std::string& compiler = "perfcast-cc") const {
    box.write("job.c", R"(#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(int argc, char** argv) {
  int steps = 40 * argc;
  START
  for (int i = 0; i < steps; i++) usleep(2000);
)" + ending + "}\n");
    const bool mpi = compiler != "perfcast-cc";
    box.output(compiler + " -O2 job.c -o job " +
               (mpi ? "-include mpi.h '-DSTART=MPI_Init(0, 0);'" : "-DSTART="));
  }

  std::string trace_bytes() const {
    return box.output("perfcast run -- ./job && cat .perfcast/incoming/*/*.trace");
  }
  Json shown() const { return box.json("perfcast show --json"); }

  Sandbox box;
};

TEST_F(Runtime, ACrashKeepsItsSignalAndItsCounts) {
  for (const auto& [ending, signal] :
       {std::pair{"abort();", SIGABRT}, {"*(volatile int*)0 = 1;", SIGSEGV}, {"raise(SIGBUS);", SIGBUS}}) {
    build(ending);
    EXPECT_EQ(box.run("perfcast run -- ./job").status, 128 + signal);
    EXPECT_EQ(shown()["status"], "killed");
    EXPECT_THAT(sums_at(shown(), "loop", 8), ElementsAre(40)) << ending;
  }
}

TEST_F(Runtime, ARankThatCrashesOrSkipsFinalizeKeepsItsCounts) {
  for (const char* ending :
       {"MPI_Barrier(MPI_COMM_WORLD); abort();", "MPI_Barrier(MPI_COMM_WORLD); _exit(3);"}) {
    build(ending, "perfcast-mpicc");
    EXPECT_NE(box.run("perfcast run -- mpirun -np 1 ./job").status, 0);
    EXPECT_THAT(sums_at(shown(), "loop", 8), ElementsAre(40)) << ending;
    EXPECT_EQ(shown()["mpi"]["MPI_Barrier"]["calls"], 1);
  }
}

TEST_F(Runtime, SigkillKeepsTheLastSnapshot) {
  build("usleep(500000); raise(SIGKILL);");
  EXPECT_EQ(box.run("perfcast run -- ./job").status, 128 + SIGKILL);
  EXPECT_THAT(sums_at(shown(), "loop", 8), ElementsAre(40));
  EXPECT_THAT(shown()["notes"].dump(), HasSubstr("ends early"));
}

TEST_F(Runtime, AJobThatReusesDescriptorsOrLimitsFilesIsUnharmed) {
  build(
      R"(for (int i = 3; i < 99; i++) close(i); FILE* f = fopen("mine", "w"); usleep(100000); fputs("mine", f);)");
  EXPECT_EQ(box.output("perfcast run -- ./job && cat mine"), "mine");
  build("");
  EXPECT_EQ(box.run("perfcast run -- sh -c 'ulimit -f 0; exec ./job'").status, 0);
}

TEST_F(Runtime, ATraceFolderThatIsGoneCostsOnlyTheTrace) {
  build("puts(\"done\");");
  EXPECT_EQ(
      box.output(
          "PERFCAST_TRACE_DIR=/no/such LD_PRELOAD=$BUILD/lib/perfcast/libperfcast_runtime.so ./job 2>&1"),
      "done\n");
}

TEST_F(Runtime, ItNeedsOnlyTheCLibrary) {
  EXPECT_EQ(box.output("readelf -d $BUILD/lib/perfcast/libperfcast_runtime.so | grep NEEDED | grep -vc "
                       "'libc.so\\|ld-linux' || true"),
            "0\n");
}

TEST_F(Runtime, TheTraceSaysWhenEachFeatureSettledAndHowFastTheLoopRan) {
  build("usleep(300000);");
  const trace::Trace trace = trace::parse(trace_bytes());
  const auto& steps = *std::ranges::find(trace.series, "job.c:main:steps", &trace::Series::name);
  const auto& loop = *std::ranges::find(trace.series, "job.c:main:for(i<steps)", &trace::Series::name);
  EXPECT_LT(steps.changes.back().seconds, loop.changes.back().seconds);
  EXPECT_LT(loop.changes.back().seconds, trace.snapshots.back());
  std::vector<double> iterations;
  iterations.reserve(loop.ticks.size());
  for (const trace::Sample& tick : loop.ticks) iterations.push_back(tick.value);
  ASSERT_THAT(iterations, ElementsAre(1, 2, 4, 8, 16, 32));
  EXPECT_GE(loop.ticks[5].seconds - loop.ticks[4].seconds, 16 * 0.002);
  EXPECT_EQ(loop.at(loop.ticks[4].seconds), 16);
}

TEST_F(Runtime, ATraceCutAtAnyByteGivesAnEarlierState) {
  build("");
  const std::string bytes = trace_bytes();
  size_t snapshots = 0;
  for (size_t size = 0; size <= bytes.size(); ++size) {
    try {
      const trace::Trace trace = trace::parse(std::string_view(bytes).substr(0, size));
      EXPECT_GE(trace.snapshots.size(), std::exchange(snapshots, trace.snapshots.size()));
      EXPECT_EQ(trace.ended, size == bytes.size());
    } catch (const trace::Unreadable&) {
      EXPECT_LT(size, 40) << "only the header is needed";
    }
  }
  EXPECT_GT(snapshots, 5);
}

TEST_F(Runtime, AChangedByteNeverGivesAWrongCount) {
  build("");
  const std::string bytes = trace_bytes();
  for (size_t at = 40; at < bytes.size(); ++at) {
    std::string damaged = bytes;
    damaged[at] ^= 0x55;
    const trace::Trace trace = trace::parse(damaged);
    EXPECT_FALSE(trace.ended);
    for (const trace::Series& series : trace.series) {
      if (series.kind != trace::Kind::loop) continue;
      EXPECT_THAT(series.changes.back().value, AllOf(Ge(1), Le(40)));
    }
  }
}

TEST_F(Runtime, ANewerTraceIsRefusedByItsVersion) {
  EXPECT_THAT([] { trace::parse(std::string("PFCTRACE\x07\0\0\0", 12)); },
              ThrowsMessage<trace::Unreadable>(HasSubstr("trace format 7")));
}

#ifdef SANITIZED_RUNTIME
TEST(ThreadSanitizer, ItFindsNoRaceInTheRuntime) {
  const Sandbox box;
  box.copy("instrument/mpi_programs/all_at_once.c");
  box.write("library.c", "#include <unistd.h>\nvoid wait_for(int n) { while (n-- > 0) usleep(500); }\n");
  const Outcome outcome = box.run(R"(set -e; mkdir traces
perfcast-cc -O2 -shared -fPIC library.c -o library.so
perfcast-mpicc -O2 -I$SOURCE all_at_once.c -o job
export OMPI_MCA_ess_singleton_isolated=1 TMPDIR=$PWD
PERFCAST_TRACE_DIR=$PWD/traces CUDA_INJECTION64_PATH=$BUILD/lib/perfcast/libperfcast_injection.so \
  LD_LIBRARY_PATH=$BUILD/mock-cuda TSAN_OPTIONS='die_after_fork=0 atexit_sleep_ms=0' \
  LD_PRELOAD=)" SANITIZED_RUNTIME R"( ./job $BUILD/mock-cuda/libcuda.so.1
ls traces | wc -l)");
  if (outcome.err.find("unexpected memory mapping") != std::string::npos)
    GTEST_SKIP() << "this ThreadSanitizer cannot run with the kernel's address space layout";
  EXPECT_EQ(std::tuple(outcome.status, outcome.err, outcome.out), std::tuple(0, "", "7\n"));
}
#endif

}  // namespace
}  // namespace perfcast::tests

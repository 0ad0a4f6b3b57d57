// A loaded machine stretches any sleep, so these tests ask for least times and for sums that must agree.
#include <gmock/gmock.h>

#include <map>

#include "tests/support/features.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr double half_of_a_pause = 0.05;  // The program's pauses last a tenth of a second or more.

class Places : public testing::Test {
 protected:
  void build(const std::string& flags) const {
    box.output("perfcast-c++ -fopenmp $SOURCE/tests/instrument/pass_programs/timed.cpp -o timed " + flags);
  }

  void record(const std::string& job) {
    box.run("perfcast run -- " + job);
    shown = box.json("perfcast show --json");
    places.clear();
    for (const auto& place : shown.at("places")) {
      const std::string name = place.at("name");
      places[name.substr(name.find(':') + 1)] = place;
    }
  }

  double of(const std::string& name, const char* field = "seconds") const {
    return places.contains(name) ? places.at(name).at(field).get<double>() : 0;
  }
  double total(const std::string& name) const { return of(name, "total_seconds"); }

  Sandbox box;
  Json shown;
  std::map<std::string, Json> places;
};

TEST_F(Places, EachLoopAndFunctionGetsItsOwnTimeAndItsTotal) {
  for (const char* level : {"-O0", "-O3"}) {
    build(level);
    record("./timed plain");
    EXPECT_GT(of("inlined:for(i<n)"), half_of_a_pause) << level;
    EXPECT_GT(of("called:for(j<n)"), 2 * half_of_a_pause);
    EXPECT_GT(of("plain:for(step<turns/10)"), half_of_a_pause);
    EXPECT_NEAR(total("inlined"), of("inlined") + of("inlined:for(i<n)"), 0.005);
    EXPECT_NEAR(total("plain:for(step<turns/10)"),
                of("plain:for(step<turns/10)") + total("inlined") + total("called"), 0.01);
    EXPECT_LE(total("main"), shown["seconds"]);
    const Json& loop = places["called:for(j<n)"];
    EXPECT_EQ(std::tuple(loop["function"], loop["line"], loop["is_loop"]), std::tuple("called", 18, true));
    EXPECT_EQ(std::tuple(places["called"]["line"], places["called"]["is_loop"]), std::tuple(17, false));
  }
  EXPECT_THAT(
      box.output("perfcast show"),
      testing::ContainsRegex("time by place.*timed.cpp:18 [^\n]*called:for.*time by function.*timed.cpp:17"));
  EXPECT_THAT(shown["features"].dump(), Not(HasSubstr("self_seconds")));
}

TEST_F(Places, JumpsThreadsAndDeepRecursionComeOutSanely) {
  build("-O2");
  record("./timed jumps");
  EXPECT_GT(of("catches"), half_of_a_pause);
  EXPECT_GT(of("lands"), half_of_a_pause);

  for (const auto& [mode, name] :
       {std::pair{"threads", "called:for(j<n)"}, {"openmp", "shared:for(m<2*turns)"}}) {
    record(std::string("./timed ") + mode);
    EXPECT_GT(of(name, "thread_seconds"), of(name)) << mode;
    EXPECT_GT(of(name, "thread_seconds"), 2 * half_of_a_pause);
    EXPECT_LE(total(name), shown["seconds"]);
  }
  EXPECT_EQ(places["shared:omp"]["is_loop"], false);

  record("./timed deep");
  EXPECT_GT(total("descend"), half_of_a_pause);
  EXPECT_GT(total("called"), half_of_a_pause);
  EXPECT_LE(total("descend") + total("called"), total("main") + 0.001);
}

TEST_F(Places, TimeInMpiIsApartFromTheCallersOwn) {
  box.write("wait.c", R"(#include <mpi.h>
#include <unistd.h>
int rounds = 20;
__attribute__((noinline)) void meet(int rank) {
  for (int i = 0; i < rounds; i++) {
    if (rank == 1) usleep(10000);
    MPI_Barrier(MPI_COMM_WORLD);
  }
}
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &argc);
  meet(argc);
  MPI_Finalize();
})");
  box.output("perfcast-mpicc -O2 wait.c -o wait");
  record("mpirun -np 2 ./wait");
  const std::string loop = "meet:for(i<rounds)";
  EXPECT_GT(of(loop, "mpi_seconds"), half_of_a_pause);
  EXPECT_GT(of(loop, "max_seconds"), 1.5 * of(loop));
  EXPECT_NEAR(total(loop), of(loop) + of(loop, "mpi_seconds"), 0.001);
}

TEST_F(Places, AKilledJobKeepsItsTimesAndALeanBuildHasNone) {
  box.write("job.c", R"(#include <signal.h>
#include <unistd.h>
int main(int argc, char** argv) {
  for (int i = 0; i < 150 * argc; i++) usleep(2000);
  raise(SIGKILL);
})");
  box.output("perfcast-cc -O2 job.c -o job");
  record("./job");
  EXPECT_GT(of("main:for(i<150*argc)"), half_of_a_pause);

  box.write("keep", "job.c:main:for(i<150*argc)\n");
  EXPECT_THAT(box.output("PERFCAST_KEEP=keep perfcast-cc -O2 job.c -o job && nm job"),
              Not(HasSubstr("stack_v1")));
  record("./job");
  EXPECT_THAT(places, IsEmpty());
  EXPECT_THAT(sums_at(shown, "loop", 4), Not(IsEmpty()));
}

TEST_F(Places, TailCallsThatGoRoundStayJumps) {
  EXPECT_EQ(
      box.output("perfcast-cc -O2 $SOURCE/tests/instrument/pass_programs/tail_calls.c -o job && ./job && "
                 "perfcast run -- ./job"),
      "1\n1\n");
}

}  // namespace
}  // namespace perfcast::tests

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Pair;
using testing::UnorderedElementsAreArray;

// Calls and bytes, summed over ranks, by the function's name without "MPI_". Unknown bytes are -1.
using Totals = std::map<std::string, std::pair<int, int>>;

// Of allreduce.c and its translations.
auto allreduce_on(int ranks) { return Contains(Pair("Allreduce", Pair(5 * ranks, 5 * 3 * 8 * ranks))); }

class MpiJob : public testing::Test {
 protected:
  MpiJob() { box.output("cp -r \"$SOURCE\"/tests/instrument/mpi_programs/* ."); }

  Totals totals() const {
    Totals found;
    const Json run = box.json("perfcast show --json");
    for (const auto& [name, total] : run.at("mpi").items()) {
      found[name.substr(4)] = {total.at("calls"),
                               total.at("bytes").is_null() ? -1 : total.at("bytes").get<int>()};
    }
    return found;
  }

  Sandbox box;
};

struct Implementation {
  std::string name;
  std::string suffix;  // of its compilers
  std::string launcher;
};

std::ostream& operator<<(std::ostream& stream, const Implementation& mpi) { return stream << mpi.name; }

class EachMpi : public MpiJob, public testing::WithParamInterface<Implementation> {
 protected:
  void SetUp() override {
    if (box.run("command -v mpicc" + GetParam().suffix).status != 0) GTEST_SKIP() << "not installed";
  }

  std::string record(int ranks) const {
    return box.output("perfcast run -- " + GetParam().launcher + " -np " + std::to_string(ranks) + " ./job");
  }

  std::string record(const std::string& source, int ranks) const {
    box.output("mpicc" + GetParam().suffix + " -w -pthread -o job " + source);
    return record(ranks);
  }
};

// ROMIO is the MPI-IO that makes MPI calls of its own.
INSTANTIATE_TEST_SUITE_P(, EachMpi,
                         testing::Values(Implementation{"OpenMpi", "", "mpirun --mca io ^ompio"},
                                         Implementation{"Mpich", ".mpich",
                                                        "mpirun.mpich -launcher fork -hosts 127.0.0.1"}),
                         testing::PrintToStringParamName());

TEST_P(EachMpi, PointToPointCountsAreExactAndFailedCallsPassNoBytes) {
  EXPECT_EQ(record("point_to_point.c", 2), "errno kept 1, failed 3\n");
  // clang-format off
  const Totals expected{
      {"Init_thread", {2, 0}}, {"Finalize", {2, 0}}, {"Barrier", {2, 0}}, {"Comm_dup", {2, 0}},
      {"Send", {2 + 6, 8}}, {"Bsend", {4, 32}}, {"Ssend", {2, 24}}, {"Rsend", {2, 32}},
      {"Isend", {2, 40}}, {"Ibsend", {2, 48}}, {"Issend", {2, 56}}, {"Irsend", {2, 64}},
      {"Irecv", {16, 16 * 40}}, {"Recv", {6, 600000}}, {"Mrecv", {2, 72}},
      {"Sendrecv", {2, 2 * 2 * 24}}, {"Sendrecv_replace", {200000, 800000}},
      {"Recv_init", {2, 0}}, {"Send_init", {2, 0}}, {"Bsend_init", {2, 0}}, {"Request_free", {6, 0}},
      {"Startall", {6, 6 * (20 + 12)}}, {"Start", {6, 600000}},
      {"Probe", {2, 0}}, {"Mprobe", {2, 0}}, {"Wait", {6, 0}}, {"Waitall", {8, 0}},
      {"Test", {2, 0}}, {"Testall", {2, 0}}};
  // clang-format on
  EXPECT_THAT(totals(), UnorderedElementsAreArray(expected));
}

TEST_P(EachMpi, SessionsAreRecorded) {
  const std::string compiler = "mpicc" + GetParam().suffix;
  if (box.run("echo '#include <mpi.h>' | " + compiler + " -E - | grep -q MPI_Session_init").status != 0)
    GTEST_SKIP() << "this MPI has no sessions";
  record("sessions.c", 2);
  EXPECT_THAT(totals(), testing::AllOf(allreduce_on(2), Contains(Pair("Session_init", Pair(4, 0))),
                                       Contains(Pair("Comm_create_from_group", Pair(2, 0)))));
  const Json run = box.json("perfcast show --json");
  EXPECT_EQ(run["ranks"], 2);
  EXPECT_THAT(run["notes"].dump(), testing::Not(HasSubstr("MPI")));
}

TEST_P(EachMpi, CollectivesCountOnlySignificantArguments) {
  record("collectives.c", 3);
  // clang-format off
  const Totals expected{
      {"Init", {3, 0}}, {"Finalize", {3, 0}}, {"Waitall", {6, 0}},
      {"Bcast", {3, 60}}, {"Reduce", {3, 24}}, {"Gather", {3, 36}}, {"Gatherv", {3, 24}},
      {"Scatter", {3, 48 + 16 + 16}}, {"Scatterv", {3, 24 + 4 + 12}},
      {"Allreduce", {6, 84}}, {"Scan", {3, 24}}, {"Exscan", {3, 36}},
      {"Reduce_scatter", {3, 3 * 24}}, {"Reduce_scatter_block", {3, 3 * 60}},
      {"Allgather", {3, 48}}, {"Allgatherv", {3, 24}},
      {"Alltoall", {3, 9 * 12}}, {"Alltoallv", {3, 9 * 8}}, {"Alltoallw", {3, 9 * 8}},
      {"Iallgather", {3, 60}}, {"Iallgatherv", {3, 24}},
      {"Ialltoall", {3, 9 * 4}}, {"Ialltoallv", {3, 3 * 24}}, {"Ialltoallw", {3, 3 * 2 * (1 + 4 + 8)}},
      {"Comm_split", {3, 0}}, {"Intercomm_create", {3, 0}},
      {"Ibcast", {3, 8 + 8}}, {"Ireduce", {3, 12}}, {"Igather", {3, 16}}, {"Iscatter", {3, 20 + 20}},
      {"Cart_create", {3, 0}}, {"Graph_create", {3, 0}}, {"Dist_graph_create_adjacent", {3, 0}},
      {"Neighbor_allgather", {3, 24}}, {"Neighbor_alltoall", {3, 6 * 12}},
      {"Neighbor_alltoallv", {3, 4 * 20}}, {"Neighbor_alltoallw", {3, 2 * 40}}};
  // clang-format on
  EXPECT_THAT(totals(), UnorderedElementsAreArray(expected));
}

TEST_P(EachMpi, WindowsAndFilesCountWithoutTheirInnerCalls) {
  record("windows_and_files.c", 2);
  // clang-format off
  const Totals expected{
      {"Init", {2, 0}}, {"Finalize", {2, 0}}, {"Wait", {4, 0}},
      {"Win_allocate", {2, 0}}, {"Win_fence", {4, 0}}, {"Win_lock", {2, 0}}, {"Win_unlock", {2, 0}},
      {"Win_free", {2, 0}}, {"Put", {2, 8}}, {"Get", {2, 16}}, {"Accumulate", {2, 24}},
      {"Fetch_and_op", {2, 8}}, {"Compare_and_swap", {2, 8}}, {"Rget_accumulate", {2, 40}},
      {"File_open", {2, 0}}, {"File_set_view", {2, 0}}, {"File_sync", {2, 0}}, {"File_close", {2, 0}},
      {"File_write_all", {2, 160}}, {"File_write_at", {2, 24}}, {"File_iread", {2, 16}},
      {"File_read_at_all_begin", {2, 56}}, {"File_read_at_all_end", {2, 0}}};
  // clang-format on
  EXPECT_THAT(totals(), UnorderedElementsAreArray(expected));
}

TEST_P(EachMpi, AllThreeFortranBindingsAreCounted) {
  for (const char* binding : {"", "-DMODULE=mpi", "-DMODULE=mpi_f08"}) {
    box.output("mpif90" + GetParam().suffix + " -w -o job allreduce.F90 " + binding);
    record(2);
    EXPECT_THAT(totals(), allreduce_on(2)) << binding;
  }
}

TEST_F(MpiJob, AnAbortKeepsTheCountsAndTheTimeSpentWaiting) {
  box.output("mpicc bad_ending.c -o job");
  EXPECT_EQ(box.run("perfcast run -- mpirun --mca odls_base_sigkill_timeout 0 -np 2 ./job").status, 7);
  const Json mpi = box.json("perfcast show --json").at("mpi");
  EXPECT_EQ(mpi.at("MPI_Ssend").at("calls"), 2);
  const double waited = std::stod(box.read("waited"));
  EXPECT_GT(mpi.at("MPI_Probe").at("seconds"), 0.5 * waited);
  EXPECT_LT(mpi.at("MPI_Probe").at("seconds"), 1.1 * waited);
}

TEST_F(MpiJob, PythonsMpiIsFound) {
  if (box.run("/usr/bin/python3 -c 'import mpi4py'").status != 0) GTEST_SKIP() << "mpi4py is not installed";
  box.output("perfcast run -- mpirun -np 2 /usr/bin/python3 allreduce.py");
  EXPECT_THAT(totals(), allreduce_on(2));
}

TEST_F(MpiJob, AProfilingToolInTheProgramStillSeesEachCall) {
  box.output("mpicc allreduce.c profiling_tool.c -o job");
  EXPECT_EQ(box.output("perfcast run -- mpirun -np 1 ./job"), "./job 1\nthe tool saw 5\n");
  EXPECT_THAT(totals(), allreduce_on(1));
}

TEST_F(MpiJob, APreloadedProfilingToolStillSeesEachCall) {
  box.output("mpicc allreduce.c -o job && mpicc -shared -fPIC profiling_tool.c -o tool.so");
  for (const char* line : {"LD_PRELOAD=./tool.so perfcast run -- mpirun -np 1 ./job",
                           "perfcast run -- mpirun -x LD_PRELOAD=./tool.so -np 1 ./job"}) {
    EXPECT_EQ(box.output(line), "./job 1\nthe tool saw 5\n");
    EXPECT_THAT(totals(), allreduce_on(1)) << line;
  }
}

TEST_F(MpiJob, ALongStreakOfPollsIsCountedExactlyAlsoBehindAProfilingTool) {
  box.write(
      "tool.c",
      "#include <mpi.h>\nint MPI_Test(MPI_Request* r, int* d, MPI_Status* s) { return PMPI_Test(r, d, s); }");
  for (const std::string tool : {"", "./tool.so"}) {
    box.output("mpicc -shared -fPIC tool.c -o tool.so && mpicc polling.c " + tool +
               " -o job && perfcast run -- mpirun -np 2 ./job");
    EXPECT_THAT(totals(), Contains(Pair("Test", Pair(200000, 0)))) << tool;
  }
}

TEST_F(MpiJob, AnUnknownMpiRunsAndGivesCallsButNoBytes) {
  box.output("cc -shared -fPIC stub/mpi.c -o stub.so && cc -Istub allreduce.c ./stub.so -o job");
  EXPECT_EQ(box.output("perfcast run -- ./job"), "./job 1\n");
  EXPECT_THAT(totals(), Contains(Pair("Allreduce", Pair(5, -1))));
  EXPECT_THAT(box.json("perfcast show --json").at("notes").dump(), HasSubstr("neither Open MPI nor"));
}

TEST_F(MpiJob, EachPrivatelyLoadedModuleReachesItsOwnMpi) {
  box.output(
      "cc -shared -fPIC -Istub allreduce.c stub/mpi.c -o serial.so && "
      "mpicc -shared -fPIC allreduce.c -o parallel.so && cc load_modules.c -o job");
  const std::string out = box.output("perfcast run -- mpirun -np 2 ./job ./serial.so ./parallel.so");
  EXPECT_THAT(out, HasSubstr("./serial.so 1\n"));
  EXPECT_THAT(out, HasSubstr("./parallel.so 2\n"));
}

TEST_F(MpiJob, AProgramThatLooksForMpiFindsItOnlyWhereItIs) {
  box.output("cc -fPIE -pie looks_for_mpi.c -o without");
  box.output("mpicc -fPIE -pie -Wl,--no-as-needed looks_for_mpi.c -o with");
  EXPECT_EQ(box.output("perfcast run -- ./without"), "0 0 0\n");
  EXPECT_EQ(box.output("perfcast run -- ./with"), "1 1 1\n");
}

TEST_F(MpiJob, AnAddressSanitizerBinaryRunsWithTheUsersOptions) {
  box.output("echo '#include <stdlib.h>\nint main(void) { return ((char*)malloc(1))[1]; }' > overflow.c");
  box.output("gcc -w -fsanitize=address overflow.c -o job");
  const Outcome outcome = box.run("ASAN_OPTIONS=exitcode=42:symbolize=0 perfcast run -- ./job");
  EXPECT_EQ(outcome.status, 42);
  EXPECT_THAT(outcome.err, HasSubstr("heap-buffer-overflow"));
}

// launch.sh starts its arguments on two pretend nodes.
class OtherNodes : public MpiJob {
 protected:
  OtherNodes() { box.output("mpicc allreduce.c -o job"); }
};

TEST_F(OtherNodes, RanksAreCountedWithAwkwardPathsAndABareProgramName) {
  box.output(
      "mkdir -p 'my tools'/{bin,lib/perfcast} && cp $BUILD/bin/perfcast 'my tools/bin' && "
      "cp $BUILD/lib/perfcast/libperfcast_runtime.so 'my tools/lib/perfcast'");
  box.output(R"(mkdir "it's a \$store" && ln -s "it's a \$store" .perfcast)");
  const Outcome outcome =
      box.run(R"('my tools/bin/perfcast' run --store "it's a \$store" -- ./launch.sh job)");
  EXPECT_EQ(outcome.out, "job 2\n") << outcome;
  EXPECT_EQ(box.run("test -d node-127.0.0.2 -a -d node-127.0.0.3").status, 0);
  EXPECT_EQ(box.json("perfcast show --json").at("ranks"), 2);
  EXPECT_THAT(totals(), allreduce_on(2));
}

TEST_F(OtherNodes, TheUsersAgentAndForwardedVariablesStillWork) {
  box.write("job.sh", "echo $AGENT $FORWARDED; exec ./job >/dev/null");
  for (const char* line : {"perfcast run -- ./launch.sh -x FORWARDED=2 sh job.sh",
                           "OMPI_MCA_mca_base_env_list=FORWARDED=2 perfcast run -- ./launch.sh sh job.sh"}) {
    EXPECT_EQ(box.output(std::string("OMPI_MCA_orte_fork_agent='env AGENT=1' ") + line), "1 2\n1 2\n");
    EXPECT_THAT(totals(), allreduce_on(2)) << line;
  }
}

TEST_F(OtherNodes, AnAgentInTheUsersParameterFileStillWorks) {
  box.write(".openmpi/mca-params.conf", "# orte_fork_agent = false\norte_fork_agent = env AGENT=1\n");
  EXPECT_EQ(box.output("HOME=$PWD perfcast run -- ./launch.sh printenv AGENT"), "1\n1\n");
}

TEST_F(OtherNodes, ANodeWithoutTheLibraryRunsTheJobInSilence) {
  box.output(
      "mkdir -p bin lib/perfcast && cp $BUILD/bin/perfcast bin && "
      "cp $BUILD/lib/perfcast/libperfcast_runtime.so lib/perfcast");
  EXPECT_EQ(box.output("bin/perfcast run -- sh -c 'unset LD_PRELOAD; rm -r lib; ./launch.sh ./job 2>&1'"),
            "./job 2\n");
}

}  // namespace
}  // namespace perfcast::tests

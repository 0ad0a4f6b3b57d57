#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::Ge;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::Le;
using testing::Not;
using testing::Pair;

// Of busy_threads.c. A thread more or less is outside these ranges.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const auto all_page_faults = AllOf(Ge(6000), Le(7500));
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const auto all_nanoseconds = Ge(0.28e9);

class Counters : public testing::Test {
 protected:
  Counters() {
    box.output(
        "cp -r \"$SOURCE\"/tests/instrument/mpi_programs/* . && cc -shared -fPIC stub/mpi.c -o stub.so");
  }

  void SetUp() override {
    box.output("cc has_perf_events.c -o has_perf_events");
    if (box.run("./has_perf_events").status != 0) GTEST_SKIP() << "the kernel gives no perf events";
  }

  // The serial stub's MPI_Init starts the recording.
  void build(const std::string& arguments) const {
    box.output("cc -pthread -Istub -o job " + arguments + " ./stub.so");
  }

  // Returns the variables with which a job finds the real PAPI, renamed, behind pretend_counters.c.
  std::string pretend_hardware() const {
    box.output(R"sh(real=$(cc -print-file-name=libpapi.so)
      name=$(objdump -p "$real" | awk '/SONAME/ { print $2 }')
      LC_ALL=C sed 's/libpapi\.so\./libreal.so./g' "$real" > ${name/papi/real}
      cc -shared -fPIC pretend_counters.c -Wl,--no-as-needed -lpfm -o pretend.so
      cc -shared -fPIC pretend_counters.c -Wl,--no-as-needed ./${name/papi/real} -o $name
      ln -s $name papi.so)sh");
    return "LD_LIBRARY_PATH=$PWD LD_PRELOAD=$PWD/pretend.so ";
  }

  std::map<std::string, double> counters() const {
    std::map<std::string, double> found;
    const Json run = box.json("perfcast show --json");
    for (const Json& feature : run.at("features")) {
      if (feature.at("kind") == "counter") found[feature.at("name")] = feature.at("sum");
    }
    return found;
  }

  std::string notes() const { return box.json("perfcast show --json").at("notes").dump(); }

  Sandbox box;
};

TEST_F(Counters, TheDefaultSetCoversEveryThreadAndLeavesNoNotes) {
  build("busy_threads.c");
  box.output("perfcast run -- ./job");
  EXPECT_THAT(counters(), AllOf(Contains(Pair("perf::PAGE-FAULTS", all_page_faults)),
                                Contains(Pair("perf::TASK-CLOCK", all_nanoseconds))));
  EXPECT_THAT(notes(), Not(HasSubstr("not counted")));
}

TEST_F(Counters, AnUnknownNameCostsOnlyItself) {
  build("busy_threads.c");
  box.output("perfcast run --counters NONSENSE,perf::PAGE-FAULTS,perf::PAGE-FAULTS -- ./job");
  EXPECT_THAT(counters(), ElementsAre(Pair("perf::PAGE-FAULTS", all_page_faults)));
  EXPECT_THAT(notes(), HasSubstr("NONSENSE not counted"));
}

TEST_F(Counters, NoneMeansNone) {
  build("allreduce.c");
  box.output("perfcast run --counters none -- ./job");
  EXPECT_THAT(counters(), IsEmpty());
  EXPECT_THAT(notes(), Not(HasSubstr("not counted")));
}

TEST_F(Counters, HardwareEventsCoverEveryThreadAndOneThatFailsLateIsAbsent) {
  build("busy_threads.c");
  box.output(pretend_hardware() +
             "perfcast run --counters perf::CYCLES,perf::CACHE-MISSES,perf::INSTRUCTIONS -- ./job");
  EXPECT_THAT(counters(), ElementsAre(Pair("perf::CYCLES", all_nanoseconds),
                                      Pair("perf::INSTRUCTIONS", all_page_faults)));
  EXPECT_THAT(notes(), HasSubstr("perf::CACHE-MISSES not counted"));
  EXPECT_EQ(box.run("test -e leader").status, 0) << "only PAPI pins its events";
}

TEST_F(Counters, OnAProcessorThatPapiDoesNotKnowTheKernelsGenericEventsAreCounted) {
  build("busy_threads.c");
  box.output(pretend_hardware() +
             "PRETEND_UNKNOWN_PROCESSOR=1 perfcast run "
             "--counters PAPI_TOT_CYC,PAPI_FP_OPS,PAPI_BR_MSP,PAPI_BR_INS,perf::INSTRUCTIONS -- ./job");
  EXPECT_THAT(counters(), ElementsAre(Pair("PAPI_TOT_CYC", all_nanoseconds),
                                      Pair("perf::INSTRUCTIONS", all_page_faults)));
  EXPECT_THAT(notes(), AllOf(HasSubstr("PAPI_FP_OPS not counted"), HasSubstr("PAPI_BR_MSP not counted")));
}

TEST_F(Counters, HardwareEventsThatLoseTheHardwareAreAbsent) {
  build("loses_counters.c");
  const std::string run = pretend_hardware() + "perfcast run --counters perf::CYCLES,perf::TASK-CLOCK -- ";
  box.output(run + "./job keeps");
  EXPECT_THAT(counters(), ElementsAre(Key("perf::CYCLES"), Key("perf::TASK-CLOCK")));
  for (const char* job : {"./job stops", "./job ends", "sh -c './job keeps; ./job stops'"}) {
    box.output(run + job);
    EXPECT_THAT(counters(), ElementsAre(Key("perf::TASK-CLOCK"))) << job;
    EXPECT_THAT(notes(), HasSubstr("perf::CYCLES not counted")) << job;
  }
}

TEST_F(Counters, AJobThatLinksPapiIsLeftAlone) {
  build("allreduce.c -Wl,--no-as-needed -lpapi");
  box.output("perfcast run --counters perf::PAGE-FAULTS -- ./job");
  EXPECT_THAT(counters(), IsEmpty());
  EXPECT_THAT(notes(), HasSubstr("the job uses PAPI"));
}

TEST_F(Counters, AJobThatLoadsPapiLaterGetsItsOwn) {
  build("own_papi.c");
  EXPECT_EQ(box.output(pretend_hardware() + "perfcast run --counters perf::CYCLES -- ./job ./papi.so"),
            "fresh 1, start 0, stop 0, variable 0\n");
  EXPECT_THAT(counters(), ElementsAre(Key("perf::CYCLES")));
}

TEST_F(Counters, AJobsFileIsNotReadInPlaceOfAClosedCounter) {
  build("closes_descriptors.c");
  EXPECT_EQ(box.output("perfcast run -- ./job"), "0\n");
}

}  // namespace
}  // namespace perfcast::tests

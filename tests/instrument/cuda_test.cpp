#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <bitset>

#include "collector/profile/gpu_activity.h"
#include "instrument/runtime/cuda/busy_time.h"
#include "instrument/trace/reader.h"
#include "tests/support/features.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

RC_GTEST_PROP(BusyTime, ItIsTheUnionOfTheSpansOrLessWhereItHasForgotten,
              (const std::vector<std::pair<uint8_t, uint8_t>>& spans)) {
  runtime::cuda::BusyTime<256> ample;
  runtime::cuda::BusyTime<4> tight;
  std::bitset<2048> busy;
  for (const auto& [place, length] : spans) {
    const int start = 4 * place, end = start + length % 32;
    ample.add(start, end);
    tight.add(start, end);
    for (int i = start; i < end; ++i) busy.set(i);
  }
  RC_ASSERT(ample.total() == busy.count());
  RC_ASSERT(tight.total() <= busy.count());
}

TEST(BusyTime, SpansInOrderAreAllCountedHoweverMany) {
  runtime::cuda::BusyTime<4> busy;
  for (uint64_t i = 0; i < 100; ++i) busy.add(10 * i, 10 * i + 3);
  EXPECT_EQ(busy.total(), 300);
}

class Cuda : public testing::Test {
 protected:
  Cuda() { box.output("cp -P $BUILD/mock-cuda/* ."); }

  // The job must end as it would alone.
  Json record(const std::string& settings, const std::string& job = "./mock_job 3") const {
    const Outcome outcome = box.run("LD_LIBRARY_PATH=$PWD " + settings + " perfcast run -- " + job);
    EXPECT_EQ(std::tuple(outcome.status, outcome.err), std::tuple(0, ""));
    EXPECT_THAT(outcome.out, HasSubstr("done\n"));
    return box.json("perfcast show --json");
  }

  std::string absence(const std::string& settings, const std::string& job = "./mock_job 3") const {
    const Json shown = record(settings, job);
    EXPECT_THAT(shown["gpu"]["kernels"], IsEmpty());
    EXPECT_EQ(shown["notes"].size(), 1) << settings;
    return shown["notes"].dump();
  }

  Sandbox box;
};

TEST_F(Cuda, KernelsAndCopiesAreShown) {
  for (const std::string ending : {"reset", "exit", "fork"}) {
    const Json shown = record("", "./mock_job 20 " + ending);
    Json scale = shown["gpu"]["kernels"]["known::scale<float>"];
    EXPECT_NEAR(scale["seconds"], 200e-6, 1e-12) << ending;
    scale.erase("seconds");
    EXPECT_EQ(scale, Json({{"launches", 20}, {"grid", 8}, {"block", 64}, {"threads", 10240}}));
    const Json& back = shown["gpu"]["copies"]["device_to_host"];
    EXPECT_EQ(std::tuple(back["copies"], back["bytes"]), std::tuple(2, 2048));
    EXPECT_NEAR(feature_named(shown, "gpu_seconds")["sum"], 0.020274, 1e-9);
    EXPECT_EQ(feature_named(shown, "known::spin.launches")["kind"], "gpu");
    EXPECT_THAT(shown["notes"], IsEmpty());
  }
  EXPECT_THAT(box.output("perfcast show"),
              testing::ContainsRegex("GPU kernels.*known::spin +40ms.*host to device.*4 KiB.*busy for 20ms"));
}

TEST_F(Cuda, KernelsBeyondTheLimitAreSummedAndUntimedOnesHaveNoTime) {
  const Json gpu = record("", "./mock_job 1 kernels")["gpu"];
  double launches = 0;
  for (const auto& kernel : gpu["kernels"]) launches += kernel["launches"].get<double>();
  EXPECT_EQ(launches, 1510);
  EXPECT_EQ(gpu["kernels"].size(), 1001);
  EXPECT_GT(gpu["kernels"]["(other kernels)"]["launches"], 500);
  // Which kernels come within the limit depends on when their records arrive.
  for (const auto& [name, kernel] : gpu["kernels"].items()) {
    if (!name.starts_with('k') || name.starts_with("known")) continue;
    EXPECT_TRUE(kernel.at("seconds").is_null()) << name;
  }
  EXPECT_EQ(gpu["copies"]["between_devices"]["bytes"], 512);
}

TEST_F(Cuda, LaunchesReachTheTraceWhileTheGpuIsBusy) {
  const std::string bytes = box.output(
      "LD_LIBRARY_PATH=$PWD perfcast run -- ./mock_job 300 > /dev/null && cat .perfcast/incoming/*/*.trace");
  const trace::Trace process = trace::parse(bytes);
  const auto launches =
      std::ranges::find(process.series, "known::scale<float>.launches", &trace::Series::name);
  ASSERT_NE(launches, process.series.end());
  EXPECT_GE(launches->changes.size(), 3);
}

TEST_F(Cuda, AHostThatRunsAheadIsTimedByItsDevice) {
  box.copy("instrument/pass_programs/queue.c");
  box.output(R"(
      export LD_LIBRARY_PATH=$PWD
      cc -O2 -I$SOURCE/tests/gpu/mock queue.c -L. -lcuda -o plain
      perfcast-cc -O2 -I$SOURCE/tests/gpu/mock queue.c -L. -lcuda -o instrumented
      perfcast predict --json --store a --total 6000 -- ./plain 6000 > calls.json &
      perfcast predict --json --store b -- ./instrumented 6000 > loop.json
      wait)");
  for (const char* name : {"calls.json", "loop.json"}) {
    const Json answer = Json::parse(box.read(name));
    EXPECT_NEAR(answer["seconds"], 300, 60) << answer;
    EXPECT_GT(answer["request_seconds"], 300) << answer;
  }
}

TEST_F(Cuda, EachDeviceHasItsFiguresAndNcclIsNoBusyTime) {
  const Json shown = record("", "./mock_job 20 devices");
  const Json& devices = shown["gpu"]["devices"];
  EXPECT_NEAR(devices[0]["busy_seconds"], 0.020274, 1e-9);
  EXPECT_EQ(devices[0]["joules"], nullptr);
  EXPECT_NEAR(devices[1]["busy_seconds"], 0.003, 1e-9);
  EXPECT_EQ(devices[1]["peak_memory_bytes"], 3ULL << 30);
  EXPECT_NEAR(devices[1]["utilisation"], 0.8, 1e-9);
  EXPECT_GE(devices[1]["joules"], 50);
  EXPECT_NEAR(feature_named(shown, "gpu_seconds")["sum"], 0.023274, 1e-9);
  EXPECT_NEAR(feature_named(shown, "gpu_communication_seconds")["sum"], 0.05, 1e-9);
  EXPECT_EQ(shown["gpu"]["kernels"]["(graphs)"]["launches"], 7);
  EXPECT_THAT(shown["features"].dump(), testing::Not(HasSubstr("\"counter\"")));
  EXPECT_THAT(box.output("perfcast show"), testing::ContainsRegex("NCCL.*50ms.*80% +3 GiB"));
}

TEST_F(Cuda, ItGivesWayToTheJobsOwnProfilerAndNotesWhatIsLost) {
  const Json shown = record("", "./mock_job 3 profiler");
  EXPECT_THAT(shown["notes"].dump(), HasSubstr("torch.profiler"));
  EXPECT_EQ(shown["gpu"]["kernels"]["known::scale<float>"]["launches"], 3);
  EXPECT_FALSE(shown["gpu"]["kernels"].contains("profiled"));
  EXPECT_THAT(record("", "./mock_job 3 lost")["notes"].dump(), HasSubstr("records were lost"));
}

TEST_F(Cuda, AnEnvironmentsOwnCuptiComesFirstAndOneThatRefusesIsUnloaded) {
  box.write(
      "old.c",
      "#include <unistd.h>\n__attribute__((destructor)) void gone(void) { symlink(\"x\", \"unloaded\"); }");
  box.output(R"(
      own=env/lib/python3.12/site-packages/nvidia/cuda_cupti/lib
      mkdir -p env/bin $own; cp mock_job env/bin; cp -L libcupti.so $own/libcupti.so.12
      name=$(echo libcupti.so.*); rm libcupti.*; cc -shared -fPIC old.c -o $name)");
  EXPECT_EQ(record("", "env/bin/mock_job 3")["gpu"]["kernels"]["known::scale<float>"]["launches"], 3);
  EXPECT_NE(box.run("test -L unloaded").status, 0);
  box.output("cp -n env/lib/*/*/*/*/*/libcupti.so.12 .");
  EXPECT_EQ(record("", "./mock_job 3")["gpu"]["kernels"]["known::scale<float>"]["launches"], 3);
  box.output("test -L unloaded");
}

TEST(KernelNames, LongOnesKeepWhatTellsThemApart) {
  EXPECT_EQ(collector::short_kernel_name(
                "at::native::(anonymous namespace)::elementwise_kernel<4, at::native::AddFunctor<"
                "c10::BFloat16>, at::detail::Array<char*, 3> >",
                50),
            "elementwise_kernel<4, AddFunctor<>, Array<> >");
  EXPECT_EQ(collector::short_kernel_name("heat::step<float>", 50), "heat::step<float>");
}

TEST_F(Cuda, RanksOnOtherNodesAreInjectedToo) {
  box.copy("instrument/mpi_programs/launch.sh");
  box.copy("instrument/mpi_programs/mock_ssh");
  const Json shown = record("", "./launch.sh env LD_LIBRARY_PATH=$PWD ./mock_job 3");
  const Json launches = feature_named(shown, "known::scale<float>.launches");
  EXPECT_EQ(std::tuple(shown["ranks"], launches["min"], launches["sum"]), std::tuple(2, 3, 6));
  EXPECT_EQ(shown["gpu"]["kernels"]["known::scale<float>"]["grid"], 8);
}

TEST_F(Cuda, TheJobRunsOnAndTheRunSaysWhyNothingWasRecorded) {
  EXPECT_THAT(absence("PERFCAST_CUPTI=/no/such.so"),
              AllOf(HasSubstr("no libcupti"), HasSubstr("/no/such.so")));
  EXPECT_THAT(absence("PERFCAST_CUPTI=libm.so.6"), HasSubstr("cuptiGetVersion"));
  EXPECT_THAT(absence("MOCK_CUPTI_VERSION=990000"), HasSubstr("version 990000"));
  EXPECT_THAT(absence("MOCK_CUPTI_VERSION=12"), HasSubstr("version 12"));
  EXPECT_THAT(absence("MOCK_CUPTI_REFUSAL=39"), HasSubstr("another profiler"));
  EXPECT_THAT(absence("MOCK_CUPTI_REFUSAL=15"), HasSubstr("this driver"));
  EXPECT_THAT(absence("", "env CUDA_INJECTION64_PATH= ./mock_job 3"), HasSubstr("unset"));
  EXPECT_EQ(record("", "env -u CUDA_INJECTION64_PATH ./mock_job 3")["gpu"]["kernels"].size(), 3);
  EXPECT_THAT(record("MOCK_CUPTI_DROPPED=5")["notes"].dump(), HasSubstr("dropped records"));
}

TEST_F(Cuda, AnotherProfilerKeepsItsPlace) {
  box.write("other.c",
            "#include <unistd.h>\nint InitializeInjection(void) { return !symlink(\"x\", \"called\"); }");
  box.output("cc -shared -fPIC other.c -o other.so");
  EXPECT_THAT(absence("CUDA_INJECTION64_PATH=./other.so"),
              AllOf(HasSubstr("another profiler"), HasSubstr("other.so")));
  box.output("rm called");
  EXPECT_THAT(absence("", "env CUDA_INJECTION64_PATH=./other.so ./mock_job 3"), HasSubstr("other.so"));
  box.output("rm called");
}

TEST_F(Cuda, TheJobsOwnCuptiIsUsedThoughItIsOlder) {
  const Json shown = record("MOCK_CUPTI_VERSION=22 PERFCAST_CUPTI=/no/such.so",
                            R"(sh -c 'LD_PRELOAD=$LD_PRELOAD:./libcupti.so ./mock_job 3')");
  EXPECT_EQ(shown["gpu"]["kernels"]["known::scale<float>"]["launches"], 3);
}

TEST_F(Cuda, ItCanBeTurnedOff) {
  const Json shown = record("PERFCAST_CUPTI=none");
  EXPECT_THAT(shown["gpu"]["kernels"], IsEmpty());
  EXPECT_THAT(shown["notes"], IsEmpty());
}

TEST_F(Cuda, TheRealCuptiLoadsAndRefusesADriverThatIsNone) {
  box.output("rm libcupti.*");
  EXPECT_THAT(absence(""), HasSubstr("CUPTI_ERROR_"));
}

TEST_F(Cuda, ALibraryIsStillFoundByTheCallersRunpath) {
  box.output(
      "mkdir own && mv libcu* own && cc -x c - -o job '-Wl,-rpath,$ORIGIN/own' <<< '"
      "#include <dlfcn.h>\nint main(void) { return !dlopen(\"libcuda.so.1\", RTLD_NOW); }'");
  EXPECT_EQ(box.run("perfcast run -- ./job").status, 0);
}

TEST(CudaCompiler, CmakeTakesItAndHostCodeIsNamedAsTheSourceReads) {
  const Sandbox box;
  box.copy("instrument/pass_programs/kernels.cu");
  box.write("CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)\nproject(p CUDA)\nadd_executable(job kernels.cu)\n");
  box.output("export PERFCAST_NVCC=" NVCC
             "; cmake -B b -DCMAKE_CUDA_COMPILER=perfcast-nvcc -DCMAKE_CUDA_HOST_COMPILER=g++ "
             "-DCMAKE_CUDA_COMPILER_WORKS=ON -DCMAKE_CUDA_ARCHITECTURES=75 && cmake --build b");
  const bool has_driver = box.output("perfcast run -- b/job 4").find("no device") == std::string::npos;
  const trace::Trace process = trace::parse(box.output("cat .perfcast/incoming/*/*.trace"));
  EXPECT_THAT(process.sources, ElementsAre(testing::Key(testing::EndsWith("/kernels.cu"))));
  const Json shown = box.json("perfcast show --json");
  EXPECT_EQ(feature_named(shown, "kernels.cu:main:for(step<steps)")["sum"], 4);
  EXPECT_EQ(feature_named(shown, "kernels.cu:main:for(k<3)")["sum"], 6);
  EXPECT_EQ(feature_named(shown, "kernels.cu:main:if(step%2==0)")["line"], 14);
  for (const auto& feature : shown["features"])
    EXPECT_THAT(feature.value("file", "kernels.cu"), HasSubstr("kernels.cu"));

  // The runtime that nvcc links opens the driver only when the program first calls it.
  if (!has_driver) {
    EXPECT_THAT(shown["notes"].dump(), HasSubstr("CUDA driver"));
  }
  EXPECT_THAT(box.json("perfcast run -- b/job 0 && perfcast show --json")["notes"], IsEmpty());
}

}  // namespace
}  // namespace perfcast::tests

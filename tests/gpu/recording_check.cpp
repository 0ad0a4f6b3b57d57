// Records a program with known launches and copies under the real CUPTI adapter, and times what that costs.
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "instrument/trace/environment.h"
#include "instrument/trace/format.h"
#include "instrument/trace/reader.h"
#include "tests/gpu/check.h"

namespace perfcast::gpu_check {
namespace {

namespace fs = std::filesystem;

constexpr int timing_rounds = 3;

struct Finished {
  double seconds = 0;
  std::string output;
  trace::Trace trace;
};

std::string contents(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

// Starts the program as `perfcast run` would. The paths reach the shell as variables, and so need no quoting.
Finished run_known_work(const Check& check, const std::string& arguments, bool recorded) {
  const fs::path folder = fs::temp_directory_path() / ("perfcast-recording-" + std::to_string(getpid()));
  fs::remove_all(folder);
  fs::create_directory(folder);
  setenv("FOLDER", folder.c_str(), 1);
  setenv("JOB", check.pretend() ? MOCK_JOB : KNOWN_WORK, 1);
  setenv("RUNTIME", RUNTIME_LIBRARY, 1);
  setenv("INJECTION", INJECTION_LIBRARY, 1);
  std::string line = check.pretend() ? R"(LD_LIBRARY_PATH="${JOB%/*}" )" : "";
  if (recorded) {
    line += std::string(trace::folder_variable) + R"(="$FOLDER" LD_PRELOAD="$RUNTIME" )" +
            trace::injection_variable + R"(="$INJECTION" )";
  }
  line += R"("$JOB" )" + arguments + R"( > "$FOLDER/output")";
  Finished finished;
  int status = 0;
  // NOLINTNEXTLINE(bugprone-command-processor)
  finished.seconds = seconds_of([&] { status = std::system(line.c_str()); });
  finished.output = contents(folder / "output");
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == trace::extension) finished.trace = trace::parse(contents(entry.path()));
  }
  fs::remove_all(folder);
  if (status != 0) throw std::runtime_error(recorded ? "the recorded program failed" : "the program failed");
  return finished;
}

void compare_counts_at(const std::string& ending, Check& check) {
  const trace::Trace trace = run_known_work(check, "100 " + ending, true).trace;
  for (const std::string& note : trace.notes) check.expect(false, note);
  std::map<std::string, double> last;
  size_t growths = 0;
  for (const trace::Series& series : trace.series) {
    last[series.name] = series.changes.back().value;
    if (series.name == "known::scale<float>.launches") growths = series.changes.size();
  }
  const std::map<std::string, double> known = {{"known::scale<float>.launches", 100},
                                               {"known::scale<float>.grid", 8},
                                               {"known::scale<float>.block", 64},
                                               {"known::scale<float>.threads", 51200},
                                               {"(graphs).launches", 7},
                                               {"known::spin.launches", 2},
                                               {"copy:host_to_device.copies", 1},
                                               {"copy:host_to_device.bytes", 4096},
                                               {"copy:within_device.bytes", 2048},
                                               {"copy:device_to_host.copies", 10},
                                               {"copy:device_to_host.bytes", 10240}};
  for (const auto& [name, value] : known) check.expect_near(last[name], value, 0, name);
  check.expect_near(last["known::spin.seconds"], 0.04, 0.004, "two kernels of 20 ms take 40 ms");
  check.expect_near(last["gpu_seconds"], 0.023, 0.004, "side by side, they keep the GPU busy for 20 ms");
  if (!check.pretend()) check.expect(last["gpu0_peak_memory_bytes"] > 0, "NVML gives the GPU's memory");
  if (!check.pretend()) check.expect(growths > 1, "launches reach the trace while the program runs");
}

void compare_counts(Check& check) {
  for (const char* ending : {"reset", "exit"}) compare_counts_at(ending, check);
}

// The least of several runs, as noise only adds.
void time_recording(Check& check) {
  if (check.pretend()) return Check::unmeasured("the cost of recording", "it needs a GPU");
  double start_up[2] = {1e9, 1e9};
  for (const int microseconds : {10, 100, 1000}) {
    const std::string one_second =
        std::to_string(microseconds * 1000) + " " + std::to_string(1'000'000 / microseconds);
    double launching[2] = {1e9, 1e9};
    for (int turn = 0; turn < 2 * timing_rounds; ++turn) {
      const bool recorded = turn % 2 == 1;
      const Finished run = run_known_work(check, one_second, recorded);
      if (recorded && !run.trace.notes.empty()) throw std::runtime_error(run.trace.notes.front());
      launching[recorded] = std::min(launching[recorded], std::stod(run.output));
      start_up[recorded] = std::min(start_up[recorded], run.seconds - std::stod(run.output));
    }
    Check::figure("cost of recording, with kernels of " + std::to_string(microseconds) + " us",
                  100 * (launching[1] / launching[0] - 1), "% (target: at most 3)");
  }
  Check::figure("cost of recording, once in a process", start_up[1] - start_up[0], "s");
}

}  // namespace
}  // namespace perfcast::gpu_check

// CUPTI does not run beside compute-sanitizer, so that stage is empty.
int main(int argc, char** argv) {
  using namespace perfcast::gpu_check;
  return run_stage(argc, argv, {compare_counts, {}, time_recording});
}

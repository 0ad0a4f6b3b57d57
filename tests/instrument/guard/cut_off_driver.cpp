// cut_off_driver COMMAND...
// Probes the command, cuts it off once it has printed "ready", makes the file `cut`, and prints its output.
#include <cstdio>
#include <fstream>

#include "collector/probe/probed_job.h"

int main(int count, char** words) try {
  constexpr double poll_seconds = 0.02;
  perfcast::collector::ProbedJob job({words + 1, words + count}, ".perfcast",
                                     perfcast::collector::ProbeMode::guarded);
  while (job.output().find("ready") == std::string::npos && !job.wait(poll_seconds)) {
  }
  if (const auto reason = job.cut_off()) std::printf("not cut off: %s\n", reason->c_str());
  std::ofstream("cut").flush();
  while (!job.wait(poll_seconds)) {
  }
  std::fputs(job.output().c_str(), stdout);
  return 0;
} catch (const std::exception& fault) {
  std::fprintf(stderr, "%s\n", fault.what());
  return 1;
}

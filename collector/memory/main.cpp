// perfcast-meter FOLDER: meters a job's memory on a node where Perfcast itself does not run, for as long as
// the job has a process there. See instrument/trace/meter.h.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>

#include "collector/memory/meter.h"
#include "instrument/trace/meter.h"

namespace {

using namespace perfcast;

// The launcher waits until nobody holds the job's output open.
void close_all_but_claim() {
  std::vector<int> descriptors;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd"))
    descriptors.push_back(std::stoi(entry.path().filename()));
  for (const int descriptor : descriptors) {
    if (descriptor != STDIN_FILENO) close(descriptor);
  }
}

void meter(const char* folder, pid_t starter) {
  base::Descriptor step_claim(STDIN_FILENO);
  base::Descriptor turn;
  while (!(turn = base::Descriptor(trace::claim_meter(folder, trace::MeterClaim::measuring)))) {
    if (kill(starter, 0) != 0) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
  collector::Meter meter(folder);
  meter.follow(starter);
  do meter.pause();
  while ((meter.sample() || kill(starter, 0) == 0) && access(folder, F_OK) == 0);
}

}  // namespace

int main(int count, char** words) try {
  if (count != 2) {
    std::fputs("error: this program is a part of: perfcast run -- COMMAND\n", stderr);
    return 2;
  }
  // A signal for the job, such as its warning to save its work, is not for us.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  const pid_t starter = getppid();
  close_all_but_claim();
  if (setsid() < 0 || chdir("/") != 0 || fork() != 0) return 0;
  meter(words[1], starter);
  return 0;
} catch (const std::exception&) {
  return 1;
}

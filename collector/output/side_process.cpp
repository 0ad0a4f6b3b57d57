#include "collector/output/side_process.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

namespace perfcast::collector {

SideProcess::SideProcess(const char* name, const std::function<void()>& work) {
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ != 0) return;
  prctl(PR_SET_NAME, name);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{};  // Ours would overwrite the job's.
  setrlimit(RLIMIT_CORE, &no_core);
  try {
    if (getppid() == parent) work();
  } catch (const std::exception&) {
    _exit(1);
  }
  _exit(0);
}

// It is not waited for, as a file system may hold it.
SideProcess::~SideProcess() {
  if (is_running()) kill(id_, SIGKILL);
}

// It may have ended, and its id may be in use again.
bool SideProcess::is_running() const { return id_ > 0 && waitpid(id_, nullptr, WNOHANG) == 0; }

void SideProcess::wait(double seconds) const {
  const auto until = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  while (is_running() && std::chrono::steady_clock::now() < until)
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

}  // namespace perfcast::collector

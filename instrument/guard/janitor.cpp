#include "instrument/guard/janitor.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <cstring>

#include "instrument/guard/files/view.h"
#include "instrument/guard/proc.h"

namespace perfcast::guard {
namespace {

constexpr double poll_seconds = 0.02;
// For the guards on other nodes to see that the probe is over.
constexpr double other_guards_seconds = 5;

// `pkill -f` goes by the arguments, which lie one after another from the program's name on.
void take_another_name() {
  const std::string name = trace::guard::janitor_name;
  const size_t bytes = content_of("/proc/self/cmdline").size();
  std::memset(program_invocation_name, 0, bytes);
  name.copy(program_invocation_name, bytes - 1);
  prctl(PR_SET_NAME, name.c_str());
}

// Whoever reads the job's output waits for every writer to go.
void close_inherited() {
  for (const std::string& name : names_in("/proc/self/fd")) {
    if (const int descriptor = std::stoi(name); fcntl(descriptor, F_GETFD) == 0) close(descriptor);
  }
}

}  // namespace

void sweep(const Scratch& scratch) {
  const std::vector<std::string> parents = node_folder_parents(scratch);
  scratch.give(Directive::stop);
  scratch.remove();
  for (const std::string& parent : parents) NodeFolder::remove_abandoned(parent);
}

Janitor::Janitor(const Scratch& scratch, pid_t perfcast, const std::function<void()>& clean) {
  std::array<int, 2> ends{-1, -1};
  check(pipe2(ends.data(), O_CLOEXEC));
  const File wakes_me(ends[0]);
  wakes_it_ = File(ends[1]);
  if (const pid_t child = fork(); child != 0) {
    waitpid(child, nullptr, 0);
    return;
  }
  if (setsid() < 0 || fork() != 0) _exit(0);
  close(ends[1]);
  close_inherited();
  take_another_name();
  if (wakes_me.read(1).empty()) clean();
  if (perfcast == 0) _exit(0);
  while (state_of(perfcast) != 'Z' && type_of(scratch.folder())) sleep_for(poll_seconds);
  scratch.give(Directive::stop);
  scratch.await_other_guards(other_guards_seconds);
  sweep(scratch);
  _exit(0);
}

}  // namespace perfcast::guard

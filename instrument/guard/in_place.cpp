#include "instrument/guard/in_place.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include "instrument/guard/proc.h"
#include "instrument/guard/signals.h"
#include "instrument/guard/start.h"

namespace perfcast::guard {
namespace {

constexpr double tick_seconds = 0.05;
// For a launcher to end its ranks on other nodes.
constexpr double grace_seconds = 2;

std::vector<pid_t> descendants() {
  std::multimap<pid_t, pid_t> children;
  for (const std::string& name : names_in("/proc")) {
    if (!std::isdigit(name[0])) continue;
    children.emplace(std::stoi(proc_field("/proc/" + name + "/status", "PPid").value_or("0")),
                     std::stoi(name));
  }
  std::vector<pid_t> found = {getpid()};
  for (size_t i = 0; i < found.size(); ++i) {
    for (auto [child, last] = children.equal_range(found[i]); child != last; ++child)
      found.push_back(child->second);
  }
  return {found.begin() + 1, found.end()};
}

// Returns whether none is left.
bool reap_within(double seconds, Signals& signals) {
  for (const double until = seconds_since_1970() + seconds; seconds_since_1970() < until;) {
    const pid_t child = waitpid(-1, nullptr, WNOHANG);
    if (child < 0) return true;
    if (child == 0) signals.await(until - seconds_since_1970());
  }
  return false;
}

void end_all(Signals& signals) {
  for (const pid_t process : descendants()) kill(process, SIGTERM);
  if (reap_within(grace_seconds, signals)) return;
  do {
    for (const pid_t process : descendants()) kill(process, SIGKILL);
  } while (!reap_within(tick_seconds, signals));
}

}  // namespace

int keep_in_place(const Invocation& invocation, Scratch& scratch, pid_t perfcast) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  Signals signals;
  prctl(PR_SET_PDEATHSIG, trace::guard::order_signal);
  const pid_t first = fork();
  if (check(first) == 0) {
    signals.restore();
    run_command(invocation);
  }
  setpgid(0, 0);
  int status = 0;
  // Perfcast signals each of the job's processes itself.
  for (pid_t child = 0; getppid() == perfcast && (child = waitpid(-1, &status, WNOHANG)) != first;) {
    if (child == 0) signals.await(grace_seconds);
  }
  const double ended = seconds_since_1970();
  if (getppid() == perfcast && !reap_within(straggler_seconds, signals)) {
    for (const pid_t process : descendants())
      scratch.note_once(Note::left_running,
                        proc_field(proc_path(process, "status"), "Name").value_or("a process"));
    scratch.note(Note::end, std::to_string(seconds_since_1970() - ended) + " 0");
  } else {
    scratch.note(Note::end, "0 0");
  }
  end_all(signals);
  return status;
}

}  // namespace perfcast::guard

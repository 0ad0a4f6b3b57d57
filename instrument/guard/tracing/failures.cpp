#include "instrument/guard/tracing/failures.h"

#include <sys/wait.h>

#include <cstring>

#include "instrument/trace/success.h"
#include "instrument/trace/utilities.h"

namespace perfcast::guard {
namespace {

using trace::cleans_up;
using trace::is_chore;
using trace::is_predicate;

// So much work after a failed chore shows that the job did not depend on it.
constexpr double work_seconds = 0.2;

// A reader that has had enough, a parent that has gone and the job's own `kill` all end a process on purpose.
bool has_failed(const GuardedProcess& process, const GuardedProcess* parent, int status) {
  if (process.was_told_to_end || process.is_inside_tool || is_servant(process)) return false;
  if (WIFEXITED(status))
    return !trace::is_success(WEXITSTATUS(status)) && WEXITSTATUS(status) != 128 + SIGPIPE;
  const int signal = WTERMSIG(status);
  return signal != SIGPIPE && (parent || (signal != SIGHUP && signal != SIGTERM && signal != SIGKILL));
}

bool could_not_start(int status) {
  return WEXITSTATUS(status) == cannot_run_status || WEXITSTATUS(status) == not_found_status;
}

// A subshell may only have run a test. Any other program is told when it cannot start another, and goes on.
bool is_minor(const GuardedProcess& process, int status) {
  if (!WIFEXITED(status)) return false;
  if (process.has_own_program) return is_chore(process.program.name);
  return process.program.is_shell ? !could_not_start(status) : process.has_tried_exec;
}

std::string describe(const GuardedProcess& process, int status) {
  const std::string& name = process.program.name;
  if (WIFSIGNALED(status)) return name + " was killed by signal " + std::to_string(WTERMSIG(status));
  if (!process.has_own_program && could_not_start(status)) return name + " could not start a command";
  return (process.has_own_program ? name : "a child of " + name) + " exited with status " +
         std::to_string(WEXITSTATUS(status));
}

}  // namespace

bool tries_commands_out(std::string_view name) {
  return is_one_of(
      name, {"cmake", "configure", "meson", "parallel", "pip", "pip3", "lmod", "modulecmd", "modulecmd.tcl"});
}

bool is_servant(const GuardedProcess& process) {
  return process.is_abandoned || is_one_of(process.program.name, {"torch_shm_manager", "wandb-core",
                                                                  "ssh-agent", "gpg-agent", "dbus-daemon"});
}

// A shell's wall time is no work: on a busy machine, much passes between two commands.
void Failures::count_work(const GuardedProcess& process) {
  const bool is_shell = process.program.is_shell;
  if (is_chore(process.program.name) || (is_shell && process.delay.noted_cpu < work_seconds)) return;
  has_worked_ = true;
  test_.reset();
  if (!chore_) return;
  chore_->work_seconds +=
      seconds_since_1970() - process.delay.seconds - std::max(process.delay.born, chore_->since);
  if (chore_->work_seconds >= work_seconds) chore_.reset();
}

void Failures::ended(const GuardedProcess& process, GuardedProcess* parent, int status) {
  const std::string& name = process.program.name;
  const double now = seconds_since_1970() - process.delay.seconds;
  if (parent) parent->status_of_test.reset();
  if (!has_failed(process, parent, status)) {
    if (process.has_own_program) count_work(process);
    return;
  }
  // A subshell, or `sh -c`, passes on the status of its last command.
  const bool passes_on = process.status_of_test == status;
  if (!passes_on && !is_minor(process, status))
    return scratch_.note_once(Note::failed_step, describe(process, status));
  if (parent) parent->status_of_test = status;
  const bool is_answer = is_predicate(name) && WEXITSTATUS(status) == 1;
  const bool follows_work = has_worked_ || (parent && parent->delay.noted_cpu > work_seconds);
  if (passes_on || ((is_answer || cleans_up(name)) && follows_work)) return;
  const bool is_test = is_answer || !process.has_own_program || (parent && !parent->program.is_shell);
  (is_test ? test_ : chore_) = {describe(process, status), now};
}

void Failures::chore_failed(const GuardedProcess& process, const std::string& text) {
  if (!process.is_inside_tool) chore_ = {text, seconds_since_1970() - process.delay.seconds};
}

void Failures::job_ended(const GuardedProcess& first) {
  count_work(first);
  for (const std::optional<Doubtful>& doubtful : {chore_, test_}) {
    if (doubtful) scratch_.note_once(Note::failed_step, doubtful->text);
  }
}

}  // namespace perfcast::guard

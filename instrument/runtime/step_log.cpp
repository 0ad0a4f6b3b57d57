#include "instrument/runtime/step_log.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "instrument/runtime/arena.h"
#include "instrument/trace/step_log.h"
#include "instrument/trace/utilities.h"

namespace perfcast::runtime {
namespace {

using Event = trace::StepRecord::Event;

const char* log_path;
pid_t shell;
decltype(&::waitpid) next_waitpid;
decltype(&::wait3) next_wait3;

void find_waits() {
  next_waitpid = reinterpret_cast<decltype(&::waitpid)>(dlsym(RTLD_NEXT, "waitpid"));
  next_wait3 = reinterpret_cast<decltype(&::wait3)>(dlsym(RTLD_NEXT, "wait3"));
}

// Bash has an unsetenv of its own, for variables that it has yet to read.
void remove_variable(const char* value) {
  char** end = environ;
  while (*end) ++end;
  *std::remove(environ, end, value - std::strlen(trace::step_log_variable) - 1) = nullptr;
}

[[gnu::constructor]] void claim_step_log() {
  const int saved_errno = errno;
  find_waits();
  const char* path = secure_getenv(trace::step_log_variable);
  if (path && !trace::is_wrapper(program_invocation_short_name)) {
    const bool is_shell = trace::is_listed(program_invocation_short_name, " sh bash dash ");
    char* kept = is_shell ? allocate<char>(std::strlen(path) + 1) : nullptr;
    if (kept) log_path = static_cast<char*>(std::memcpy(kept, path, std::strlen(path) + 1));
    shell = getpid();
    remove_variable(path);
  }
  errno = saved_errno;
}

// On another node, or once the collector has gone, the path may lead to any file.
bool leads_to_log() {
  char target[64];
  const ssize_t size = readlink(log_path, target, sizeof target);
  const std::string_view name(target, std::max<ssize_t>(size, 0));
  return name.starts_with("/memfd:") && name.find(trace::step_log_name) != std::string_view::npos;
}

void note(Event event, pid_t process, char* const* words = nullptr) {
  if (!log_path) return;
  const int saved_errno = errno;
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  struct {
    trace::StepRecord head;
    char words[2048];
  } record{{now.tv_sec * 1'000'000'000 + now.tv_nsec, process, event}, {}};
  uint16_t& used = record.head.word_bytes;
  for (; words && *words && used + std::strlen(*words) < sizeof record.words; ++words) {
    std::memcpy(record.words + used, *words, std::strlen(*words));
    used += std::strlen(*words) + 1;
  }
  // A write beyond `ulimit -f` would end the shell.
  rlimit file_size{};
  getrlimit(RLIMIT_FSIZE, &file_size);
  const bool is_safe = file_size.rlim_cur > 2 * trace::most_step_log_bytes && leads_to_log();
  if (const int log = is_safe ? open(log_path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1; log >= 0) {
    if (!words || lseek(log, 0, SEEK_END) < static_cast<off_t>(trace::most_step_log_bytes)) [[maybe_unused]]
      const ssize_t only_show_needs_it = write(log, &record, sizeof record.head + used);
    close(log);
  }
  errno = saved_errno;
}

// A script ends its monitors, and a pipe its writers, by the signals that are no failure here.
Event event_of_end(int status) {
  constexpr int not_found_status = 127;
  constexpr int signal_status_base = 128;
  const int code = WIFSIGNALED(status) ? signal_status_base + WTERMSIG(status) : WEXITSTATUS(status);
  if (code == not_found_status) return Event::not_found;
  const int signal = code - signal_status_base;
  return code == 0 || signal == SIGTERM || signal == SIGPIPE || signal == SIGINT ? Event::end
                                                                                 : Event::failed_end;
}

pid_t note_if_ended(pid_t child, const int* status) {
  if (child > 0 && (!status || WIFEXITED(*status) || WIFSIGNALED(*status)))
    note(status ? event_of_end(*status) : Event::end, child);
  return child;
}

}  // namespace

void note_step_start(char* const* words) {
  note(getpid() == shell ? Event::own_start : Event::start, getpid(), words);
}
void note_failed_start() { note(Event::failed_start, getpid()); }

}  // namespace perfcast::runtime

using namespace perfcast::runtime;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

[[gnu::visibility("default")]] pid_t waitpid(pid_t which, int* status, int options) {
  if (!next_waitpid) find_waits();
  return note_if_ended(next_waitpid(which, status, options), status);
}

[[gnu::visibility("default")]] pid_t wait3(int* status, int options, rusage* usage) noexcept {
  if (!next_wait3) find_waits();
  return note_if_ended(next_wait3(status, options, usage), status);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#include "instrument/trace/meter.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cinttypes>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

namespace perfcast::trace {
namespace {

const char* text_or_empty(const char* variable) {
  const char* value = std::getenv(variable);
  return value ? value : "";
}

// Returns the socket, or -1. A folder's path is too long for a name, so that is a hash (FNV-1a).
int on_claim(int (*call)(int, const sockaddr*, socklen_t), const char* trace_folder, MeterClaim claim) {
  uint64_t hash = 0xcbf29ce484222325;
  const bool is_step = claim == MeterClaim::step;
  for (const char* text :
       {trace_folder, text_or_empty(node_variable), is_step ? text_or_empty("SLURM_JOB_ID") : "",
        is_step ? text_or_empty("SLURM_STEP_ID") : ""}) {
    do hash = (hash ^ static_cast<unsigned char>(*text)) * 0x100000001b3;
    while (*text++);
  }
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  std::snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s-%016" PRIx64 "-%d", meter_program,
                hash, static_cast<int>(claim));
  const int own = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (own < 0 || call(own, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0) return own;
  close(own);
  return -1;
}

// By raw calls, as the runtime stands in for exec and _exit. The meter forks and exits at once.
void launch_meter(const char* program, const char* trace_folder, int claim) {
  char node[300];
  std::snprintf(node, sizeof node, "%s=%s", node_variable, text_or_empty(node_variable));
  const char* words[] = {meter_program, trace_folder, nullptr};
  const char* environment[] = {node, nullptr};
  // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork,bugprone-unsafe-functions)
  const pid_t child = vfork();
  if (child == 0) {
    syscall(SYS_dup3, claim, 0, 0);
    syscall(SYS_fcntl, 0, F_SETFD, 0);
    syscall(SYS_execve, program, words, environment);
    for (;;) syscall(SYS_exit_group, 1);
  }
  // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork,bugprone-unsafe-functions)
  while (child > 0 && syscall(SYS_wait4, child, nullptr, 0, nullptr) < 0 && errno == EINTR) continue;
}

}  // namespace

int claim_meter(const char* trace_folder, MeterClaim claim) { return on_claim(bind, trace_folder, claim); }

void start_meter(const char* neighbour, const char* trace_folder) {
  if (const int taken = on_claim(connect, trace_folder, MeterClaim::whole_job); taken >= 0) {
    close(taken);
    return;
  }
  const char* slash = std::strrchr(neighbour, '/');
  // What a job has left running outlasts its folder.
  const int claim =
      slash && access(trace_folder, F_OK) == 0 ? claim_meter(trace_folder, MeterClaim::step) : -1;
  if (claim < 0) return;
  char program[PATH_MAX];
  std::snprintf(program, sizeof program, "%.*s/%s", static_cast<int>(slash - neighbour), neighbour,
                meter_program);
  launch_meter(program, trace_folder, claim);
  close(claim);
}

}  // namespace perfcast::trace

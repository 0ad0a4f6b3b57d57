#include "instrument/runtime/crash_guard.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "instrument/runtime/adapter.h"

namespace perfcast::runtime {
namespace {

constexpr int crash_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
struct sigaction displaced[NSIG];

void on_crash(int signal, siginfo_t* info, void* /*context*/) {
  sigaction(signal, &displaced[signal], nullptr);
  save_progress();
  // A fault happens again on return. A signal that was sent is sent again, with the same details.
  if (!info) {
    raise(signal);
  } else if (info->si_code <= 0) {
    syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), signal, info);
  }
}

}  // namespace

void guard_crashes() {
  for (const int signal : crash_signals) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    // An ignored signal stays ignored across exec, which a handler would undo.
    if (action.sa_handler == SIG_IGN || action.sa_sigaction == on_crash) continue;
    displaced[signal] = action;
    action = {};
    action.sa_sigaction = on_crash;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
}

void release_crashes() {
  for (const int signal : crash_signals) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_sigaction == on_crash) sigaction(signal, &displaced[signal], nullptr);
  }
}

}  // namespace perfcast::runtime

#include "instrument/guard/signals.h"

#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "instrument/trace/guard_protocol.h"

namespace perfcast::guard {
namespace {

constexpr std::array for_the_job{SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                 SIGUSR2, SIGALRM, SIGXCPU, SIGURG};
// A limit on files' size must fail our copy, and not end us.
constexpr std::array for_the_guard{SIGCHLD, trace::guard::order_signal, SIGPIPE, SIGXFSZ, SIGTTOU};

}  // namespace

Signals::Signals() : ignored_children_(std::signal(SIGCHLD, SIG_DFL) == SIG_IGN) {
  sigemptyset(&wanted_);
  for (const int signal : for_the_job) sigaddset(&wanted_, signal);
  for (const int signal : for_the_guard) sigaddset(&wanted_, signal);
  sigprocmask(SIG_BLOCK, &wanted_, &blocked_before_);
}

void Signals::restore() const {
  if (ignored_children_) std::signal(SIGCHLD, SIG_IGN);
  sigprocmask(SIG_SETMASK, &blocked_before_, nullptr);
}

int Signals::next(double seconds) {
  double whole = 0;
  const double fraction = std::modf(std::max(seconds, 0.0), &whole);
  const timespec timeout{static_cast<time_t>(whole), static_cast<long>(fraction * 1e9)};
  const int signal = sigtimedwait(&wanted_, nullptr, &timeout);
  if (std::ranges::count(for_the_job, signal) > 0) for_job_.push_back(signal);
  return signal;
}

bool Signals::await(double seconds) {
  const int signal = next(seconds);
  return signal > 0 && signal != SIGCHLD;
}

std::vector<int> Signals::take() {
  while (next(0) > 0) {
  }
  return std::exchange(for_job_, {});
}

void end_like(int status) {
  if (WIFSIGNALED(status)) {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, WTERMSIG(status));
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
  }
  _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

}  // namespace perfcast::guard

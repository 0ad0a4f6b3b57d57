#include "instrument/guard/signals.h"

#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <array>
#include <atomic>
#include <cmath>

#include "instrument/trace/guard_protocol.h"

namespace perfcast::guard {
namespace {

constexpr std::array for_the_job{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGURG};
// A limit on files' size must fail our copy, and not end us.
constexpr std::array for_the_guard{SIGALRM, trace::guard::order_signal, SIGPIPE, SIGXFSZ, SIGTTOU};

std::atomic<uint64_t> caught = 0;

}  // namespace

Signals::Signals(double tick_seconds) {
  sigset_t wanted;
  sigemptyset(&wanted);
  sigemptyset(&ignored_);
  for (int signal = 1; signal < SIGRTMIN; ++signal) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN)
      sigaddset(&ignored_, signal);
  }
  const auto handle = [&](int signal, void (*handler)(int)) {
    struct sigaction action{};
    action.sa_handler = handler;
    sigaction(signal, &action, nullptr);
    sigaddset(&wanted, signal);
  };
  const auto remember = [](int signal) { caught |= uint64_t{1} << signal; };
  for (const int signal : for_the_job) handle(signal, remember);
  for (const int signal : for_the_guard) handle(signal, remember);
  handle(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &wanted, &blocked_);
  double whole = 0;
  const timeval period{.tv_usec = std::lround(1e6 * std::modf(tick_seconds, &whole))};
  itimerval timer{period, period};
  timer.it_interval.tv_sec = timer.it_value.tv_sec = std::lround(whole);
  setitimer(ITIMER_REAL, &timer, nullptr);
}

void Signals::restore() const {
  for (int signal = 1; signal < SIGRTMIN; ++signal) {
    std::signal(signal, sigismember(&ignored_, signal) == 1 ? SIG_IGN : SIG_DFL);
  }
  sigprocmask(SIG_SETMASK, &blocked_, nullptr);
}

bool Signals::is_any_pending() { return caught != 0; }

std::vector<int> Signals::take() {
  const uint64_t taken = caught.exchange(0);
  std::vector<int> signals;
  for (const int signal : for_the_job) {
    if ((taken >> signal) & 1) signals.push_back(signal);
  }
  return signals;
}

void end_like(int status) {
  if (WIFSIGNALED(status)) {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
  }
  _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

}  // namespace perfcast::guard

#include "base/held_signals.h"

#include <algorithm>
#include <cmath>

namespace perfcast::base {

sigset_t signal_set(std::initializer_list<int> signals) {
  sigset_t set{};
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

sigset_t every_signal() {
  sigset_t set{};
  sigfillset(&set);
  return set;
}

sigset_t signals_of_parent(std::initializer_list<int> signals) {
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t set = signal_set({SIGCHLD});
  for (const int signal : signals) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&set, signal);
  }
  return set;
}

int take_signal(const sigset_t& signals, std::optional<double> seconds) {
  double whole = 0;
  const double fraction = std::modf(std::max(seconds.value_or(0), 0.0), &whole);
  const timespec timeout{static_cast<time_t>(whole), static_cast<long>(fraction * 1e9)};
  return std::max(sigtimedwait(&signals, nullptr, seconds ? &timeout : nullptr), 0);
}

}  // namespace perfcast::base

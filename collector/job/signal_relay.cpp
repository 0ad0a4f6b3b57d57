#include "collector/job/signal_relay.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <chrono>
#include <thread>

#include "base/proc_file.h"
#include "base/process.h"

namespace perfcast::collector {
namespace {

// Slurm signals a step's processes one by one, so the witness may get its copy a little later.
constexpr std::chrono::milliseconds witness_delay{20};

}  // namespace

SignalRelay::SignalRelay()
    : signals_(base::signals_of_parent(
          {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGURG})) {
  call_witness();
}

SignalRelay::~SignalRelay() {
  dismiss_witness();
  while (base::take_signal(signals_.held(), 0) != 0) {
    // These were meant for the job, which has ended.
  }
}

// It is another program, so that `pkill perfcast` passes it by. It blocks the signals, which stay pending.
void SignalRelay::call_witness() {
  try {
    witness_ =
        base::start({.words = {"sleep", "infinity"}, .output = "/dev/null", .signal_at_our_death = SIGKILL},
                    signals_.held());
  } catch (const base::Error&) {
    witness_ = 0;  // Every signal is then passed on.
  }
}

void SignalRelay::dismiss_witness() {
  // Someone else may have ended it, and its id may be in use again.
  if (witness_ != 0 && waitpid(witness_, nullptr, WNOHANG) == 0) {
    kill(witness_, SIGKILL);
    waitpid(witness_, nullptr, 0);
  }
  witness_ = 0;
}

bool SignalRelay::witness_got(int signal) const {
  std::this_thread::sleep_for(witness_delay);
  const auto pending = base::proc_field(fmt::format("/proc/{}/status", witness_), "ShdPnd:", 16);
  return (pending.value_or(0) >> (signal - 1)) & 1;
}

int SignalRelay::relay_next(pid_t job, double seconds) {
  const int signal = base::take_signal(signals_.held(), seconds);
  if (signal == 0 || signal == SIGCHLD || job == 0) return signal;
  if (witness_got(signal)) {
    dismiss_witness();
    call_witness();
  } else {
    kill(job, signal);
  }
  return signal;
}

}  // namespace perfcast::collector

// Hands the signals that this process receives to its job, once.
//
// The job stays in our process group, so that the terminal treats it as it would without us. A signal
// to the group, or to every process of a Slurm step, therefore reaches the job by itself, and a second
// copy would make mpirun abort or a program checkpoint twice. The kernel does not say to whom else a
// signal went, so an idle witness process sits beside the job: what it also got is not passed on.
#pragma once

#include <sys/types.h>

#include <csignal>
#include "base/held_signals.h"

namespace perfcast::collector {

class SignalRelay {
 public:
  SignalRelay();
  ~SignalRelay();
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;

  const sigset_t& original_mask() const { return signals_.original_mask(); }

  // Waits up to that long for a signal, SIGCHLD included, and returns it, or 0.
  // Passes it on, unless `job` is 0.
  int relay_next(pid_t job, double seconds);

  void dismiss_witness();

 private:
  void call_witness();
  bool witness_got(int signal) const;

  base::HeldSignals signals_;
  pid_t witness_ = 0;
};

}  // namespace perfcast::collector

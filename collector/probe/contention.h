// How much other work on this machine holds a probed job up, by the kernel's accounts: the time that the
// job's threads have waited for a core, and the time that a virtual machine has lost to others.
//
// A job with more threads than cores waits for itself, and would in any run. So its waits count only up to
// the time that other processes have had on its cores.
#pragma once

#include <sys/types.h>

#include <map>

namespace perfcast::collector {

struct Contention {
  double lost_share = 0;  // of the time in which the job's threads were ready to run
  bool is_parallel = false;
  double running_share = 1;     // of the job's time in which it had a thread at work
  bool has_neighbours = false;  // it is a virtual machine that has lost time to others

  // Less is within what two runs differ by anyway.
  bool is_busy() const { return lost_share > 0.1; }
  // The least that its times may be on an idle machine, over those here. Threads that keep step all wait for
  // the one that has lost its core.
  double idle_ratio() const;
};

class ContentionMeter {
 public:
  // Reads the accounts of this process's descendants, unless it has done so just now.
  void look(double now);
  Contention so_far() const;

 private:
  struct ThreadTimes {
    double running = 0;
    double waiting = 0;
  };

  ThreadTimes read_threads();

  std::map<pid_t, ThreadTimes> threads_;
  double looked_ = -1;
  double busy_ = 0;  // of the cores, at that look
  double stolen_ = 0;
  double own_ = 0;
  double lost_ = 0;
  double ready_ = 0;
  double watched_ = 0;
};

}  // namespace perfcast::collector

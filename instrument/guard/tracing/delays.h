// Counts the guard's own time against each process, so that Perfcast can take it off the forecast.
//
// A delay travels as a Lamport clock does: to a child at its start, and to a parent that was waiting for that
// child at its end. It is an estimate. A thread may be held while the job is really waiting for a worker, a
// GPU or a timer, and then the job has lost nothing; so only the time of copies is taken off a limit.
#pragma once

#include <string>
#include <vector>

#include "instrument/guard/scratch.h"
#include "instrument/guard/tracing/processes.h"

namespace perfcast::guard {

class Delays {
 public:
  // A guard of a late rank keeps no clock notes, as Perfcast reads only the first ranks' traces.
  Delays(Scratch& scratch, Processes& processes, bool writes_notes)
      : scratch_(scratch), processes_(processes), writes_notes_(writes_notes) {}

  // Around the handling of each stop.
  void hold(const Thread& thread);
  void release();
  // Whether the held thread, whose call could go on, should make it again instead. It then does nothing
  // between two stops, which shows what a stop costs on this machine and under the job's own load.
  bool wants_call_repeated(const Thread& thread);
  // The guard has done the call's work, so only the stop is charged.
  void forgive();
  // During a long one, for a copy. Other processes may have stopped meanwhile.
  void keep_holding();

  void started(GuardedProcess& child);
  // Before the parent learns of it, and after.
  static void is_ending(GuardedProcess& process);
  void ended(GuardedProcess& process);
  void note_all();

  // From a guard that a launcher has started, for that launcher.
  void report_to_launcher(const std::string& launch, double delay) const;
  bool has_reports(const std::string& launch) const;

 private:
  void add(GuardedProcess& process, double seconds, double now, bool is_for_copy);
  void note(GuardedProcess& process, double now);
  void read_switch(double seconds);
  double delay_of_tasks(const std::string& launch) const;

  Scratch& scratch_;
  Processes& processes_;
  bool writes_notes_;
  std::shared_ptr<GuardedProcess> held_;
  bool holds_first_thread_ = false;
  double held_since_ = 0;
  double own_cpu_ = 0;    // at that time
  double held_cpu_ = -1;  // of the held process, where the hold is a long one
  // The time that the kernel takes to let a thread go, to stop it and to wake us.
  double switch_seconds_ = 0;
  std::vector<double> switches_;  // the latest readings of it
  size_t switches_read_ = 0;
  size_t chances_to_read_ = 0;
  pid_t timed_thread_ = 0;
  double timed_since_ = 0;  // 0 until that thread is released
};

}  // namespace perfcast::guard

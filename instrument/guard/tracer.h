// Runs a program under the seccomp filter, and handles each stop of it and of its descendants (ptrace). The
// filter cannot be shed, and sees raw calls and static programs alike. If the tracer dies, the kernel kills
// all.
#pragma once

#include <functional>
#include <map>

#include "instrument/guard/calls/context.h"
#include "instrument/guard/tracing/delays.h"

namespace perfcast::guard {

class Tracer {
 public:
  // Takes a process that has ended, and its status as waitpid gives it.
  using OnExit = std::function<void(GuardedProcess&, int)>;

  Tracer(const CallContext& context, Delays& delays);

  // `run` starts with all signals blocked, and must not return. Throws Refusal.
  std::shared_ptr<GuardedProcess> start(const std::function<void()>& run);
  // Handles one event. Returns false if there is none. Throws Refusal.
  bool serve(const OnExit& on_exit);
  // Lets a child go on whose parent was killed before it could report it. To be called now and then.
  void adopt_orphans();

 private:
  void handle_stop(Thread& thread, int status);
  void handle_call(Thread& thread);
  void adopt_child(const Thread& parent, int event);

  CallContext context_;
  Delays& delays_;
  Traps traps_;
  std::map<pid_t, double> newcomers_;  // stopped, since then, before their parents have reported them
};

}  // namespace perfcast::guard

// Runs a program under the seccomp filter, and handles each stop of it and of its descendants (ptrace). The
// filter cannot be shed, and sees raw calls and static programs alike. If the tracer dies, the kernel kills
// all.
#pragma once

#include <functional>
#include <optional>
#include <set>

#include "instrument/guard/calls/context.h"
#include "instrument/guard/tracing/delays.h"

namespace perfcast::guard {

class Tracer {
 public:
  struct Exit {
    std::shared_ptr<Process> process;
    int status;  // as waitpid gives it
  };

  Tracer(const Context& context, Delays& delays);

  // `run` starts with all signals blocked, and must not return. Throws Refusal.
  std::shared_ptr<Process> start(const std::function<void()>& run);
  // Waits for one event, or a signal. Throws Refusal.
  std::optional<Exit> serve();

 private:
  void handle_stop(Thread& thread, int status);
  void handle_call(Thread& thread);
  void adopt_child(const Thread& parent, int event);

  Context context_;
  Delays& delays_;
  Traps traps_;
  std::set<pid_t> newcomers_;  // stopped before their parents have reported them
};

}  // namespace perfcast::guard

// perfcast-guard: runs a probed job, or one of its tasks, so that it changes nothing and leaves nothing.
#include <cstdio>
#include <cstring>
#include <stdexcept>

#include "instrument/guard/in_place.h"
#include "instrument/guard/janitor.h"
#include "instrument/guard/signals.h"
#include "instrument/guard/start.h"
#include "instrument/guard/supervisor.h"
#include "instrument/trace/meter.h"

namespace perfcast::guard {
namespace {

int guard(const Invocation& invocation, Scratch& scratch) {
  const double began = seconds_since_1970();
  const pid_t perfcast = invocation.mode == Invocation::Mode::task ? 0 : getppid();
  if (!type_of(scratch.path(trace::guard::order_file)))
    throw Refusal{host_name() + " cannot see the store, " + parent_of(scratch.folder())};
  if (!scratch.open_notes()) throw Errno{errno};
  if (perfcast == 0)
    trace::start_meter(guard_path().c_str(), scratch.path(trace::guard::traces_folder).c_str());
  if (invocation.mode == Invocation::Mode::in_place) {
    const Janitor janitor(scratch, perfcast, [] {});
    return keep_in_place(invocation, scratch, perfcast);
  }
  if (!type_of("/proc/self/mountinfo")) throw Refusal{"the guard needs /proc"};
  scratch.announce_guard();
  View view(scratch);
  view.has_other_guards = perfcast == 0;
  const auto clean = [&] {
    view.leave(perfcast == 0 && scratch.order() != Directive::stop);
    scratch.withdraw_guard();
  };
  const Janitor janitor(scratch, perfcast, clean);
  const int status = supervise(invocation, scratch, view, perfcast, began);
  clean();
  janitor.dismiss();
  return status;
}

[[noreturn]] void refuse(Scratch& scratch, const std::string& reason) {
  scratch.refuse(reason);
  scratch.withdraw_guard();
  std::fprintf(stderr, "%s%s\n", trace::guard::refusal_prefix, reason.c_str());
  _exit(refusal_status);
}

[[noreturn]] void run(const Invocation& invocation) {
  Scratch scratch(invocation.scratch);
  if (invocation.mode == Invocation::Mode::hold) stand_in_for_held_command();
  if (invocation.mode == Invocation::Mode::pass) _exit(0);
  if (invocation.mode == Invocation::Mode::sweep) {
    sweep(scratch);
    _exit(0);
  }
  // A launcher may start a task on its own node, with no daemon between them.
  if (invocation.mode != Invocation::Mode::in_place && access(trace::guard::presence_path, F_OK) == 0)
    run_command(invocation);
  try {
    end_like(guard(invocation, scratch));
  } catch (const Refusal& refusal) {
    refuse(scratch, refusal.reason);
  } catch (const Errno& failure) {
    refuse(scratch, "the guard cannot start on " + host_name() + ": " + std::strerror(failure.number));
  } catch (const std::exception& fault) {
    refuse(scratch, std::string("the guard has failed: ") + fault.what());
  }
}

}  // namespace
}  // namespace perfcast::guard

int main(int count, char** words) {
  try {
    perfcast::guard::run(perfcast::guard::parse_invocation({words, words + count}));
  } catch (const std::exception& fault) {
    std::fprintf(stderr, "error: %s\n  this program is a part of: perfcast predict -- COMMAND\n",
                 fault.what());
    return 2;
  }
}

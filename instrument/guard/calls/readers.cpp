#include "instrument/guard/calls/readers.h"

#include <linux/kcmp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "instrument/guard/proc.h"
#include "instrument/guard/tracing/call.h"

namespace perfcast::guard {
namespace {

// Takes the place of one open file description, which several processes may share along with its position.
struct Replacement {
  pid_t process;  // with `descriptor`, one of those that have the original
  int descriptor;
  File copy;
  bool has_position = false;
};

// Another thread could use or close the descriptor half-way through. One that waits in a pool, as those of
// OpenBLAS and OpenMP do, needs this one to wake it.
bool are_others_idle(const Thread& thread) {
  return std::ranges::all_of(other_threads(thread.id), [](pid_t other) {
    constexpr size_t time_out = 4;  // after the call's number
    const std::vector<std::string> call = split(content_of(proc_path(other, "syscall")), ' ');
    return call.size() > time_out && call[0] == std::to_string(SYS_futex) && call[time_out] == "0x0";
  });
}

// An interruption would cut it short.
bool is_writing(pid_t thread) {
  constexpr std::array writing{SYS_write, SYS_writev, SYS_sendto, SYS_sendmsg, SYS_sendfile};
  return std::ranges::count(writing, waiting_call(thread).value_or(-1)) > 0;
}

void add_call(Thread& thread, long number, std::array<long, 3> arguments,
              const std::function<long(long)>& then = {}) {
  thread.errands.emplace_front([=](SystemCall& call) {
    call.become(number);
    for (int index = 0; index < std::ssize(arguments); ++index) call.set(index, arguments[index]);
    call.then(then);
  });
}

// The calls are added last first.
void take_descriptor(Thread& thread, long guard, int descriptor,
                     const std::shared_ptr<Replacement>& replacement) {
  add_call(thread, SYS_close, {guard});
  add_call(thread, SYS_pidfd_getfd, {guard, replacement->copy.descriptor()}, [=, &thread](long taken) {
    if (taken < 0) return taken;
    if (!std::exchange(replacement->has_position, true))
      lseek(replacement->copy.descriptor(), descriptor_state(thread.id, descriptor).position, SEEK_SET);
    add_call(thread, SYS_close, {taken});
    add_call(thread, SYS_dup3,
             {taken, descriptor, descriptor_state(thread.id, descriptor).flags & O_CLOEXEC});
    return taken;
  });
}

void add_move(Thread& thread, int descriptor, const std::string& real,
              const std::shared_ptr<Replacement>& replacement) {
  thread.errands.emplace_back([=, &thread](SystemCall& call) {
    // Closing the original would give up its lock.
    if (link_target(descriptor_path(thread.id, descriptor)) != real ||
        descriptor_state(thread.id, descriptor).holds_lock || !are_others_idle(thread))
      return;
    call.become(SYS_pidfd_open);
    call.set(0, getpid());
    call.set(1, 0);
    call.then([=, &thread](long guard) {
      if (guard >= 0) take_descriptor(thread, guard, descriptor, replacement);
      return guard;
    });
  });
}

}  // namespace

void Readers::move_to_copy(const std::string& real, const std::string& copy, Thread& copier) {
  if (!opened_.contains(std::hash<std::string>()(real)) || !can_borrow_descriptors()) return;
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);  // Or Yama keeps a child from taking our descriptor.
  std::vector<std::shared_ptr<Replacement>> replacements;
  for (const auto& process : processes_.all()) {
    Thread& thread = process == copier.process ? copier : *processes_.find(process->id);
    for (const auto& [descriptor, path] : descriptors_of(thread.id)) {
      if (path != real) continue;
      auto found = std::ranges::find_if(replacements, [&, number = descriptor](const auto& known) {
        return syscall(SYS_kcmp, known->process, thread.id, KCMP_FILE, known->descriptor, number) == 0;
      });
      if (found == replacements.end()) {
        File file(copy, descriptor_state(thread.id, descriptor).flags);
        found = replacements.insert(
            found, std::make_shared<Replacement>(Replacement{thread.id, descriptor, std::move(file)}));
      }
      add_move(thread, descriptor, real, *found);
      if (&thread != &copier && !is_writing(thread.id)) ptrace(PTRACE_INTERRUPT, thread.id, 0, 0);
    }
  }
}

}  // namespace perfcast::guard

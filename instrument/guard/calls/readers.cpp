#include "instrument/guard/calls/readers.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "instrument/guard/system.h"
#include "instrument/guard/tracing/call.h"

namespace perfcast::guard {
namespace {

void add_call(Thread& thread, long number, std::array<long, 3> arguments) {
  thread.errands.emplace_front([=](Call& call) {
    call.become(number);
    for (int index = 0; index < std::ssize(arguments); ++index) call.set(index, arguments[index]);
  });
}

// The job may have renamed the copy by then, so it is reached through a descriptor of ours.
void add_reopening(Thread& thread, int descriptor, const std::string& real,
                   const std::shared_ptr<File>& copy) {
  thread.errands.emplace_back([=, &thread](Call& call) {
    const std::string about = proc_path(thread.id, "fdinfo/" + std::to_string(descriptor));
    const long flags = std::stol(proc_field(about, "flags").value_or("0"), nullptr, 8);
    // Closing the original would give up its lock.
    if (link_target(descriptor_path(thread.id, descriptor)) != real || proc_field(about, "lock")) return;
    call.become(SYS_openat);
    call.set_text(1, descriptor_path(getpid(), copy->descriptor()));
    call.set(2, (flags & ~O_NOFOLLOW) | O_CLOEXEC);
    call.then([=, &thread, kept = copy](long opened) {
      if (opened < 0) return opened;
      add_call(thread, SYS_close, {opened});
      add_call(thread, SYS_dup3, {opened, descriptor, flags & O_CLOEXEC});
      add_call(thread, SYS_lseek, {opened, std::stol(proc_field(about, "pos").value_or("0")), SEEK_SET});
      return opened;
    });
  });
}

}  // namespace

void Readers::move_to_copy(const std::string& real, const std::string& copy, Thread& copier) {
  if (!opened_.contains(std::hash<std::string>()(real))) return;
  const auto file = std::make_shared<File>(copy, O_PATH | O_NOFOLLOW);
  for (const auto& process : processes_.all()) {
    Thread& thread = process == copier.process ? copier : *processes_.find(process->id);
    for (const std::string& name : names_in(proc_path(thread.id, "fd"))) {
      if (link_target(proc_path(thread.id, "fd/" + name)) != real) continue;
      add_reopening(thread, std::stoi(name), real, file);
      if (&thread != &copier) ptrace(PTRACE_INTERRUPT, thread.id, 0, 0);
    }
  }
}

}  // namespace perfcast::guard
